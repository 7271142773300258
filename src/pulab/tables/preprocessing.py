"""Turn typed columns into a network's inputs, by what the training rows alone show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pulab._support.limits import check_memory
from pulab.errors import InputError

MOST_LEVELS = 100
NO_LEVEL = -1
ROWS_PER_CHUNK = 16_384


@dataclass(frozen=True)
class Preprocessor:
    """Standardised numbers, then a flag for each number that can be missing, then one-hot categories."""

    numeric: np.ndarray  # the columns' positions
    median: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    has_gaps: np.ndarray
    levels: dict[int, np.ndarray]  # by column. Any other value gives zeros; missing is a level too.

    @classmethod
    def fit(cls, columns: np.ndarray, categorical: Sequence[int] = ()) -> Self:
        numeric = np.setdiff1d(np.arange(columns.shape[1]), categorical).astype(int)
        numbers = columns.take(numeric, axis=1)
        has_gaps = np.isnan(numbers).any(axis=0)
        median = np.zeros(len(numeric))
        for i in np.flatnonzero(has_gaps):
            is_gap = np.isnan(numbers[:, i])
            median[i] = numbers[is_gap, i] = 0 if is_gap.all() else np.median(numbers[~is_gap, i])
        deviation = np.where(np.ptp(numbers, axis=0) == 0, 1, numbers.std(axis=0))
        # Where training saw no gap, a later one takes the mean.
        mean = numbers.mean(axis=0)
        median[~has_gaps] = mean[~has_gaps]
        return cls(numeric, median, mean, deviation, has_gaps, {i: _frequent(columns[:, i]) for i in categorical})

    def transform(self, columns: np.ndarray) -> np.ndarray:
        width = len(self.numeric) + int(self.has_gaps.sum()) + sum(map(len, self.levels.values()))
        if not width:
            raise InputError("no value occurs twice in the training rows; if a column holds texts, set kind: text")
        check_memory(4 * width * len(columns), f"the encoded table, {len(columns)} × {width},")
        inputs = np.empty((len(columns), width), np.float32)
        for start in range(0, len(columns), ROWS_PER_CHUNK):
            chunk = columns[start : start + ROWS_PER_CHUNK]
            numbers = chunk[:, self.numeric]
            is_gap = np.isnan(numbers)
            scaled = (np.where(is_gap, self.median, numbers) - self.mean) / self.deviation
            one_hot = (_codes(chunk[:, i])[:, None] == levels for i, levels in self.levels.items())
            inputs[start : start + ROWS_PER_CHUNK] = np.hstack([scaled, is_gap[:, self.has_gaps], *one_hot])
        return inputs


def _codes(column: np.ndarray) -> np.ndarray:
    return np.nan_to_num(column, nan=NO_LEVEL)


def _frequent(column: np.ndarray) -> np.ndarray:
    """A level seen once could only be learnt by heart."""
    levels, counts = np.unique(_codes(column), return_counts=True)
    chosen = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    return np.sort(levels[chosen[counts[chosen] > 1]])
