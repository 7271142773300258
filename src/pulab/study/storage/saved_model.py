"""The model of one run, as `save: models` keeps it: what its learner exported, and the way from a table to that."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pulab import migrations
from pulab._support.archive import Archive, opened
from pulab.classifier.fitted import Fitted
from pulab.core.learner import Frozen
from pulab.errors import InputError, listing
from pulab.tables.frames import check_usual
from pulab.tables.preprocessing import Preprocessor
from pulab.tables.ranges import Usual
from pulab.training.networks.frozen import FrozenFactors, FrozenNetworks, Weights, parts_of
from pulab.training.networks.trees import FrozenForest

READERS: dict[str, Callable[[Archive], Frozen]] = {
    "classifier": Fitted.from_archive,
    "networks": FrozenNetworks.from_archive,
    "weights": FrozenNetworks.from_archive,
    "trees": FrozenForest.from_archive,
    "linear": FrozenFactors.from_archive,
}


@dataclass(frozen=True)
class SavedModel:
    """`score(x)` calls a row positive from 0. `weights` has the arrays of each network or forest, by name."""

    frozen: Frozen = field(repr=False)
    preprocessor: Preprocessor | None = field(repr=False)  # None for embeddings, and where `frozen` has its own
    width: int | None  # of the rows that `frozen` takes
    columns: list[str] | None  # a table's
    usual: list[Usual] | None = field(default=None, repr=False)  # what they held in the training split

    @property
    def weights(self) -> list[Weights]:
        return parts_of(self.frozen.archive())

    def score(self, x: Any, force: bool = False) -> np.ndarray:
        """The columns of a data frame are taken by name, and those of an array by position.

        Rows that are far from the training split's are refused, unless `force` is set.
        """
        if self.columns and hasattr(x, "columns"):
            lacking = [name for name in self.columns if name not in list(x.columns)]
            if lacking:
                raise InputError(f"x lacks the columns {listing(lacking)}; add them, or pass an array in their order")
            x = x[self.columns]
        rows = np.asarray(x, float if self.preprocessor or self.columns or not self.width else np.float32)
        width = len(self.preprocessor.numeric) + len(self.preprocessor.levels) if self.preprocessor else self.width
        if rows.ndim != 2 or (width and rows.shape[1] != width):
            raise InputError(f"x must have the shape (rows, {width or 'columns'}); got {rows.shape}")
        if self.usual and not force:
            check_usual(rows, self.usual, "x")
        return self.frozen.score(self.preprocessor.transform(rows) if self.preprocessor else rows)

    def write(self, path: Path) -> None:
        header, groups = self.frozen.archive()
        header = {"format": migrations.RUN_MODEL, **header, "width": self.width, "columns": self.columns}
        header["usual"] = self.usual
        Archive(header, {**groups, **(self.preprocessor.parts if self.preprocessor else {})}).write(path)

    @classmethod
    def read(cls, path: Path) -> "SavedModel":
        with opened(path) as archive:
            header = archive.header
            migrations.model(header, path)
            preprocessor = None if header["kind"] == "classifier" else Preprocessor.from_parts(archive.group)
            return cls(
                READERS[header["kind"]](archive), preprocessor, header["width"], header["columns"], header["usual"]
            )
