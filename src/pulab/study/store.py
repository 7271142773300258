"""The run store: one JSON file a run, named by its key and shared by all studies in a folder."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pulab.errors import InputError
from pulab.files import read_json, write_json

FORMAT = 1


@dataclass(frozen=True)
class Run:
    metrics: dict[str, dict[str, float | None]]  # by test set; all None if the run diverged
    facts: dict[str, float]  # prior, n_labeled, n_unlabeled, surrogate_share
    curves: dict[str, list[float]]  # a value an epoch
    origin: dict[str, Any]  # hardware, software and time

    @property
    def diverged(self) -> bool:
        return self.metrics["population"]["accuracy"] is None

    @property
    def has_test_curve(self) -> bool:
        return "test_accuracy" in self.curves


class RunStore:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)

    def get(self, key: str) -> Run | None:
        try:
            stored = read_json(self._path(key))
        except (FileNotFoundError, json.JSONDecodeError):
            return None
        check_format(stored["format"], self._path(key))
        return Run(**stored["run"])

    def put(self, key: str, identity: dict[str, Any], run: Run) -> None:
        write_json(self._path(key), {"format": FORMAT, "identity": identity, "run": asdict(run)})

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"


def check_format(found: int, path: Path) -> None:
    if found > FORMAT:
        raise InputError(f"{path} has format {found}, and this pulab reads up to {FORMAT}; upgrade pulab")
