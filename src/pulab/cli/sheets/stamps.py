"""The key of a sheet that has no history. It carries its draw, and fits only the rows and labels of that time."""

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from pulab.audit import matching
from pulab.audit.drawing import AuditDraw
from pulab.audit.ids import as_ids
from pulab.audit.known import Known
from pulab.cli.sheets.reading import Sheet
from pulab.errors import InputError, listing
from pulab.tables.checks import leaks
from pulab.tables.readers import RawTable
from pulab.tables.readers.raw import spelled

# The sheets of an earlier release have these columns in place of a key.
ORDER, ROW, STANDS_FOR, DRAW = COLUMNS = "audit_order", "audit_row", "audit_stands_for", "audit_draw"
THOUSANDTHS = 1000


class Stamp(NamedTuple):
    """What a sheet must remember of the time when it was drawn."""

    known: int  # the number of rows that it left out as known. It orders the rounds.
    checked: int  # how many of those were checked ones
    of_checked: int  # a checksum of their numbers
    of_labels: int
    of_rows: int  # of the drawn ones, to tell draws apart

    def __str__(self) -> str:
        return "d" + "-".join(f"{number:x}" for number in self)  # it starts with a letter, so it stays text


class StampedRow(NamedTuple):
    stamp: Stamp
    order: int
    number: int  # of the row, from 1
    stands_for: float
    cells: int | None = None  # a checksum of the row when it was drawn

    def __str__(self) -> str:
        return f"{self.stamp}-{self.order:x}-{self.number:x}-{round(THOUSANDTHS * self.stands_for):x}-{self.cells:x}"

    @classmethod
    def read(cls, key: str) -> Self | None:
        if not re.fullmatch(r"d[\da-f]{1,12}(-[\da-f]{1,12}){8}", key):
            return None
        *stamp, order, number, stands_for, cells = (int(part, 16) for part in key[1:].split("-"))
        is_sound = min(order, number) > 0 and stands_for >= THOUSANDTHS
        return cls(Stamp(*stamp), order, number, stands_for / THOUSANDTHS, cells) if is_sound else None


class Numbering(NamedTuple):
    """The pool's rows in the order of their ids, which no shuffling changes, or else in their own order."""

    rows: np.ndarray
    ids: np.ndarray | None
    column: str = ""  # of the ids

    @classmethod
    def each(cls, pool: RawTable, id: str | None) -> Iterator[Self]:
        if id:
            ids = as_ids(pool[id].to_pylist())
            yield cls(ids.argsort(), ids, id)
        yield cls(np.arange(len(pool)), None)

    def checksum(self, rows: np.ndarray) -> int:
        if self.ids is None:
            return zlib.crc32(np.sort(rows).astype("<i8").tobytes()) % 2**24
        return zlib.crc32("\n".join(sorted(self.ids[rows])).encode()) % 2**24


def stamps_for(draw: AuditDraw, known: Known, checked: list[int], numbering: Numbering, cells: list[int]) -> list[str]:
    """Return the drawn rows' keys. `checked` has the rows of the files under --checked, and `cells` the checksums."""
    parts = np.array(checked, int), np.flatnonzero(~known.labeled), draw.rows
    stamp = Stamp(int((~known.labeled & ~known.is_unread).sum()), len(checked), *map(numbering.checksum, parts))
    numbers = numbering.rows.argsort()[draw.rows] + 1
    rows = zip(numbers.tolist(), 1 / draw.chance[draw.rows], cells, strict=True)
    return [str(StampedRow(stamp, order, *row)) for order, row in enumerate(rows, 1)]


def stamped_rows(sheet: Sheet) -> list[StampedRow | None]:
    file = sheet.cells
    if not file.has(DRAW):
        return list(map(StampedRow.read, sheet.keys))
    if lacking := [name for name in COLUMNS if not file.has(name)]:
        raise InputError(f"{file} lacks {listing(lacking)}; put back the columns that 'pulab audit' wrote")
    orders, numbers, stands_for = (_whole_numbers(file, name) for name in (ORDER, ROW, STANDS_FOR))
    return list(map(StampedRow, _stamps(file), orders, numbers, stands_for))


def row_checksums(pool: RawTable, ignored: Sequence[str], rows: np.ndarray, truth: np.ndarray) -> list[int]:
    """Sum up the cells of these rows, without the `ignored` columns and those that the fit leaves out as answers."""
    names = [name for name in matching.flat_names(pool) if name not in map(pool.find, filter(pool.has, ignored))]
    names = [name for name in names if not leaks.holds_answers(matching.codes_of(pool[name]), truth[: len(pool)])]
    keys = matching.row_keys(pool.select(names).cells.take(rows))
    return [zlib.crc32(repr(sorted(filter(None, cells))).encode()) % 2**24 for cells in keys]


def _stamps(file: RawTable) -> Iterator[Stamp]:
    for line, cell in enumerate(file[DRAW].to_pylist()):
        text = spelled(cell).lower()
        if not re.fullmatch(r"d[\da-f]+(-[\da-f]+){4}", text):
            raise _altered(file, DRAW, line)
        yield Stamp(*(int(part, 16) for part in text[1:].split("-")))


def _whole_numbers(file: RawTable, name: str) -> list[int]:
    """Read a column of whole numbers. A spreadsheet may have put marks between the thousands."""
    texts = [re.sub(r"[ .,'](?=\d{3}\b)|[.,]0{1,2}$", "", spelled(cell)) for cell in file[name].to_pylist()]
    for line, text in enumerate(texts):
        if not (text.isdecimal() and 0 < int(text) < 2**62):
            raise _altered(file, name, line)
    return list(map(int, texts))


def _altered(file: RawTable, name: str, line: int) -> InputError:
    return file.fault(name, line, "it is not as 'pulab audit' wrote it. Put it back, or remove a row that was added")
