"""`run_cells`: the runs of some cells of one dataset, each taken from the record or the store, or else trained."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

from pulab._support.files import digest
from pulab._support.runtime import EngineChoice, Runtime
from pulab._support.versions import SELECTION_VERSION
from pulab.datasets.prepared import Dataset, Prepared
from pulab.errors import InputError
from pulab.study.config.grid import Cell, Sampling
from pulab.study.running.task import Task
from pulab.study.running.trials import Trial, as_run, best
from pulab.study.samples.draws import Drawer
from pulab.study.storage.finished import FinishedJob
from pulab.study.storage.folders import STORE
from pulab.study.storage.lookup import Lookup, serves
from pulab.study.storage.store import FinishedRun, Run, RunStore

if TYPE_CHECKING:
    from pulab.study.samples.problem import Problems
    from pulab.study.storage.results import Results

log = logging.getLogger(__name__)


def run_cells(
    cells: list[Cell],
    data: Prepared,
    draw: Drawer,
    runtime: Runtime,
    *,
    accepted: Sequence[Runtime],
    engine: EngineChoice,
    record: Results | None,
    count: Callable[[int], object] = lambda runs: None,
    on_failure: Callable[[Exception], object] = lambda error: None,
) -> FinishedJob:
    """Find or train every run of these cells.

    `runtime` is the study's, and `accepted` are all that its config allows. `count` is told of finished runs.

    A method's error goes to `on_failure`, and marks its run as failed.
    """
    runner = Runner(data, draw, runtime, accepted, engine, record, on_failure)
    wanted = _possible(cells, data.dataset)
    count(sum(len(cell.runs) for cell in cells) - len(wanted))
    found = {(place, method, seed): runner.find(cells[place], method, seed) for place, method, seed in wanted}
    # A seed's runs share its preprocessed table.
    missing = sorted((run for run in wanted if not found[run]), key=lambda run: run[2])
    log.info("%d of %d runs are stored already", len(wanted) - len(missing), len(wanted))
    count(len(wanted) - len(missing))
    # A stack wants many runs at once. Otherwise each run is finished before the next one's trials start.
    for group in [missing] if missing and runner.is_stacking else [[run] for run in missing]:
        tasks = [runner.task(cells[place], method, seed) for place, method, seed in group]
        found.update(zip(group, runner.complete(tasks), strict=True))
        count(len(group))

    runs = []
    for (place, _, _), finished in found.items():
        assert finished
        run = finished.run if cells[place].curves else replace(finished.run, curves={})
        runs.append((place, replace(finished, run=run)))
    return FinishedJob(cells, data, runs)


class Runner:
    """Finds and trains the runs of one dataset. It imports torch only once there is something to train."""

    def __init__(
        self,
        data: Prepared,
        draw: Drawer,
        runtime: Runtime,
        accepted: Sequence[Runtime],
        engine: EngineChoice,
        record: Results | None,
        on_failure: Callable[[Exception], object],
    ) -> None:
        self.on_failure = on_failure
        self.failed: dict[str, Run] = {}  # by key
        self.data = data
        self.draw = draw
        self.study_runtime = runtime
        self.accepted = accepted
        self.engine = engine
        self.store = RunStore(STORE)
        without_gpu = runtime._replace(device="cpu")
        self.lookup = Lookup(
            data=data.dataset.checksum,
            features=[data.features.key, data.features.former_key],
            runtimes=[runtime, without_gpu] if without_gpu in accepted else [runtime],
            store=self.store,
            record=record,
            accepted=accepted,
            other_features=data.features.other_keys,
        )
        self._split_sizes: dict[tuple[Sampling, int], int] = {}

    def find(self, cell: Cell, method: str, seed: int) -> FinishedRun | None:
        return self.lookup.find(cell, method, seed, self._training_rows(cell.sampling, seed))

    def task(self, cell: Cell, method: str, seed: int) -> Task:
        identity = self._identity(cell, method, seed)
        return Task(cell, method, seed, identity, self.store.place(digest(identity)))

    def complete(self, tasks: list[Task]) -> list[FinishedRun]:
        """Train the tasks that are not stored, and return all their runs.

        Several tasks have one key where a sweep varies what their method never reads. Only one of them trains.
        """
        lacking = {task.key: task for task in tasks if not self._is_served(task)}
        self._train(task for task in lacking.values() if not task.cell.search_of(task.method))
        self._search([task for task in lacking.values() if task.cell.search_of(task.method)])
        return [FinishedRun(task.method, task.seed, task.identity, self._stored(task)) for task in tasks]

    @cached_property
    def runtime(self) -> Runtime:
        from pulab._support import hardware

        return hardware.carry_on(self.study_runtime, self.accepted)

    @cached_property
    def is_stacking(self) -> bool:
        from pulab.training.stack.check import can_stack

        is_wanted = self.engine == "stacked" or (self.engine == "auto" and self.runtime.device == "cuda")
        return is_wanted and can_stack(self.runtime.device)

    @cached_property
    def problems(self) -> Problems:
        from pulab.study.samples.problem import Problems

        return Problems(self.data, self.draw, keeps_all_seeds=self.is_stacking)

    def _search(self, tasks: list[Task]) -> None:
        """Train the tasks' trials without curves or files, and store the best of each as its run.

        Only the chosen one needs the run's curves and files, and may train again for them.
        """
        choosing = (trial for task in tasks for trial in self._bare_trials(task))
        self._train(trial for trial in choosing if not self.store.get(trial.key))
        tasks = [task for task in tasks if not self._fails_with(task, self._bare_trials(task))]
        choices = [self._choice(task) for task in tasks]
        trained = self._train(trial for _, trial in choices if trial.cell.save or not self._is_served(trial))
        for task, (tried, trial) in zip(tasks, choices, strict=True):
            if self._fails_with(task, [trial]):
                continue
            chosen = best(tried, task.search.by)._replace(run=trained.get(trial.key) or self._stored(trial))
            is_own_choice = task.cell.chooser(task.method) == task.method
            trials = [chosen if other.number == chosen.number else other for other in tried]
            self._put(task, as_run(chosen, trials if is_own_choice else [chosen], task.search.by))

    def _fails_with(self, task: Task, trials: list[Task]) -> bool:
        """Mark a task as failed if one of its trials failed.

        A choice among the other trials would not be the search that the run's key names.
        """
        failed = next((self.failed[trial.key] for trial in trials if trial.key in self.failed), None)
        if failed:
            self._put(task, failed)
        return bool(failed)

    def _choice(self, task: Task) -> tuple[list[Trial], Task]:
        """The trials that choose for this task, and its own trial with the best one's candidate."""
        tried = [
            Trial(number, task.candidate(number), self._stored(trial))
            for number, trial in enumerate(self._bare_trials(task))
        ]
        return tried, self._trial(task, best(tried, task.search.by).number)

    def _bare_trials(self, task: Task) -> list[Task]:
        cell = task.cell.model_copy(update={"curves": False, "save": ()})
        bare = task._replace(cell=cell, method=cell.chooser(task.method))
        return [self._trial(bare, number) for number in range(task.search.trials)]

    def _trial(self, task: Task, number: int) -> Task:
        cell = task.cell_of(number)
        identity = {**self._identity(cell, task.method, task.seed), "trial": f"selection {SELECTION_VERSION}"}
        return task._replace(cell=cell, identity=identity, rule=task.search.by)

    def _train(self, tasks: Iterable[Task]) -> dict[str, Run]:
        """Return the runs by key. Each is stored as soon as it has finished."""
        from pulab.study.running.fit import ReadyTask, train_together
        from pulab.training.stack.planning import in_stacks

        groups = defaultdict(list)
        for key, task in {task.key: self._in_epochs(task) for task in tasks}.items():
            groups[task.kind if self.is_stacking else key].append(task)
        trained = {}
        for group in groups.values():
            fits = (ReadyTask(task, self.problems.get(task.cell, task.seed), self.runtime) for task in group)
            for stack in in_stacks(fits):
                for fit, run in zip(stack, train_together(stack, self.on_failure), strict=True):
                    self._put(fit.task, run)
                    fit.checkpoint.unlink(missing_ok=True)
                    trained[fit.task.key] = run
        return trained

    def _in_epochs(self, task: Task) -> Task:
        if not task.cell.training_of(task.method).steps:
            return task
        problem = self.problems.get(task.cell, task.seed)
        if task.cell.needs_truth(task.method):
            return task.in_epochs(problem.y[problem.draw.rows[problem.is_supervised]] == 1)
        return task.in_epochs(problem.draw.labeled)

    def _put(self, task: Task, run: Run) -> None:
        subject = f"{task.method} on {task.cell.sampling.label}, seed {task.seed}"
        if run.failure:
            self.failed[task.key] = run
            log.info("Failed: %s: %s", subject, run.failure)
            return
        self.store.put(task.identity, run)
        outcome = "diverged" if run.diverged else f"{run.origin['seconds']} s"
        log.info("%s %s: %s", "Tried" if task.is_trial else "Trained", subject, outcome)

    def _is_served(self, task: Task) -> bool:
        return task.key in self.failed or serves(self.store.get(task.key), task.cell, task.method)

    def _stored(self, task: Task) -> Run:
        run = self.failed.get(task.key) or self.store.get(task.key)
        assert run
        return run

    def _identity(self, cell: Cell, method: str, seed: int) -> dict[str, Any]:
        return cell.identity(
            method,
            seed,
            data=self.data.dataset.checksum,
            features=self.data.features.key,
            training_rows=self._training_rows(cell.sampling, seed),
            runtime=self.runtime,
        )

    def _training_rows(self, sampling: Sampling, seed: int) -> int:
        if (sampling, seed) not in self._split_sizes:
            self._split_sizes[sampling, seed] = len(self.draw(sampling, seed).train)
        return self._split_sizes[sampling, seed]


def _possible(cells: Sequence[Cell], dataset: Dataset) -> list[tuple[int, str, int]]:
    """List the runs as `_in_order` does, without the oracle where the training split has no truth."""
    runs = list(_in_order(cells))
    if dataset.has_training_truth:
        return runs
    if any(search.by == "oracle" for cell in cells for search in cell.searches.values()):
        fault = "the oracle needs the training split's true classes, which this dataset lacks; use pu_auc"
        raise InputError(fault, key="selection.by")
    possible = [(place, method, seed) for place, method, seed in runs if not cells[place].needs_truth(method)]
    if len(possible) < len(runs):
        log.warning("%s has no true classes in its training split, so no oracle runs.", cells[0].sampling.dataset)
    return possible


def _in_order(cells: Sequence[Cell]) -> Iterator[tuple[int, str, int]]:
    """Yield each run's cell index, method and seed, in the order of runs.csv."""
    by_labelling = sorted(range(len(cells)), key=lambda place: cells[place].labelling)
    for sampling in dict.fromkeys(cell.sampling for cell in cells):
        places = [place for place in by_labelling if cells[place].sampling == sampling]
        for seed, place in product(sampling.seeds, places):
            yield from ((place, method, seed) for method in cells[place].methods)
