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
from pulab._support.versions import SELECTION_VERSION
from pulab.datasets.prepared import Prepared
from pulab.study import choice, lookup
from pulab.study.grid import TUNING_SEED, Cell
from pulab.study.lookup import Found, Lookup
from pulab.study.samples import read_draw
from pulab.study.store import Run, RunStore

if TYPE_CHECKING:
    from pulab.study.problem import Problems
    from pulab.study.run import Attempt, Role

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
    role: Role = "run"
    saves_for: Task | None = None  # the run that this trial was chosen for

    @property
    def key(self) -> str:
        return digest(self.identity)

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
            places=lookup.places(store.get, runtimes, lookup.read_record(record), accepted, data.features.other_keys),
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
        tasks = [self._task(cells[wanted.cell], wanted.method, wanted.seed) for wanted in missing]
        made = self._select(tasks) if cells[0].selection else self._tune_and_train(tasks)
        for wanted, task in zip(missing, tasks, strict=True):
            found[wanted] = Found(task.identity, made[task.key])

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
        return Task(cell, method, seed, self._identity(cell, method, seed))

    def _tune_and_train(self, tasks: list[Task]) -> dict[str, Run]:
        self._train(trial for task in tasks for trial in self._tuning_trials(task) if not self.store.get(trial.key))
        return self._train(map(self._tuned, tasks))

    def _tuned(self, task: Task) -> Task:
        trials = self._tuning_trials(task)
        return task._replace(cell=max(trials, key=self._validation_accuracy).cell) if trials else task

    def _tuning_trials(self, task: Task) -> list[Task]:
        method = task.method
        return [
            Task(trial, method, TUNING_SEED, {**self._identity(trial, method, TUNING_SEED), "trial": True}, "tuning")
            for trial in task.cell.tuning_trials(method)
        ]

    def _validation_accuracy(self, trial: Task) -> float:
        accuracy = self._stored(trial).facts["validation_accuracy"]
        return -np.inf if accuracy is None else accuracy

    def _select(self, tasks: list[Task]) -> dict[str, Run]:
        """A stack wants many trials at once. Otherwise each run is finished before the next one's trials start."""
        made = {}
        for group in [tasks] if tasks and self.is_stacking else [[task] for task in tasks]:
            choosing = [trial for task in group for trial in self._trials(task, task.cell.chooser(task.method))]
            self._train(trial for trial in choosing if not self.store.get(trial.key))
            chosen = [self._chosen(task) for task in group]
            self._train(trial for _, trial in chosen if not self._serves(trial))
            for task, (number, trial) in zip(group, chosen, strict=True):
                made[task.key] = self._selected(task, number, trial)
        return made

    def _trials(self, task: Task, method: str) -> list[Task]:
        bare = task.cell.model_copy(update={"curves": False, "save": ()})
        return [self._trial(bare, method, task.seed, number) for number in range(bare.trial_count(method))]

    def _trial(self, cell: Cell, method: str, seed: int, number: int) -> Task:
        drawn = cell.at_trial(method, seed, number)
        identity = {**self._identity(drawn, method, seed), "trial": f"selection {SELECTION_VERSION}"}
        return Task(drawn, method, seed, identity, "selection")

    def _tried(self, task: Task, method: str) -> list[choice.Trial]:
        return [
            choice.Trial(number, task.cell.drawn(method, task.seed, number), self._stored(trial))
            for number, trial in enumerate(self._trials(task, method))
        ]

    def _chosen(self, task: Task) -> tuple[int, Task]:
        """Only this trial needs what the study keeps of a run, and so may have to be trained again."""
        assert task.cell.selection
        number = choice.best(self._tried(task, task.cell.chooser(task.method)), task.cell.selection.by).number
        return number, self._trial(task.cell, task.method, task.seed, number)._replace(saves_for=task)

    def _serves(self, trial: Task) -> bool:
        return not trial.cell.save and lookup.serves(self.store.get(trial.key), trial.cell)

    def _selected(self, task: Task, number: int, trial: Task) -> Run:
        assert task.cell.selection
        chosen = choice.Trial(number, task.cell.drawn(task.method, task.seed, number), self._stored(trial))
        is_own = task.cell.chooser(task.method) == task.method
        run = choice.as_run(chosen, self._tried(task, task.method) if is_own else [chosen], task.cell.selection.by)
        self.store.put(task.key, task.identity, run)
        _report("Trained", task, run)
        return run

    def _stored(self, task: Task) -> Run:
        run = self.store.get(task.key)
        assert run
        return run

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
            by_key[task.key].append(task)
        trained = {}
        for task, run in self._trained([same[0] for same in by_key.values()]) if by_key else []:
            key = task.key
            self.store.put(key, task.identity, run)
            trained[key] = run
            for same in by_key[key] if task.role == "run" else [task]:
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
        from pulab.study.run import Attempt, Saving

        owner = task.saves_for or task
        rule = owner.cell.selection.by if owner.cell.selection else ""
        saving = Saving(self.store.place(owner.key), rule) if task.cell.save and task.role != "tuning" else None
        problem = self.problems.get(task.cell, task.seed)
        return Attempt(task.cell, task.method, problem, self.runtime, task.role, saving)


def _in_order(cells: Sequence[Cell]) -> Iterator[Wanted]:
    """As runs.csv lists them."""
    by_labelling = sorted(range(len(cells)), key=lambda place: cells[place].labelling)
    for sampling in dict.fromkeys(cell.sampling for cell in cells):
        own = [place for place in by_labelling if cells[place].sampling == sampling]
        for seed, place, method in product(sampling.seeds, own, cells[own[0]].methods):
            yield Wanted(place, method, seed)


def _report(verb: str, task: Task, run: Run) -> None:
    cell = task.cell
    subject = f"{task.method} on {cell.sampling.label}"
    if task.role == "selection":
        log.info("Tried %s, seed %d, in %s s", subject, task.seed, run.origin["seconds"])
        return
    if task.role == "tuning":
        tried = ", ".join(filter(None, [f"the rate {run.facts['learning_rate']}", run.facts.get("params")]))
        log.info("Tried %s with %s: %s", subject, tried, run.facts["validation_accuracy"])
        return
    outcome = "diverged" if run.diverged else f"accuracy {run.metrics['population']['accuracy']:.4f}"
    log.info("%s %s, seed %d%s: %s", verb, subject, task.seed, cell.setting and f", {cell.setting}", outcome)
