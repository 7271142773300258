"""What a model's columns held when it was fitted, so that it can refuse rows that are far from that."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pulab.errors import InputError, Key

FEWEST_ROWS = 20  # fewer can be unusual by chance
FITTING_ROWS = 100_000
FEW_VALUES = 20
MOST = 0.5  # of the rows may be far, or have a gap, beyond the fitted rows' share
SMALLER = 20  # a column in other units is this many times smaller throughout


class Usual(NamedTuple):
    """Of one column. It is saved as JSON."""

    name: str
    low: float  # a value outside of these two is far. A category that is new has a negative code.
    high: float
    far: float  # the share of new rows' values that is expected to be
    size: float  # the median absolute value
    gaps: float  # their share


def usual_values(x: np.ndarray, names: Sequence[str], kinds: Sequence[str]) -> list[Usual]:
    return [_usual(*column) for column in zip(x[:: 1 + len(x) // FITTING_ROWS].T, names, kinds, strict=True)]


def _usual(column: np.ndarray, name: str, kind: str) -> Usual:
    values = column[~np.isnan(column)].astype(float)
    gaps = 1 - len(values) / len(column)
    distinct, counts = np.unique(values, return_counts=True)
    if kind == "date" or not len(values):  # later rows have later dates
        return Usual(name, -np.inf, np.inf, 0, 0, gaps)
    if kind == "category":
        return Usual(name, 0, np.inf, float((counts == 1).sum() / len(values)), 0, gaps)
    low, high = np.quantile(values, [0.01, 0.99]).tolist()
    if low == high or len(distinct) <= FEW_VALUES:
        low, high = distinct[[0, -1]].tolist()
    return Usual(name, 2 * low - high, 2 * high - low, 0, float(np.median(np.abs(values))), gaps)


class Drift:
    """It takes new rows whole, or a chunk at a time. A model of an earlier release knows no `usual` values."""

    def __init__(self, usual: Sequence[Sequence[object]] | None) -> None:
        self.usual = [Usual._make(column) for column in usual or ()]
        self.rows = 0
        self.has_values = False
        self.present, self.far, self.largest = np.zeros((3, len(self.usual)))

    def add(self, x: np.ndarray) -> None:
        is_present = ~np.isnan(x)
        self.rows += len(x)
        self.has_values |= bool(is_present.any())
        if self.usual:
            low, high = np.array([(column.low, column.high) for column in self.usual]).T
            self.present += is_present.sum(axis=0)
            self.far += ((x < low) | (x > high)).sum(axis=0)
            self.largest = np.fmax(self.largest, np.fmax.reduce(np.abs(x), initial=0))

    def check(self, subject: object) -> None:
        faults = list(self._faults())
        if faults:
            listed = "; ".join(faults[:5]) + (f"; and {len(faults) - 5} more" if len(faults) > 5 else "")
            remedy = "Mend that or, to score the rows as they are, "
            raise InputError(
                f"{subject} is far from what the model was fitted on: {listed}. {remedy}", Key("force", True)
            )

    def _faults(self) -> Iterator[str]:
        if not self.has_values and (self.rows >= FEWEST_ROWS or len(self.usual) > 1):
            yield "no column has a value. A workbook's formulas have none until a spreadsheet program saves it"
        elif self.rows >= FEWEST_ROWS:
            for usual, present, far, largest in zip(self.usual, self.present, self.far, self.largest, strict=True):
                fault = _fault(usual, 1 - present / self.rows, far / max(present, FEWEST_ROWS), largest)
                if fault:
                    yield f"column {usual.name!r} {fault}"


def _fault(usual: Usual, gaps: float, far: float, largest: float) -> str:
    if gaps > usual.gaps + MOST or (gaps == 1 and usual.gaps < 1 - MOST / 2):
        return f"is empty in {gaps:.0%} of the rows, and was in {usual.gaps:.0%}"
    if far > usual.far + MOST and usual.high == np.inf:
        return f"has a new category in {far:.0%} of its values"
    if far > usual.far + MOST:
        return f"has {far:.0%} of its values outside {usual.low:.3g} to {usual.high:.3g}, perhaps in other units"
    if 0 < largest < usual.size / SMALLER:
        return f"reaches only {largest:.3g}, and was mostly about {usual.size:.3g}, perhaps in other units"
    return ""
