"""One job: train the runs of a cell that are not stored yet."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from pulab.data.splits import Labels
from pulab.files import digest
from pulab.study.grid import Cell
from pulab.study.samples import read_sample
from pulab.study.store import Run, RunStore
from pulab.training.settings import Runtime

log = logging.getLogger(__name__)


def train_missing(
    cell: Cell,
    data: dict[str, Any],
    samples: str,
    runtime: Runtime,
    store: RunStore,
    record: str = "",
) -> Iterator[dict[str, Any]]:
    """Yield every run of `cell`. `data` describes its dataset and features; `record` is a folder of results."""
    dataset, features = data["dataset"], data["features"]
    y = Labels.load(dataset["labels"]).y
    # Copy-on-write: jobs share the file's pages, and torch accepts the array.
    x = np.load(features["path"], mmap_mode="c")
    categorical = None if features["precision"] else dataset["categorical"]
    finders: list[Callable[[str], Run | None]] = [store.get]
    if record and (Path(record) / "study.json").exists():
        from pulab.study.results import Results  # pandas is slow to import

        finders.append(Results.read(record).find)
    for seed, method in product(range(cell.sampling.seeds), cell.methods):
        sample = read_sample(samples, seed)
        identity = cell.identity(
            method,
            seed,
            data=dataset["checksum"],
            features=features["key"],
            training_rows=len(sample.train),
            runtime=runtime,
        )
        key = digest(identity)
        found = (find(key) for find in finders)
        run = next((run for run in found if run and (run.has_test_curve or run.diverged or not cell.curves)), None)
        verb = "Reused" if run else "Trained"
        if run is None:
            from pulab.study.run import train_run  # torch takes seconds to import

            run = train_run(cell, method, seed, x, y, sample, runtime, categorical)
            store.put(key, identity, run)
        outcome = "diverged" if run.diverged else f"accuracy {run.metrics['population']['accuracy']:.4f}"
        log.info("%s %s, seed %d: %s", verb, method, seed, outcome)
        yield {
            "key": key,
            "status": "diverged" if run.diverged else "ok",
            "method": method,
            "seed": seed,
            "identity": identity,
            **asdict(run),
        }
