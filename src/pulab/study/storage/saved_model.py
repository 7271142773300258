"""The model of one run, as `save: models` keeps it: what its learner exported, and the way from a table to that."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pulab import migrations
from pulab._support.archive import Archive, opened
from pulab.classifier.model import RankingModel
from pulab.core.learner import Frozen
from pulab.errors import InputError
from pulab.tables import frames
from pulab.tables.checks.findings import warn_of
from pulab.tables.new_rows import FittedColumns, RowReader
from pulab.tables.preprocessing import Preprocessor
from pulab.tables.readers import Reading
from pulab.training.networks.frozen import FrozenFactors, FrozenNetworks, Weights, parts_of
from pulab.training.networks.trees import FrozenForest

READERS: dict[str, Callable[[Archive], Frozen]] = {
    "classifier": RankingModel.from_archive,
    "networks": FrozenNetworks.from_archive,
    "weights": FrozenNetworks.from_archive,
    "trees": FrozenForest.from_archive,
    "linear": FrozenFactors.from_archive,
}


@dataclass(frozen=True)
class SavedModel:
    """The model that a run has saved.

    `score(x)` calls a row positive from 0. `weights` has the arrays of each network or forest, by name.
    """

    frozen: Frozen = field(repr=False)
    preprocessor: Preprocessor | None = field(repr=False)  # None for embeddings, and where `frozen` has its own
    width: int | None  # of the rows that `frozen` takes
    fitted_columns: FittedColumns | None = field(repr=False)  # of a table

    @property
    def columns(self) -> list[str] | None:
        return self.fitted_columns.names if self.fitted_columns else None

    @property
    def weights(self) -> list[Weights]:
        return parts_of(self.frozen.archive())

    def score(self, x: Any, force: bool = False) -> np.ndarray:
        """Score a data frame, whose columns are taken by name, or an array of numbers and category codes.

        A column that seems to be in other units gives a warning, which `force` turns off.
        """
        if self.fitted_columns and frames.is_frame(x):
            reader = RowReader(self.fitted_columns, Reading())
            with frames.in_python_terms():
                x = reader.read(x).x
            warn_of((finding.message for finding in reader.findings() if not force), frames.InPython(), stacklevel=2)
        rows = np.asarray(x, float if self.preprocessor or self.fitted_columns or not self.width else np.float32)
        width = len(self.preprocessor.numeric) + len(self.preprocessor.levels) if self.preprocessor else self.width
        if rows.ndim != 2 or (width and rows.shape[1] != width):
            raise InputError(f"x must have the shape (rows, {width or 'columns'}); got {rows.shape}")
        return self.frozen.score(self.preprocessor.transform(rows) if self.preprocessor else rows)

    def write(self, path: Path) -> None:
        header, groups = self.frozen.archive()
        columns = self.fitted_columns and self.fitted_columns.as_json()
        header = {"format": migrations.RUN_MODEL, **header, "width": self.width, "run_columns": columns}
        Archive(header, {**groups, **(self.preprocessor.parts if self.preprocessor else {})}).write(path)

    @classmethod
    def read(cls, path: Path) -> "SavedModel":
        with opened(path) as archive:
            migrations.model(archive, path)
            header = archive.header
            preprocessor = None if header["kind"] == "classifier" else Preprocessor.from_parts(archive.group)
            columns = header["run_columns"] and FittedColumns.from_json(header["run_columns"])
            return cls(READERS[header["kind"]](archive), preprocessor, header["width"], columns)
