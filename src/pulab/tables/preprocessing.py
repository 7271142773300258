"""Turn typed columns into a model's inputs, by what the training rows alone show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from pulab._support.limits import check_memory
from pulab.errors import InputError, Key

MOST_LEVELS = 100
NO_LEVEL = -1
ROWS_PER_CHUNK = 16_384
# A block stays in the cache through all the steps that it takes.
CELLS_PER_BLOCK = 100_000
COLUMNS_PER_BLOCK = 128
FITTING_CELLS = 20_000_000
COMPILED_CELLS = 30_000_000  # take NumPy as long as loading a compiled pass does
FARTHEST = 1e4  # standard deviations. An extreme value in a column that was constant stays finite in float32.


class Tails(NamedTuple):
    """Compresses outliers with asinh((x − median) / IQR). They would else squeeze the ordinary values together."""

    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, numbers: np.ndarray) -> Self:
        ordered = np.array(numbers.T, float, order="C")
        ordered.sort(axis=1)  # missing values come last
        counts = (~np.isnan(ordered)).sum(axis=1)
        lower, median, upper = (_quantiles(ordered, counts, share) for share in (0.25, 0.5, 0.75))
        scale = np.where(counts > 0, upper - lower, 1)
        for i in np.flatnonzero(scale == 0):
            scale[i] = np.abs(ordered[i, : counts[i]] - median[i]).mean() or 1
        return cls(np.where(counts > 0, median, 0), scale)

    def compress(self, numbers: np.ndarray) -> np.ndarray:
        values = np.subtract(numbers, self.centre, dtype=float)
        values /= self.scale
        return np.arcsinh(values, out=values)


class _Numbers(NamedTuple):
    """What is fitted for each of some numeric columns."""

    centre: np.ndarray
    scale: np.ndarray
    median: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    has_gaps: np.ndarray

    @classmethod
    def fit(cls, numbers: np.ndarray, compress_tails: bool) -> Self:
        """Learn the columns' imputation and scaling. The missing values in `numbers` are overwritten."""
        tails = Tails.fit(numbers) if compress_tails else Tails(np.empty(0), np.empty(0))
        if compress_tails:
            numbers = tails.compress(numbers)
        has_gaps = np.isnan(numbers).any(axis=0)
        median = np.zeros(numbers.shape[1])
        for i in np.flatnonzero(has_gaps):
            is_missing = np.isnan(numbers[:, i])
            median[i] = 0 if is_missing.all() else np.median(numbers[~is_missing, i])
            numbers[is_missing, i] = median[i]
        mean = numbers.mean(axis=0)
        median[~has_gaps] = mean[~has_gaps]  # for a later missing value, if training saw none
        deviation = np.where(np.ptp(numbers, axis=0) == 0, 1, numbers.std(axis=0))
        return cls(tails.centre, tails.scale, median, mean, deviation, has_gaps)


@dataclass(frozen=True)
class Preprocessor:
    """Standardised numbers, then a flag for each number that can be missing, then one-hot categories."""

    numeric: np.ndarray  # the columns' positions
    median: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    has_gaps: np.ndarray  # whether a column has missing values. Saved models hold it under this name.
    levels: dict[int, np.ndarray]  # by column. Any other value gives zeros; missing is a level too.
    tails: Tails | None = None

    @classmethod
    def fit(cls, columns: np.ndarray, categorical: Sequence[int] = (), compress_tails: bool = False) -> Self:
        if compress_tails and columns.size > FITTING_CELLS:  # quantiles are slow, and need no more rows
            rows = np.random.default_rng(0).choice(len(columns), FITTING_CELLS // columns.shape[1], replace=False)
            columns = columns[rows]
        numeric = np.setdiff1d(np.arange(columns.shape[1]), categorical).astype(int)
        blocks = np.array_split(numeric, 1 + len(numeric) // COLUMNS_PER_BLOCK)
        fitted = [_Numbers.fit(columns.take(block, axis=1), compress_tails) for block in blocks]
        numbers = _Numbers(*map(np.concatenate, zip(*fitted, strict=True)))
        tails = Tails(numbers.centre, numbers.scale) if compress_tails else None
        levels = {i: _frequent(columns[:, i]) for i in categorical}
        return cls(numeric, numbers.median, numbers.mean, numbers.deviation, numbers.has_gaps, levels, tails)

    @property
    def parts(self) -> dict[str, Any]:
        """Return the preprocessor's arrays in groups, for a model file."""
        arrays = dict(vars(self))
        tails = arrays.pop("tails")
        return {"inputs": tails._asdict() if tails else {}, "levels": arrays.pop("levels"), "preprocessor": arrays}

    @classmethod
    def from_parts(cls, group: Callable[[str], dict[str, Any]]) -> Self | None:
        if not group("preprocessor"):
            return None
        levels = {int(column): codes for column, codes in group("levels").items()}
        return cls(**group("preprocessor"), levels=levels, tails=Tails(**group("inputs")) if group("inputs") else None)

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
        is_plain = columns.dtype in (np.float32, np.float64) and columns.shape[1] == self.width and not self.levels
        if self.tails and is_plain and columns.size > COMPILED_CELLS:
            from pulab.tables.large_matrices import encode  # Numba is slow to import

            encode(columns, np.stack([*self.tails, self.median, self.mean, self.deviation]), FARTHEST, inputs)
            return inputs
        rows = max(1, CELLS_PER_BLOCK // self.width)
        for start in range(0, len(columns), rows):
            self._encode(columns[start : start + rows], inputs[start : start + rows])
        return inputs

    def _encode(self, block: np.ndarray, out: np.ndarray) -> None:
        numbers = block.take(self.numeric, axis=1) if self.levels else block
        numbers = self.tails.compress(numbers) if self.tails else numbers.astype(float)
        is_missing = np.isnan(numbers)
        np.copyto(numbers, self.median, where=is_missing)
        numbers -= self.mean
        numbers /= self.deviation
        if self.tails:
            numbers.clip(-FARTHEST, FARTHEST, out=numbers)
        one_hot = (_codes(block[:, i])[:, None] == levels for i, levels in self.levels.items())
        np.concatenate([numbers, is_missing[:, self.has_gaps], *one_hot], axis=1, out=out)


def _quantiles(ordered: np.ndarray, counts: np.ndarray, share: float) -> np.ndarray:
    """Return a quantile of the first `counts` values of each row. NumPy's `nanquantile` would loop over the rows."""
    position = share * np.maximum(0, counts - 1)
    rows = np.arange(len(ordered))
    below = ordered[rows, np.floor(position).astype(int)]
    above = ordered[rows, np.ceil(position).astype(int)]
    return below + (above - below) * (position % 1)


def _codes(column: np.ndarray) -> np.ndarray:
    return np.nan_to_num(column, nan=NO_LEVEL)


def _frequent(column: np.ndarray) -> np.ndarray:
    """A level seen once could only be learnt by heart."""
    levels, counts = np.unique(_codes(column), return_counts=True)
    chosen = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    return np.sort(levels[chosen[counts[chosen] > 1]])
