"""Find a run that need not be trained: in the study's record, or in the run store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pulab._support.files import digest
from pulab._support.runtime import Runtime
from pulab.study.config.grid import Cell
from pulab.study.storage.store import FinishedRun, Run, RunStore

if TYPE_CHECKING:
    from pulab.study.storage.results import Results


@dataclass(frozen=True, kw_only=True)
class Lookup:
    """Finds a finished run in the store or the record.

    A record's runs also count if another machine made them: in an `accepted` runtime, on its `other_features`.
    """

    data: str  # the dataset's checksum
    features: Sequence[str]  # every key that its features go by
    runtimes: Sequence[Runtime]
    store: RunStore
    record: "Results | None" = None
    accepted: Sequence[Runtime] = ()
    other_features: Sequence[str] = ()

    def key(self, cell: Cell, method: str, seed: int, training_rows: int) -> str:
        """The one that a run gets if it is trained now."""
        terms: dict[str, Any] = {"data": self.data, "features": self.features[0], "runtime": self.runtimes[0]}
        return digest(cell.identity(method, seed, training_rows=training_rows, **terms))

    def find(self, cell: Cell, method: str, seed: int, training_rows: int) -> FinishedRun | None:
        def among(
            get: Callable[[str], Run | None], runtimes: Sequence[Runtime], keys: Sequence[str]
        ) -> FinishedRun | None:
            for runtime, features in product(dict.fromkeys(runtimes), dict.fromkeys(keys)):
                identity = cell.identity(
                    method, seed, data=self.data, features=features, training_rows=training_rows, runtime=runtime
                )
                run = get(digest(identity))
                if run and serves(run, cell, method):
                    return FinishedRun(method, seed, identity, run)
            return None

        # The record comes first, so that carrying on from it never rewrites it.
        if self.record:
            recorded = among(self.record.find, [*self.runtimes, *self.accepted], [*self.features, *self.other_features])
            if recorded:
                return recorded
        return among(self.store.get, self.runtimes, self.features)


def serves(run: Run | None, cell: Cell, method: str) -> bool:
    """Whether a stored run or trial has all that this cell keeps of one."""
    if not run:
        return False
    if run.diverged:
        return True
    has_metric = not run.metrics or run.metrics["population"][cell.metric] is not None
    # A record that was made at the prior's threshold lacks the metrics at the method's own.
    has_threshold = run.has_prior_cut if cell.threshold == "prior" else run.facts.get("threshold") != "prior"
    has_files = {*cell.save} <= {*run.facts.get("saved", ()), *run.facts.get("unsavable", ())}
    has_curves = not cell.has_test_curve(method) or run.has_test_curve or not run.has_epochs
    return has_metric and has_threshold and has_files and has_curves


def read_record(folder: str | Path | None) -> "Results | None":
    if not (folder and Path(folder, "study.json").exists()):
        return None
    from pulab.study.storage.results import Results  # pandas is slow to import

    return Results.read(folder)
