"""A user's PU data as they give it: rows and labels, and perhaps weights, groups and folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils import check_consistent_length

from pulab.core.folds import number_groups
from pulab.core.indicators import as_labeled, as_weights
from pulab.errors import InputError
from pulab.tables import frames
from pulab.tables.columns.layout import Layout

TIME_FOLDS = 4


class Fold(NamedTuple):
    train: np.ndarray
    held: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Observations:
    x: Any  # a matrix of numbers and codes, dense or sparse, or whatever the user's own estimator takes
    labeled: np.ndarray
    categorical: Sequence[int] = ()
    layout: Layout | None = None
    weight: np.ndarray | None = None
    groups: np.ndarray | None = None  # a number for each row
    splits: Sequence[Fold] = ()

    @classmethod
    def read(
        cls, X: Any, s: Any, *, name: str = "s", is_own: bool = False, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """From the arguments of a public function. `name` is what it calls `s`."""
        x, layout = (X, None) if is_own else frames.read_columns(X)
        check_consistent_length(x, s, groups)
        labeled = as_labeled(s, name)
        frames.warn_of_columns(x, layout, labeled)
        return cls(
            x=x,
            labeled=labeled,
            categorical=layout.categorical if layout else (),
            layout=layout,
            weight=as_weights(sample_weight, labeled),
            groups=None if groups is None else number_groups(groups),
        )

    def split_by(self, cv: Any, X: Any, groups: Any) -> Self:
        """`cv` is a splitter of scikit-learn, or a list of (train, test) rows."""
        rows = np.arange(len(self.labeled))
        splits = [Fold(rows[train], rows[held]) for train, held in check_cv(cv).split(X, 1 * self.labeled, groups)]
        return self._with(splits)

    def split_by_time(self, times: np.ndarray) -> Self:
        """Each of the later fifths is held out from a model of all that came before it. Equal times stay together."""
        starts = np.unique(np.quantile(times, np.arange(1, TIME_FOLDS + 1) / (TIME_FOLDS + 1), method="higher"))
        period = starts.searchsorted(times, "right")
        splits = [Fold(np.flatnonzero(period < k), np.flatnonzero(period == k)) for k in range(1, len(starts) + 1)]
        return self._with([split for split in splits if len(np.unique(self.labeled[split.train])) == 2])

    def _with(self, splits: Sequence[Fold]) -> Self:
        if any(np.isin(held, train).any() for train, held in splits):
            raise InputError("a fold trains on rows that it holds out; give each row to one side")
        if len({kind for _, held in splits for kind in self.labeled[held].tolist()}) < 2:
            raise InputError("the folds hold out no labeled or no unlabeled row; both kinds must occur on both sides")
        return replace(self, splits=splits)
