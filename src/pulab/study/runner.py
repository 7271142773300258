"""One job: train the runs that are not stored yet, for the cells of one sampling."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from pulab._support.files import digest
from pulab._support.runtime import Runtime
from pulab.datasets.prepared import Prepared
from pulab.datasets.splits import Labels
from pulab.study import lookup
from pulab.study.grid import Cell
from pulab.study.lookup import Found, Lookup
from pulab.study.samples import read_draw
from pulab.study.store import Run, RunStore
from pulab.study.sweep import Labelling

if TYPE_CHECKING:
    from pulab.study.problem import Problem

log = logging.getLogger(__name__)

TUNING_SEED = 0


@dataclass(frozen=True)
class FinishedRun:
    method: str
    seed: int
    setting: str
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
    ) -> None:
        self.data = data
        self.samples = samples
        self.study_runtime = runtime
        self.store = store
        without_gpu = runtime._replace(device="cpu")
        self.may_use_cpu = without_gpu in accepted
        runtimes = [runtime, without_gpu] if self.may_use_cpu else [runtime]
        self.lookup = Lookup(
            data=self.data.dataset.checksum,
            features=[self.data.features.key, self.data.features.former_key],
            places=lookup.places(store.get, runtimes, lookup.read_record(record), accepted),
        )
        self._problems: dict[tuple[int, Labelling], Problem] = {}
        self._training_rows: dict[int, int] = {}

    def runs(self, cells: Sequence[Cell]) -> Iterator[FinishedRun]:
        """Every run of `cells`, trained now if it was not before."""
        seeds = range(cells[0].sampling.seeds)
        self._training_rows = {seed: len(read_draw(self.samples, seed).train) for seed in seeds}
        by_labelling = sorted(cells, key=lambda cell: cell.labelling)
        for seed, cell, method in product(seeds, by_labelling, cells[0].methods):
            found = self.lookup.find(cell, method, seed, self._training_rows[seed])
            verb = "Reused" if found else "Trained"
            identity, run = found or self._train_tuned(cell, method, seed)
            outcome = "diverged" if run.diverged else f"accuracy {run.metrics['population']['accuracy']:.4f}"
            log.info("%s %s, seed %d%s: %s", verb, method, seed, cell.setting and f", {cell.setting}", outcome)
            yield FinishedRun(method, seed, cell.setting, identity, run if cell.curves else replace(run, curves={}))

    @cached_property
    def runtime(self) -> Runtime:
        from pulab._support import hardware  # torch takes seconds to import

        return hardware.carry_on(self.study_runtime, self.may_use_cpu)

    def _train_tuned(self, cell: Cell, method: str, seed: int) -> Found:
        trials = map(cell.with_learning_rate, cell.rates_for(method))
        best = max(trials, key=lambda trial: self._validation_accuracy(trial, method), default=cell)
        identity = self._identity(cell, method, seed)
        return Found(identity, self._train(best, method, seed, identity))

    def _validation_accuracy(self, trial: Cell, method: str) -> float:
        identity = {**self._identity(trial, method, TUNING_SEED), "trial": True}
        run = self.store.get(digest(identity))
        if not run:
            run = self._train(trial, method, TUNING_SEED, identity, is_trial=True)
            log.info("Tried %s at %g: %s", method, trial.training.learning_rate, run.facts["validation_accuracy"])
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

    def _train(self, cell: Cell, method: str, seed: int, identity: dict[str, Any], is_trial: bool = False) -> Run:
        from pulab.study.run import train_run

        run = train_run(cell, method, self._problem(cell, seed), self.runtime, is_trial)
        self.store.put(digest(identity), identity, run)
        return run

    def _problem(self, cell: Cell, seed: int) -> Problem:
        """Only the last one is kept, since each holds a copy of a table."""
        from pulab.study.problem import Problem

        if (seed, cell.labelling) not in self._problems:
            self._problems.clear()
            self._problems[seed, cell.labelling] = Problem(
                # Copy-on-write: jobs share the file's pages, and torch accepts the array.
                columns=np.load(self.data.features.path, mmap_mode="c"),
                y=Labels.load(self.data.dataset.labels).y,
                categorical=self.data.dataset.categorical if self.data.is_table else None,
                draw=read_draw(self.samples, seed),
                scenario=cell.sampling.scenario,
                labelling=cell.labelling,
                seed=seed,
            )
        return self._problems[seed, cell.labelling]
