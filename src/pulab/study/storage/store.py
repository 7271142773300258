"""The run store: one JSON file a run, named by its key and shared by all studies in a folder."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pulab import migrations
from pulab._support.files import digest, read_json, write_json


@dataclass(frozen=True)
class Run:
    metrics: dict[str, dict[str, float | None]]  # by test set; all None if the run diverged; none for a trial
    facts: dict[str, Any]  # the columns `FACTS`, and what a search chose
    curves: dict[str, list[float | None]]  # a value an epoch
    origin: dict[str, Any]  # hardware, software and time

    @property
    def failure(self) -> str:
        """The error that its method raised. Such a run is never stored."""
        return self.facts.get("failure", "")

    @property
    def diverged(self) -> bool:
        if "by_rule" in self.facts:
            return all(kept["merit"] is None for kept in self.facts["by_rule"].values())
        return self.metrics["population"]["accuracy"] is None

    @property
    def has_test_curve(self) -> bool:
        return "test_accuracy" in self.curves

    @property
    def has_prior_cut(self) -> bool:
        """Runs that earlier releases stored have none."""
        return self.facts.get("prior_cut") is not None

    @property
    def has_epochs(self) -> bool:
        return self.facts["kept_epoch"] is not None


@dataclass(frozen=True)
class FinishedRun:
    method: str
    seed: int
    identity: dict[str, Any]
    run: Run

    @property
    def key(self) -> str:
        return digest(self.identity)


class RunStore:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)

    def get(self, key: str) -> Run | None:
        try:
            stored = read_json(self._path(key))
        except (FileNotFoundError, json.JSONDecodeError):
            return None
        migrations.stored_run(stored, self._path(key))
        run = Run(**stored["run"])
        if "saved" in run.facts:  # a user may have deleted some, to free the disk
            run.facts["saved"] = [what for what in run.facts["saved"] if saved_file(self.place(key), what).exists()]
        return run

    def put(self, identity: dict[str, Any], run: Run) -> None:
        stored = {"format": migrations.STORED_RUN, "identity": identity, "run": asdict(run)}
        write_json(self._path(digest(identity)), stored)

    def __contains__(self, key: str) -> bool:
        """Whether the run has a file, which is not read."""
        return self._path(key).exists()

    def place(self, key: str) -> Path:
        """Return the path of a run's files. The run's files have this name, each with its own suffix."""
        return self.folder / key[:2] / key

    def _path(self, key: str) -> Path:
        return self.place(key).with_suffix(".json")


def saved_file(place: Path, what: str) -> Path:
    return place.with_suffix({"scores": ".npz", "models": ".model"}[what])
