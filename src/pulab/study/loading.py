"""Open results in Python."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pulab.errors import InputError, suggest
from pulab.study.merging import merge_by_key
from pulab.study.results import NO_SETTING, Results
from pulab.study.saved import saved_place
from pulab.study.store import saved_file

if TYPE_CHECKING:
    from pulab.study.saved_model import SavedModel


class LoadedResults:
    """A study's tables as data frames, and what it saved of each run."""

    def __init__(self, results: Results, folders: Sequence[Path]) -> None:
        self.runs, self.curves, self.trials = (
            table.replace({"setting": {"": NO_SETTING}}) for table in (results.runs, results.curves, results.trials)
        )
        self.origins = results.origins
        self._folders = folders

    def __repr__(self) -> str:
        counts = (self.runs[column].nunique() for column in ("key", "method", "dataset"))
        return "<pulab results: runs {}, methods {}, datasets {}>".format(*counts)

    def scores(self, key: str) -> pd.DataFrame:
        """A run's `score` of each test `row`, and whether that is `positive`. A row is called positive from 0."""
        with np.load(self._saved(key, "scores")) as arrays:
            return pd.DataFrame(dict(arrays))

    def model(self, key: str) -> SavedModel:
        """A run's model, with `score(x)` and `weights`."""
        from pulab.study.saved_model import read_model  # torch takes seconds to import

        return read_model(self._saved(key, "models"))

    def _saved(self, key: str, what: str) -> Path:
        runs = self.runs[self.runs["key"] == str(key)]
        if runs.empty:
            raise InputError(f"no run has the key {key!r}; give one value of the column 'key' of .runs")
        if runs["status"].iloc[0] == "diverged":
            raise InputError(f"the run {key} diverged, so nothing of it was saved")
        for folder in self._folders:
            if saved_file(saved_place(folder, key), what).exists():
                return saved_file(saved_place(folder, key), what)
        raise InputError(f"the {what} of the run {key} were not saved; run the study with save: [{what}]")


def load_results(folder: str | Path, *others: str | Path) -> LoadedResults:
    """Open a study's results, or merge those of several by their runs' keys.

    Parameters
    ----------
    folder, *others : str or Path
        Such as "results/mine". Results of other data, settings or code under one name are refused.

    Returns
    -------
    LoadedResults
        With the data frames `runs`, `curves`, `trials` and `origins`, and with `scores(key)` and `model(key)`.
    """
    folders = [Path(own).expanduser() for own in (folder, *others)]
    return LoadedResults(read_merged(folders), folders)


def read_merged(folders: Sequence[Path]) -> Results:
    merged = _read(folders[0])
    for count, folder in enumerate(folders[1:], 1):
        merged = merge_by_key(merged, _read(folder), (" with ".join(map(str, folders[:count])), str(folder)))
    return merged


def _read(folder: Path) -> Results:
    for name in ("study.json", "runs.csv", "curves.csv", "origins.csv"):
        if not (folder / name).is_file():
            near = [str(file.parent) for parent in (folder, folder.parent) for file in parent.glob("*/study.json")]
            advice = suggest(str(folder), near) if near else "name a study's folder, such as results/quick"
            raise InputError(f"{folder} holds no {name} (looked from {Path.cwd()}); {advice}")
    return Results.read(folder)
