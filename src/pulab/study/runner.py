"""One job: train the runs that are not stored yet, for some cells of one dataset."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pulab._support.files import digest
from pulab._support.runtime import EngineChoice, Runtime
from pulab.datasets.prepared import Prepared
from pulab.study import lookup
from pulab.study.grid import TUNING_SEED, Cell
from pulab.study.lookup import Found, Lookup
from pulab.study.samples import read_draw
from pulab.study.store import Run, RunStore

if TYPE_CHECKING:
    from pulab.study.problem import Problems
    from pulab.study.run import Attempt

log = logging.getLogger(__name__)


class Wanted(NamedTuple):
    cell: int  # its place among the job's
    method: str
    seed: int


class Task(NamedTuple):
    """A run or a trial that the store lacks. Its cell has what tuning chose."""

    cell: Cell
    method: str
    seed: int
    identity: dict[str, Any]

    @property
    def is_trial(self) -> bool:
        return "trial" in self.identity

    @property
    def kind(self) -> str:
        """Tasks of one kind can share a stack."""
        spec = self.cell.form(self.method).spec
        settings = spec.settings(self.cell.training_of(self.method)).model_dump(exclude={"learning_rate"})
        return digest(spec.name, settings, self.cell.params.get(spec.name))


@dataclass(frozen=True)
class FinishedRun:
    cell: int
    method: str
    seed: int
    identity: dict[str, Any]
    run: Run

    @property
    def key(self) -> str:
        return digest(self.identity)


@dataclass(frozen=True)
class FinishedJob:
    cells: list[Cell]
    data: Prepared
    runs: list[FinishedRun]


class Trainer:
    """`samples` is the file of the seeds' draws.

    `runtime` is the study's, and `accepted` are all that its config allows. `record` is a folder of results.
    """

    def __init__(
        self,
        data: Prepared,
        samples: str,
        runtime: Runtime,
        store: RunStore,
        record: str = "",
        accepted: Sequence[Runtime] = (),
        engine: EngineChoice = "auto",
    ) -> None:
        self.data = data
        self.samples = samples
        self.study_runtime = runtime
        self.store = store
        self.engine = engine
        without_gpu = runtime._replace(device="cpu")
        self.accepted = accepted
        runtimes = [runtime, without_gpu] if without_gpu in accepted else [runtime]
        self.lookup = Lookup(
            data=self.data.dataset.checksum,
            features=[self.data.features.key, self.data.features.former_key],
            places=lookup.places(store.get, runtimes, lookup.read_record(record), accepted),
        )
        self._training_rows: dict[int, int] = {}  # by seed

    def runs(self, cells: Sequence[Cell]) -> list[FinishedRun]:
        """Every run of `cells`, trained now if it was not before."""
        # Only a key under the paper's protocol reads the size of the training split.
        sampling = min((cell.sampling for cell in cells), key=lambda sampling: len(sampling.changes))
        seeds = {TUNING_SEED, *sampling.seeds}
        self._training_rows = {seed: len(read_draw(self.samples, sampling, seed).train) for seed in seeds}
        found = {wanted: self._find(cells[wanted.cell], wanted.method, wanted.seed) for wanted in _in_order(cells)}
        missing = [wanted for wanted in found if not found[wanted]]
        missing.sort(key=lambda wanted: wanted.seed)  # a seed's runs share its preprocessed table
        self._train(trial for wanted in missing for trial in self._untried(cells[wanted.cell], wanted.method))
        tasks = {wanted: self._task(cells[wanted.cell], wanted.method, wanted.seed) for wanted in missing}
        trained = self._train(tasks.values())
        for wanted, task in tasks.items():
            found[wanted] = Found(task.identity, trained[digest(task.identity)])

        finished = []
        for wanted, stored in found.items():
            assert stored
            run = stored.run if cells[wanted.cell].curves else replace(stored.run, curves={})
            finished.append(FinishedRun(*wanted, stored.identity, run))
        return finished

    @cached_property
    def runtime(self) -> Runtime:
        from pulab._support import hardware  # torch takes seconds to import

        return hardware.carry_on(self.study_runtime, self.accepted)

    @cached_property
    def is_stacking(self) -> bool:
        from pulab.training.stack.check import can_stack

        is_wanted = self.engine == "stacked" or (self.engine == "auto" and self.runtime.device == "cuda")
        return is_wanted and can_stack(self.runtime.device)

    @cached_property
    def problems(self) -> Problems:
        from pulab.study.problem import Problems

        return Problems(self.data, self.samples, keeps_all_seeds=self.is_stacking)

    def _find(self, cell: Cell, method: str, seed: int) -> Found | None:
        found = self.lookup.find(cell, method, seed, self._training_rows[seed])
        if found:
            _report("Reused", Task(cell, method, seed, found.identity), found.run)
        return found

    def _task(self, cell: Cell, method: str, seed: int) -> Task:
        trials = self._trials(cell, method)
        tuned = max(trials, key=self._validation_accuracy).cell if trials else cell
        return Task(tuned, method, seed, self._identity(cell, method, seed))

    def _trials(self, cell: Cell, method: str) -> list[Task]:
        return [
            Task(trial, method, TUNING_SEED, {**self._identity(trial, method, TUNING_SEED), "trial": True})
            for trial in cell.trials(method)
        ]

    def _untried(self, cell: Cell, method: str) -> list[Task]:
        return [trial for trial in self._trials(cell, method) if not self.store.get(digest(trial.identity))]

    def _validation_accuracy(self, trial: Task) -> float:
        run = self.store.get(digest(trial.identity))
        assert run
        accuracy = run.facts["validation_accuracy"]
        return -np.inf if accuracy is None else accuracy

    def _identity(self, cell: Cell, method: str, seed: int) -> dict[str, Any]:
        return cell.identity(
            method,
            seed,
            data=self.data.dataset.checksum,
            features=self.data.features.key,
            training_rows=self._training_rows[seed],
            runtime=self.runtime,
        )

    def _train(self, tasks: Iterable[Task]) -> dict[str, Run]:
        """By key. Several tasks have one key where a sweep varies what their method never reads."""
        by_key = defaultdict(list)
        for task in tasks:
            by_key[digest(task.identity)].append(task)
        trained = {}
        for task, run in self._trained([same[0] for same in by_key.values()]) if by_key else []:
            key = digest(task.identity)
            self.store.put(key, task.identity, run)
            trained[key] = run
            for same in [task] if task.is_trial else by_key[key]:
                _report("Trained" if same is task else "Reused", same, run)
        return trained

    def _trained(self, tasks: list[Task]) -> Iterator[tuple[Task, Run]]:
        """Each as soon as it has finished."""
        from pulab.study.run import train_together
        from pulab.training.stack.planning import in_stacks

        groups = defaultdict(list)
        for place, task in enumerate(tasks):
            groups[task.kind if self.is_stacking else place].append(task)
        for group in groups.values():
            runs = (run for stack in in_stacks(map(self._attempt, group)) for run in train_together(stack))
            yield from zip(group, runs, strict=True)

    def _attempt(self, task: Task) -> Attempt:
        from pulab.study.run import Attempt

        return Attempt(task.cell, task.method, self.problems.get(task.cell, task.seed), self.runtime, task.is_trial)


def _in_order(cells: Sequence[Cell]) -> Iterator[Wanted]:
    """As runs.csv lists them."""
    by_labelling = sorted(range(len(cells)), key=lambda place: cells[place].labelling)
    for sampling in dict.fromkeys(cell.sampling for cell in cells):
        own = [place for place in by_labelling if cells[place].sampling == sampling]
        for seed, place, method in product(sampling.seeds, own, cells[0].methods):
            yield Wanted(place, method, seed)


def _report(verb: str, task: Task, run: Run) -> None:
    cell = task.cell
    subject = f"{task.method} on {cell.sampling.label}"
    if task.is_trial:
        tried = ", ".join(filter(None, [f"the rate {run.facts['learning_rate']}", run.facts.get("params")]))
        log.info("Tried %s with %s: %s", subject, tried, run.facts["validation_accuracy"])
        return
    outcome = "diverged" if run.diverged else f"accuracy {run.metrics['population']['accuracy']:.4f}"
    log.info("%s %s, seed %d%s: %s", verb, subject, task.seed, cell.setting and f", {cell.setting}", outcome)
