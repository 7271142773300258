"""Find a row that only sums up the others. It would be the most extreme row of all."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pulab.errors import InputError
from pulab.tables.columns.tabular import Column
from pulab.tables.readers import RawTable

FEWEST_ROWS = 5
ROUNDING = 0.005
EXACT = 1e-9
MANY_ROWS = 30
SUSPECTS = 2  # the largest value of a column, and the next


class Suspect(NamedTuple):
    value: float
    row: int
    numbers: int  # how many columns have a number in that row
    fault: InputError


@dataclass
class Totals:
    """It takes a table whole, or a chunk at a time."""

    rows: int = 0
    sums: dict[str, float] = field(default_factory=dict)
    largest: dict[str, list[Suspect]] = field(default_factory=dict)

    def add(self, table: RawTable, columns: Sequence[Column]) -> None:
        numbers = [column for column in columns if column.kind == "number"]
        filled = sum((~np.isnan(column.values) for column in numbers), np.zeros(len(table), int))
        for column in numbers:
            values = np.where(np.isnan(column.values), 0, column.values)
            rows = _largest(values)
            problem = "this row is the total of the others; remove it"
            new = [Suspect(values[i], self.rows + i, filled[i], table.fault(column.name, i, problem)) for i in rows]
            known = [*self.largest.get(column.name, ()), *new]
            self.largest[column.name] = sorted(known, key=lambda suspect: -abs(suspect.value))[:SUSPECTS]
            self.sums[column.name] = self.sums.get(column.name, 0) + values.sum()
        self.rows += len(table)

    def check(self) -> None:
        """A row is a total if it is that in at least half of its numbers."""
        totals = [self.largest[name][0] for name in self.sums if self.rows >= FEWEST_ROWS and self._has_total(name)]
        for total in totals:
            if 2 * sum(other.row == total.row for other in totals) >= total.numbers:
                raise total.fault

    def _has_total(self, name: str) -> bool:
        first, second = self.largest[name]
        others = self.sums[name] - first.value
        # Among heavy tails, a row in the middle can come near the others' sum by chance.
        is_at_an_end = min(first.row, self.rows - 1 - first.row) < FEWEST_ROWS
        tolerance = ROUNDING if is_at_an_end or abs(first.value) > MANY_ROWS * abs(second.value) else EXACT
        # A row of averages may stand beside it.
        misfits = (abs(first.value * share - others) for share in (1, 1 + 1 / (self.rows - 2)))
        return abs(first.value) > 2 * abs(second.value) and min(misfits) <= tolerance * abs(others)


def _largest(values: np.ndarray) -> list[int]:
    sizes = np.abs(values)
    rows = []
    for _ in range(min(SUSPECTS, len(values))):
        rows.append(int(sizes.argmax()))
        sizes[rows[-1]] = -1
    return rows


def check_no_total(table: RawTable, columns: Sequence[Column]) -> None:
    totals = Totals()
    totals.add(table, columns)
    totals.check()
