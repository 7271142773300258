"""A dataset's true classes, and its cut into training and test rows."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

DROPPED = -1


class Labels(NamedTuple):
    y: np.ndarray  # 1, 0 or DROPPED
    is_test: np.ndarray  # all false if the source has no test split

    @classmethod
    def load(cls, path: str | Path) -> Self:
        with np.load(path) as arrays:
            return cls(arrays["y"], arrays["is_test"])

    def split(self, shuffled_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The source's own split, or else 80/20 in the given order. Dropped classes leave afterwards."""
        is_test = self.is_test.copy()
        if not is_test.any():
            is_test[shuffled_rows[len(is_test) * 4 // 5 :]] = True
        is_kept = self.y != DROPPED
        return np.flatnonzero(is_kept & ~is_test), np.flatnonzero(is_kept & is_test)
