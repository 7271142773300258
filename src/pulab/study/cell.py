"""One job: train the runs that are not stored yet, for the cells of one sampling."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pulab.data.splits import Labels
from pulab.files import digest
from pulab.study.grid import Cell
from pulab.study.samples import read_sample
from pulab.study.store import Run, RunStore
from pulab.study.sweep import Labelling
from pulab.training.settings import Runtime

if TYPE_CHECKING:
    from pulab.study.run import Problem

log = logging.getLogger(__name__)

TUNING_SEED = 0


def train_missing(
    cells: Sequence[Cell],
    data: dict[str, Any],
    samples: str,
    runtime: Runtime,
    store: RunStore,
    record: str = "",
    accepted: Sequence[Runtime] = (),
) -> Iterator[dict[str, Any]]:
    """Yield every run of `cells`. `data` describes their dataset and features.

    `record` is a folder of results. Its runs also count if another machine made them in an `accepted` runtime.
    """
    dataset, features, sampling = data["dataset"], data["features"], cells[0].sampling
    y = Labels.load(dataset["labels"]).y
    # Copy-on-write: jobs share the file's pages, and torch accepts the array.
    x = np.load(features["path"], mmap_mode="c")
    categorical = None if features["precision"] else dataset["categorical"]
    training_rows = [len(read_sample(samples, seed).train) for seed in range(sampling.seeds)]
    places: list[tuple[Callable[[str], Run | None], Runtime]] = [(store.get, runtime)]
    if record and (Path(record) / "study.json").exists():
        from pulab.study.results import Results  # pandas is slow to import

        in_record = Results.read(record).find
        # The record comes first, so that carrying on from it never rewrites it.
        places = [*((in_record, other) for other in dict.fromkeys([runtime, *accepted])), *places]

    def identify(cell: Cell, method: str, seed: int, runtime: Runtime = runtime) -> dict[str, Any]:
        sources = {"data": dataset["checksum"], "features": features["key"]}
        return cell.identity(method, seed, **sources, training_rows=training_rows[seed], runtime=runtime)

    def reuse(cell: Cell, method: str, seed: int) -> tuple[dict[str, Any], Run | None]:
        for find, made_in in places:
            run = find(digest(identity := identify(cell, method, seed, made_in)))
            if run and (run.has_test_curve or run.diverged or not cell.curves):
                return identity, run
        return identify(cell, method, seed), None

    @lru_cache(1)
    def problem(seed: int, labelling: Labelling) -> Problem:
        from pulab.study.run import Problem  # torch takes seconds to import

        return Problem(x, y, categorical, read_sample(samples, seed), sampling.scenario, labelling, seed)

    def train(cell: Cell, method: str, seed: int, identity: dict[str, Any], is_trial: bool = False) -> Run:
        from pulab.study.run import train_run

        run = train_run(cell, method, problem(seed, cell.labelling), runtime, is_trial)
        store.put(digest(identity), identity, run)
        return run

    def validation_accuracy(trial: Cell, method: str) -> float:
        identity = {**identify(trial, method, TUNING_SEED), "trial": True}
        if not (run := store.get(digest(identity))):
            run = train(trial, method, TUNING_SEED, identity, is_trial=True)
            log.info("Tried %s at %g: %s", method, trial.training.learning_rate, run.facts["validation_accuracy"])
        return -np.inf if (accuracy := run.facts["validation_accuracy"]) is None else accuracy

    def tuned(cell: Cell, method: str) -> Cell:
        trials = map(cell.with_learning_rate, cell.tuning)
        return max(trials, key=lambda trial: validation_accuracy(trial, method), default=cell)

    ordered = sorted(cells, key=lambda cell: cell.labelling)
    for seed, cell, method in product(range(sampling.seeds), ordered, cells[0].methods):
        identity, run = reuse(cell, method, seed)
        verb = "Reused" if run else "Trained"
        run = run or train(tuned(cell, method), method, seed, identity)
        outcome = "diverged" if run.diverged else f"accuracy {run.metrics['population']['accuracy']:.4f}"
        log.info("%s %s, seed %d%s: %s", verb, method, seed, cell.setting and f", {cell.setting}", outcome)
        yield {
            "key": digest(identity),
            "status": "diverged" if run.diverged else "ok",
            "method": method,
            "seed": seed,
            "setting": cell.setting,
            "identity": identity,
            **asdict(run),
            **({} if cell.curves else {"curves": {}}),
        }
