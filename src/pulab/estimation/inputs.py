"""What the models of an ensemble read: a dense matrix for all, and a sparse one that no network reads."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from pulab.errors import InputError
from pulab.tables.frames import as_dense, count_rows, take_rows
from pulab.tables.preprocessing import MOST_LEVELS, Preprocessor

NONE = np.empty(0, int)


class Inputs(NamedTuple):
    dense: np.ndarray
    wide: sparse.csr_array
    own: Any = None  # X as the user gave it, for their own estimator

    def take(self, rows: np.ndarray | slice) -> "Inputs":
        return Inputs(self.dense[rows], self.wide[rows], None if self.own is None else take_rows(self.own, rows))


class Wide(NamedTuple):
    """Either the columns of a sparse matrix, or those categories that have too many levels for a dense one."""

    columns: np.ndarray = NONE
    scale: np.ndarray = NONE  # for each column of a sparse matrix
    levels: np.ndarray = NONE  # their number, for each category

    @classmethod
    def of_sparse(cls, x: Any) -> Self:
        """Fit the scaling of a sparse matrix.

        Frequencies and TF-IDF are left as they are: scaling up a rare column would only fit its noise.
        """
        largest = abs(_with_zero_for_missing(x)).max(axis=0).toarray().ravel()
        columns = np.flatnonzero(largest)
        if not len(columns):
            raise InputError("X holds only zeros")
        return cls(columns, scale=np.fmax(largest[columns], min(1, largest.max())))

    @classmethod
    def of_categories(cls, x: np.ndarray, categorical: Sequence[int]) -> Self:
        counts = {i: int(np.nanmax(x[:, i], initial=0)) + 1 for i in categorical}
        columns = [i for i, count in counts.items() if count > MOST_LEVELS]
        return cls(np.array(columns, int), levels=np.array([counts[i] for i in columns], int))

    def spans(self, most_levels: int) -> np.ndarray:
        """Return where each category with at most `most_levels` levels starts and ends in `one_hot`."""
        ends = self.levels.cumsum()
        return np.column_stack([ends - self.levels, ends])[self.levels <= most_levels]

    def scaled(self, x: Any) -> sparse.csr_array:
        return sparse.csr_array(_with_zero_for_missing(x)[:, self.columns].multiply(1 / self.scale))

    def one_hot(self, codes: np.ndarray) -> sparse.csr_array:
        rows, places = np.nonzero((codes >= 0) & (codes < self.levels))
        columns = (self.levels.cumsum() - self.levels)[places] + codes[rows, places].astype(int)
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(codes), self.levels.sum()))


class Featurizer(NamedTuple):
    """Turns a table into the dense and sparse inputs of the models.

    With neither part, X goes to the user's estimator untouched.
    """

    preprocessor: Preprocessor | None = None
    wide: Wide = Wide()

    @classmethod
    def fit(cls, x: Any, categorical: Sequence[int], tells_all_levels: bool = True) -> Self:
        if sparse.issparse(x):
            return cls(wide=Wide.of_sparse(x))
        wide = Wide.of_categories(x, categorical if tells_all_levels else ())
        return cls(Preprocessor.fit(x, categorical, compress_tails=True), wide)

    @property
    def is_own(self) -> bool:
        return not (self.preprocessor or len(self.wide.columns))

    @property
    def levels(self) -> np.ndarray:
        """The number of one-hot columns of each category, with which the dense inputs end."""
        categories = self.preprocessor.levels.values() if self.preprocessor else ()
        return np.array([len(levels) for levels in categories if len(levels)], int)

    def transform(self, x: Any) -> Inputs:
        nothing = np.empty((count_rows(x), 0), np.float32)
        if self.is_own:
            return Inputs(nothing, self.wide.one_hot(nothing), x)
        if not self.preprocessor:
            return Inputs(nothing, self.wide.scaled(x))
        x = as_dense(x)
        rare = x[:, self.wide.columns]
        for codes, column in zip(rare.T, self.wide.columns, strict=True):
            codes[np.isin(codes, self.preprocessor.levels[column])] = np.nan  # the dense inputs have these
        return Inputs(self.preprocessor.transform(x), self.wide.one_hot(rare))


def _with_zero_for_missing(x: Any) -> sparse.csr_array:
    filled = sparse.csr_array(x, dtype=float, copy=True)
    filled.data = np.nan_to_num(filled.data)
    return filled
