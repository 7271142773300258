"""A dataset's true classes, and its cut into training and test rows."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

DROPPED = -1


class Labels(NamedTuple):
    y: np.ndarray  # 1, 0 or DROPPED
    is_test: np.ndarray  # all false if the source has no test split
    copies: np.ndarray | None = None  # a number for each row, the same for rows with equal inputs

    @classmethod
    def load(cls, path: str | Path) -> Self:
        with np.load(path) as arrays:
            return cls(arrays["y"], arrays["is_test"])

    def split(self, shuffled_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The source's own split, or else 80/20 in the given order. Dropped classes leave afterwards."""
        is_test = self.is_test.copy()
        if not is_test.any():
            is_test[shuffled_rows[len(is_test) * 4 // 5 :]] = True
        return self._sides(is_test, self.y != DROPPED)

    def split_by_copies(self, shuffled_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """No test row has a copy among the training rows. The source's own test split loses those that have."""
        assert self.copies is not None
        is_kept = self.y != DROPPED
        if self.is_test.any():
            is_seen = np.isin(self.copies, self.copies[is_kept & ~self.is_test])
            return self._sides(self.is_test, is_kept & ~(self.is_test & is_seen))
        # A group takes the place of its first row, so that its size does not decide its side.
        _, first_rows, sizes = np.unique(self.copies, return_index=True, return_counts=True)
        order = np.argsort(np.argsort(shuffled_rows)[first_rows])
        is_late = np.cumsum(sizes[order]) > len(self.y) * 4 // 5
        return self._sides(np.isin(self.copies, self.copies[first_rows[order[is_late]]]), is_kept)

    @staticmethod
    def _sides(is_test: np.ndarray, is_kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.flatnonzero(is_kept & ~is_test), np.flatnonzero(is_kept & is_test)
