"""A PU sample, preprocessed and dealt into folds, so that every row can get a score from a model that never saw it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils import check_consistent_length, check_random_state

from pulab.core.data import PUData
from pulab.core.folds import FOLDS, assign_folds, copy_groups, most_folds
from pulab.core.indicators import as_labeled
from pulab.errors import InputError
from pulab.tables import frames
from pulab.tables.preprocessing import Preprocessor

MOST_TABLE_COLUMNS = 200
NEVER_HELD_OUT = -1


class Split(NamedTuple):
    train: np.ndarray
    held: np.ndarray


@dataclass(frozen=True)
class Folds:
    data: PUData  # of all the rows of its `x`, in their order
    fold: np.ndarray  # for each row
    seed: int
    preprocessor: Preprocessor

    @classmethod
    def of(
        cls, columns: np.ndarray, labeled: np.ndarray, categorical: Sequence[int], seed: int, cv: int = FOLDS
    ) -> Self:
        """With `cv` = 1, one fold of the usual number is held out."""
        preprocessor = Preprocessor.fit(columns, categorical, compress_tails=True)
        x = preprocessor.transform(columns)
        data = PUData(x=x, rows=np.arange(len(x)), labeled=labeled, groups=copy_groups(x))
        return cls(data, _deal(data, seed, cv), seed, preprocessor)

    @classmethod
    def read(cls, X: Any, s: Any, random_state: Any) -> Self:
        """From the arguments of a public function."""
        columns, layout = frames.read_columns(X)
        labeled = as_labeled(s)
        check_consistent_length(columns, labeled)
        frames.warn_of_columns(columns, layout, labeled)
        return cls.of(columns, labeled, layout.categorical if layout else (), as_seed(random_state))

    @property
    def is_held(self) -> np.ndarray:
        return self.fold != NEVER_HELD_OUT

    @property
    def is_table(self) -> bool:
        """And not embeddings."""
        return len(self.preprocessor.numeric) <= MOST_TABLE_COLUMNS

    def splits(self) -> list[Split]:
        numbers = range(self.fold.max() + 1)
        return [Split(np.flatnonzero(self.fold != k), np.flatnonzero(self.fold == k)) for k in numbers]

    def dealt_again(self, cv: int) -> Self:
        return replace(self, fold=_deal(self.data, self.seed, cv))


def as_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31))


def _deal(data: PUData, seed: int, cv: int) -> np.ndarray:
    most = most_folds(data.groups, data.labeled)
    if most < 3:
        raise InputError(
            f"the data has {data.labeled.sum()} labeled and {(~data.labeled).sum()} unlabeled rows, {most} distinct of "
            "one kind; at least 3 of each are needed, and 50 or more for a useful model"
        )
    count = min(FOLDS if cv == 1 else cv, most)
    fold = assign_folds(data.groups, data.labeled, count, np.random.default_rng(seed))
    return np.where(fold == 0, 0, NEVER_HELD_OUT) if cv == 1 else fold
