"""Turn typed columns into a model's inputs, by what the training rows alone show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pulab._support.limits import check_memory
from pulab.errors import InputError, Key

MOST_LEVELS = 100
NO_LEVEL = -1
ROWS_PER_CHUNK = 16_384
FITTING_CELLS = 20_000_000
FARTHEST = 1e4  # standard deviations. An extreme value in a column that was constant stays finite in float32.


class Tails(NamedTuple):
    """Compresses outliers with asinh((x − median) / IQR). They would else squeeze the ordinary values together."""

    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, numbers: np.ndarray) -> Self:
        centre, scale = np.array([_median_and_spread(column) for column in numbers.T]).reshape(-1, 2).T
        return cls(centre, scale)

    def compress(self, numbers: np.ndarray) -> np.ndarray:
        return np.arcsinh((numbers.astype(float) - self.centre) / self.scale)


@dataclass(frozen=True)
class Preprocessor:
    """Standardised numbers, then a flag for each number that can be missing, then one-hot categories."""

    numeric: np.ndarray  # the columns' positions
    median: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    has_gaps: np.ndarray
    levels: dict[int, np.ndarray]  # by column. Any other value gives zeros; missing is a level too.
    tails: Tails | None = None

    @classmethod
    def fit(cls, columns: np.ndarray, categorical: Sequence[int] = (), compress_tails: bool = False) -> Self:
        if compress_tails and columns.size > FITTING_CELLS:  # quantiles are slow, and need no more rows
            rows = np.random.default_rng(0).choice(len(columns), FITTING_CELLS // columns.shape[1], replace=False)
            columns = columns[rows]
        numeric = np.setdiff1d(np.arange(columns.shape[1]), categorical).astype(int)
        numbers = columns.take(numeric, axis=1)
        tails = Tails.fit(numbers) if compress_tails else None
        if tails:
            numbers = tails.compress(numbers)

        has_gaps = np.isnan(numbers).any(axis=0)
        median = np.zeros(len(numeric))
        for i in np.flatnonzero(has_gaps):
            is_gap = np.isnan(numbers[:, i])
            median[i] = 0 if is_gap.all() else np.median(numbers[~is_gap, i])
            numbers[is_gap, i] = median[i]
        mean = numbers.mean(axis=0)
        median[~has_gaps] = mean[~has_gaps]  # where training saw no gap, a later one takes the mean
        deviation = np.where(np.ptp(numbers, axis=0) == 0, 1, numbers.std(axis=0))
        levels = {i: _frequent(columns[:, i]) for i in categorical}
        return cls(numeric, median, mean, deviation, has_gaps, levels, tails)

    @property
    def width(self) -> int:
        return len(self.numeric) + int(self.has_gaps.sum()) + sum(map(len, self.levels.values()))

    def check_size(self, rows: int) -> None:
        check_memory(4 * self.width * rows, f"the encoded table, {rows} × {self.width},")

    def transform(self, columns: np.ndarray) -> np.ndarray:
        if not self.width:
            raise InputError(
                "no value occurs twice in the training rows; if a column holds texts, ", Key("kind", "text")
            )
        self.check_size(min(len(columns), ROWS_PER_CHUNK))
        inputs = np.empty((len(columns), self.width), np.float32)
        for start in range(0, len(columns), ROWS_PER_CHUNK):
            inputs[start : start + ROWS_PER_CHUNK] = self._encode(columns[start : start + ROWS_PER_CHUNK])
        return inputs

    def _encode(self, chunk: np.ndarray) -> np.ndarray:
        numbers = chunk[:, self.numeric]
        if self.tails:
            numbers = self.tails.compress(numbers)
        is_gap = np.isnan(numbers)
        scaled = (np.where(is_gap, self.median, numbers) - self.mean) / self.deviation
        if self.tails:
            scaled = scaled.clip(-FARTHEST, FARTHEST)
        one_hot = (_codes(chunk[:, i])[:, None] == levels for i, levels in self.levels.items())
        return np.hstack([scaled, is_gap[:, self.has_gaps], *one_hot])


def _median_and_spread(column: np.ndarray) -> tuple[float, float]:
    values = column[~np.isnan(column)].astype(float)
    if not len(values):
        return 0, 1
    lower, median, upper = np.percentile(values, [25, 50, 75])
    return median, (upper - lower) or np.abs(values - median).mean() or 1


def _codes(column: np.ndarray) -> np.ndarray:
    return np.nan_to_num(column, nan=NO_LEVEL)


def _frequent(column: np.ndarray) -> np.ndarray:
    """A level seen once could only be learnt by heart."""
    levels, counts = np.unique(_codes(column), return_counts=True)
    chosen = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    return np.sort(levels[chosen[counts[chosen] > 1]])
