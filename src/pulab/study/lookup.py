"""Find a run that need not be trained: in the study's record, or in the run store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pulab._support.files import digest
from pulab._support.runtime import Runtime
from pulab.study.grid import Cell
from pulab.study.store import Run

if TYPE_CHECKING:
    from pulab.study.results import Results


class Found(NamedTuple):
    identity: dict[str, Any]
    run: Run


class Place(NamedTuple):
    get: Callable[[str], Run | None]  # by key
    runtimes: Sequence[Runtime]  # those whose runs count here
    other_features: Sequence[str] = ()  # the keys of other runtimes' features, whose runs count here too


@dataclass(frozen=True)
class Lookup:
    data: str  # the dataset's checksum
    features: Sequence[str]  # every key that its features go by
    places: Sequence[Place]  # by preference

    def find(self, cell: Cell, method: str, seed: int, training_rows: int) -> Found | None:
        for place in self.places:
            keys = dict.fromkeys([*self.features, *place.other_features])
            for runtime, features in product(dict.fromkeys(place.runtimes), keys):
                identity = cell.identity(
                    method, seed, data=self.data, features=features, training_rows=training_rows, runtime=runtime
                )
                run = place.get(digest(identity))
                if run and serves(run, cell):
                    return Found(identity, run)
        return None


def serves(run: Run | None, cell: Cell) -> bool:
    """Whether a stored run or trial has all that this cell keeps of one."""
    if not run:
        return False
    if run.diverged:
        return True
    has_metric = not run.metrics or run.metrics["population"].get(cell.metric) is not None
    has_files = {*cell.save} <= {*run.facts.get("saved", ()), *run.facts.get("unsavable", ())}
    return has_metric and has_files and (not cell.curves or run.has_test_curve or not run.has_epochs)


@cache
def read_record(folder: str | Path | None) -> "Results | None":
    if not (folder and Path(folder, "study.json").exists()):
        return None
    from pulab.study.results import Results  # pandas is slow to import

    return Results.read(folder)


def places(
    get_stored: Callable[[str], Run | None],
    runtimes: Sequence[Runtime],
    record: "Results | None",
    accepted: Sequence[Runtime],
    other_features: Sequence[str],
) -> list[Place]:
    """A record's runs also count if another machine made them, in an `accepted` runtime and on its features."""
    in_store = Place(get_stored, runtimes)
    # The record comes first, so that carrying on from it never rewrites it.
    return [Place(record.find, [*runtimes, *accepted], other_features), in_store] if record else [in_store]
