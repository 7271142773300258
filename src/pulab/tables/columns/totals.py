"""Find a last row that only sums up the others. It would be the most extreme row of all."""

from collections.abc import Sequence

import numpy as np

from pulab.errors import InputError
from pulab.tables.columns.tabular import Column
from pulab.tables.readers import RawTable

FEWEST_ROWS = 5
ROUNDING = 0.005


class Totals:
    """It takes a table whole, or a chunk at a time."""

    def __init__(self) -> None:
        self.rows = 0
        self.sums: dict[str, float] = {}
        self.largest: dict[str, float] = {}
        self.fault: InputError | None = None  # of the last row so far

    def add(self, table: RawTable, columns: Sequence[Column]) -> None:
        self.rows += len(table)
        numbers = [column for column in columns if column.kind == "number"]
        summed = [column.name for column in numbers if self._ends_in_its_sum(column)]
        filled = sum(not np.isnan(column.values[-1]) for column in numbers)
        self.fault = None
        if summed and 2 * len(summed) >= filled and self.rows >= FEWEST_ROWS:
            self.fault = table.fault(summed[0], len(table) - 1, "this row is the total of the others; remove it")

    def _ends_in_its_sum(self, column: Column) -> bool:
        values = np.nan_to_num(column.values)
        last = values[-1]
        total = self.sums.get(column.name, 0) + values[:-1].sum()
        largest = np.abs(values[:-1]).max(initial=self.largest.get(column.name, 0))
        self.sums[column.name] = total + last
        self.largest[column.name] = max(largest, abs(last))
        return bool(abs(last) > 2 * largest and abs(last - total) <= ROUNDING * abs(total))


def check_no_total(table: RawTable, columns: Sequence[Column]) -> None:
    totals = Totals()
    totals.add(table, columns)
    if totals.fault:
        raise totals.fault
