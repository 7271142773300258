"""A splitter for searches over a PU classifier."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from pulab.core.folds import assign_folds, groups_with_duplicates, number_groups
from pulab.core.indicators import as_labeled
from pulab.errors import InputError
from pulab.estimation.crossfit import as_seed
from pulab.tables.frames import duplicates_in, repeated_ids_in


class PUKFold(BaseCrossValidator):
    """Shuffled folds with similar shares of labeled rows, which keep duplicate rows and groups together.

    Give it to a search as `cv=`. Case-control data often has duplicates, and separating them rewards overfitting.
    Without `groups`, a repeated id in X is the group.

    Parameters
    ----------
    n_splits : int
        The number of folds, at least 2.
    random_state : int, optional
        The seed of the random choices.

    Examples
    --------
    >>> from pulab import PUKFold
    >>> X, s = [[0.1], [0.2], [0.3], [0.4]], [1, 1, 0, 0]
    >>> [len(test) for train, test in PUKFold(2).split(X, s)]
    [2, 2]
    """

    __metadata_request__split: ClassVar = {"groups": True}  # as GroupKFold does

    def __init__(self, n_splits: int = 5, *, random_state: Any = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def _iter_test_masks(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[np.ndarray]:
        if not isinstance(self.n_splits, int | np.integer) or self.n_splits < 2:
            raise InputError(f"n_splits must be a whole number of 2 or more, got {self.n_splits!r}")
        groups = repeated_ids_in(X)[0] if groups is None else number_groups(groups)
        blocks = duplicates_in(X) if groups is None else groups_with_duplicates(duplicates_in(X), groups)
        rng = np.random.default_rng(as_seed(self.random_state))
        folds = assign_folds(blocks, as_labeled(y, "y"), self.n_splits, rng)
        return (folds == fold for fold in range(self.n_splits))
