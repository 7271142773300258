"""From a user's columns to what the models train on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pulab.core.folds import assign_folds, copy_groups, most_folds
from pulab.errors import InputError
from pulab.tables.preprocessing import ROWS_PER_CHUNK, Preprocessor

FOLDS = 5
FITTING_CELLS = 20_000_000
MOST_TABLE_COLUMNS = 200
FARTHEST = 1e4  # standard deviations. An extreme value in a column that was constant stays finite in float32.


@dataclass(frozen=True)
class Sample:
    x: np.ndarray
    labeled: np.ndarray
    groups: np.ndarray  # copies of a row share a number
    folds: np.ndarray  # each row's fold, or −1 if it is never held out
    seed: int
    is_table: bool  # and not embeddings

    @property
    def is_held(self) -> np.ndarray:
        return self.folds >= 0

    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The training rows and the held-out rows of each fold."""
        return [(np.flatnonzero(self.folds != k), np.flatnonzero(self.folds == k)) for k in range(self.folds.max() + 1)]


@dataclass(frozen=True)
class Inputs:
    """Draws in the tails of numbers, which would else squeeze the ordinary values together, then preprocesses."""

    centre: np.ndarray
    scale: np.ndarray
    preprocessor: Preprocessor

    @classmethod
    def fit(cls, columns: np.ndarray, categorical: Sequence[int] = ()) -> Self:
        if columns.size > FITTING_CELLS:
            rows = np.random.default_rng(0).choice(len(columns), FITTING_CELLS // columns.shape[1], replace=False)
            columns = columns[rows]
        numeric = np.setdiff1d(np.arange(columns.shape[1]), categorical).astype(int)
        centre, scale = np.array([_spread(columns[:, i]) for i in numeric]).reshape(-1, 2).T
        return cls(centre, scale, Preprocessor.fit(_squash(columns, numeric, centre, scale), categorical))

    def transform(self, columns: np.ndarray) -> np.ndarray:
        chunks = np.array_split(columns, 1 + len(columns) // ROWS_PER_CHUNK)
        squashed = (_squash(chunk, self.preprocessor.numeric, self.centre, self.scale) for chunk in chunks)
        return np.concatenate([self.preprocessor.transform(chunk).clip(-FARTHEST, FARTHEST) for chunk in squashed])

    def sample(self, columns: np.ndarray, labeled: np.ndarray, seed: int, cv: int = FOLDS) -> Sample:
        """With `cv` = 1, one fold of the usual number is held out."""
        x = self.transform(columns)
        groups = copy_groups(x)
        most = most_folds(groups, labeled)
        if most < 3:
            raise InputError(
                f"the data has {labeled.sum()} labeled and {(~labeled).sum()} unlabeled rows, {most} distinct of one "
                "kind; at least 3 of each are needed, and 50 or more for a useful model"
            )
        count = min(FOLDS if cv == 1 else cv, most)
        folds = assign_folds(groups, labeled, count, np.random.default_rng(seed))
        folds = np.where(folds == 0, 0, -1) if cv == 1 else folds
        return Sample(x, labeled, groups, folds, seed, len(self.centre) <= MOST_TABLE_COLUMNS)


def _spread(values: np.ndarray) -> tuple[float, float]:
    values = values[~np.isnan(values)].astype(float)
    if not len(values):
        return 0, 1
    lower, median, upper = np.percentile(values, [25, 50, 75])
    return median, (upper - lower) or np.abs(values - median).mean() or 1


def _squash(columns: np.ndarray, numeric: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    squashed = columns.astype(float)
    squashed[:, numeric] = np.arcsinh((squashed[:, numeric] - centre) / scale)
    return squashed
