"""CSV and its relatives. Every cell is read as text, so that no guess is made here."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pulab.errors import InputError
from pulab.tables.readers import grid
from pulab.tables.readers.decoding import check_size, read_lines, starts_with_bom
from pulab.tables.readers.options import Reading
from pulab.tables.readers.raw import Dialect, RawTable

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
CELLS_PER_CHUNK = 100_000
TOO_FEW = "add a delimiter for each empty cell, or remove the row if it is a note"
TOO_MANY = "put quotes around a cell that holds the delimiter, or give every column a name"
Columns = list[pa.Array]


class Header(NamedTuple):
    delimiter: str
    skip: int  # the rows down to and with it
    names: list[str]


def read(path: Path, label: Sequence[str], options: Reading) -> RawTable:
    check_size(path)
    header = _find_header(path, label, options)
    chunks = list(_chunks(path, header, options))
    columns = [pa.chunked_array([chunk[i] for chunk in chunks], pa.string()) for i in range(len(header.names))]
    place = f"header in row {header.skip}" if header.skip else "no header"
    note = f"{options.encoding or 'utf-8'} text with {DELIMITERS[header.delimiter]}, {place}"
    table = grid.to_table(header.names, columns, header.skip + 1, path, note, is_named=options.header)
    return replace(table, dialect=_dialect(path, header, options))


def stream(path: Path, label: Sequence[str], options: Reading) -> Iterator[RawTable]:
    """The rows that `read` gives, a chunk at a time."""
    header = _find_header(path, label, options)
    dialect = _dialect(path, header, options)
    first_row = header.skip + 1
    for columns in _chunks(path, header, options):
        # A column with no name may be empty in one chunk only, so all chunks keep it.
        table = grid.to_table(header.names, columns, first_row, path, "", is_named=options.header, keeps_all=True)
        yield replace(table, dialect=dialect)
        first_row += len(columns[0])


def _dialect(path: Path, header: Header, options: Reading) -> Dialect:
    is_utf8 = codecs.lookup(options.encoding or "utf-8").name == "utf-8"
    return Dialect(has_semicolons=header.delimiter == ";", needs_bom=starts_with_bom(path) or not is_utf8)


def _rows(lines: Iterable[str], delimiter: str, *, strict: bool = False, quotes: bool = True) -> Iterator[list[str]]:
    csv.field_size_limit(2**31 - 1)
    return csv.reader(
        lines, delimiter=delimiter, skipinitialspace=True, strict=strict, quotechar='"' if quotes else None
    )


def _find_header(path: Path, label: Sequence[str], options: Reading) -> Header:
    """The delimiter under which a header names the label, or else the one that gives the widest header."""
    lines = partial(read_lines, path, options.encoding)
    if not any(line.strip() for line in lines()):
        raise InputError(f"{path} is empty")
    found = []
    for delimiter in DELIMITERS:
        rows = list(islice(_rows(lines(), delimiter), grid.HEADER_SEARCH_ROWS))
        position, names_label = grid.find_header(rows, label if options.header else ())
        header = Header(delimiter, position + 1, rows[position])
        if not options.header:
            header = Header(delimiter, 0, grid.numbered(len(header.names)))
        elif position == 0 and _has_row_names(lines(), rows):
            header = header._replace(names=["", *header.names])
        found.append(((names_label, len(header.names)), header))
    return max(found, key=lambda pair: pair[0])[1]


def _has_row_names(lines: Iterable[str], rows: list[list[str]]) -> bool:
    """Check whether the rows start with R's row names.

    R's write.table starts each row with its name in quotes, and gives that column no header.
    """
    header, *body = rows
    is_quoted = all(line.startswith('"') for line in islice(lines, 2))
    is_longer = all(len(row) == len(header) + 1 for row in body if row) and any(row[-1] for row in body if row)
    return is_quoted and is_longer


def _chunks(path: Path, header: Header, options: Reading) -> Iterator[Columns]:
    """The cells below the header, without the spaces around them. An empty one is null."""
    width = len(header.names)
    rows = _checked_rows(path, header, options, quotes=_has_quotes(path, header, options))
    while cells := list(chain.from_iterable(islice(rows, 1 + CELLS_PER_CHUNK // width))):
        trimmed = pc.utf8_trim_whitespace(pa.array(cells, pa.large_string()))
        filled = pc.if_else(pc.equal(trimmed, ""), None, trimmed)
        yield [filled.take(np.arange(column, len(cells), width)).cast(pa.string()) for column in range(width)]


def _has_quotes(path: Path, header: Header, options: Reading) -> bool:
    """Decide whether quotes enclose cells, by which reading finds more rows. In many TSV files they do not."""

    def rows(quotes: bool) -> int:
        try:
            return sum(bool(row[0]) for row in _checked_rows(path, header, options, quotes))
        except InputError:
            return -1

    if header.delimiter != "\t" or not any('"' in line for line in read_lines(path, options.encoding)):
        return True
    return rows(quotes=True) >= rows(quotes=False)


def _checked_rows(path: Path, header: Header, options: Reading, quotes: bool) -> Iterator[list[str]]:
    """Yield the rows, and check that each has the header's width."""
    width = len(header.names)
    rows = _rows(read_lines(path, options.encoding), header.delimiter, strict=True, quotes=quotes)
    number = 0
    try:
        for number, row in enumerate(rows, 1):
            if number <= header.skip:
                continue
            if len(row) != width and "".join(row[width:] or row).strip():
                advice = TOO_FEW if len(row) < width else TOO_MANY
                raise InputError(f"{path}, row {number}: {len(row)} cells, but the header has {width}; {advice}")
            yield row if len(row) == width else (row + [""] * width)[:width]
    except csv.Error:
        raise InputError(
            f'{path}, row {number + 1}: a quote is not closed where its cell ends; write a quote in a cell as ""'
        ) from None
