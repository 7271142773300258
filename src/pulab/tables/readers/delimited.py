"""CSV and its relatives. Every cell is read as text, so that no guess is made here."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pulab.errors import InputError
from pulab.tables.readers import grid
from pulab.tables.readers.decoding import read_lines, read_utf8
from pulab.tables.readers.options import Reading
from pulab.tables.readers.raw import RawTable

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
CELLS_PER_CHUNK = 500_000
Columns = list[pa.ChunkedArray]


def read(path: Path, label: Sequence[str], options: Reading) -> RawTable:
    content, encoding = read_utf8(path, options.encoding)
    if not content.strip():
        raise InputError(f"{path} is empty")
    delimiter, position, header = _find_layout(partial(_lines, content), label)
    columns = _parse(content, delimiter, position + 1, len(header), path)
    del content
    note = f"{encoding} text with {DELIMITERS[delimiter]}, header in row {position + 1}"
    return _to_table(header, columns, position + 2, path, delimiter, note)


def stream(path: Path, label: Sequence[str], options: Reading) -> Iterator[RawTable]:
    """The rows that `read` gives, a chunk at a time."""

    def chunks(quotes: bool) -> Iterator[Columns]:
        rows = _rows(read_lines(path, options.encoding), delimiter, strict=True, quotes=quotes)
        return _chunks(rows, position + 1, len(header), path)

    if not any(line.strip() for line in read_lines(path, options.encoding)):
        raise InputError(f"{path} is empty")
    delimiter, position, header = _find_layout(partial(read_lines, path, options.encoding), label)
    first_row = position + 2
    for columns in chunks(_has_quotes(chunks, delimiter)):
        # A column with no name may be empty in one chunk only, so all chunks keep it.
        yield _to_table(header, columns, first_row, path, delimiter, "", keeps_all=True)
        first_row += len(columns[0])


def _to_table(
    header: list[str], columns: Columns, first_row: int, path: Path, delimiter: str, note: str, keeps_all: bool = False
) -> RawTable:
    for i, column in enumerate(columns):
        trimmed = pc.utf8_trim_whitespace(column)
        columns[i] = pc.if_else(pc.equal(trimmed, ""), None, trimmed)
    return replace(grid.to_table(header, columns, first_row, path, note, keeps_all), has_semicolons=delimiter == ";")


def _lines(content: bytes) -> Iterable[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8")  # makes every line end "\n"


def _rows(lines: Iterable[str], delimiter: str, *, strict: bool = False, quotes: bool = True) -> Iterator[list[str]]:
    csv.field_size_limit(2**31 - 1)
    return csv.reader(
        lines, delimiter=delimiter, skipinitialspace=True, strict=strict, quotechar='"' if quotes else None
    )


def _find_layout(lines: Callable[[], Iterable[str]], label: Sequence[str]) -> tuple[str, int, list[str]]:
    """The delimiter under which a header names the label, or else the one that gives the widest header."""
    layouts = []
    for delimiter in DELIMITERS:
        rows = list(islice(_rows(lines(), delimiter), grid.HEADER_SEARCH_ROWS))
        position, names_label = grid.find_header(rows, label)
        layouts.append(((names_label, len(rows[position])), (delimiter, position, rows[position])))
    return max(layouts, key=lambda layout: layout[0])[1]


def _parse(content: bytes, delimiter: str, skip: int, width: int, path: Path) -> Columns:
    # Arrow is fast, but lets a stray quote swallow rows. So it gets the files that have none below the header.
    header = list(islice(_lines(content), skip))
    quotes = [line.count('"') for line in header]
    if content.count(b'"') == sum(quotes) and not any(count % 2 for count in quotes):
        try:
            return _parse_unquoted(content, delimiter, skip, width)
        except pa.ArrowInvalid:
            pass  # the careful parser says where

    def chunks(quotes: bool) -> Iterator[Columns]:
        return _chunks(_rows(_lines(content), delimiter, strict=True, quotes=quotes), skip, width, path)

    parts = list(chunks(_has_quotes(chunks, delimiter)))
    return [pa.chunked_array([part[i].chunk(0) for part in parts], pa.string()) for i in range(width)]


def _has_quotes(chunks: Callable[[bool], Iterator[Columns]], delimiter: str) -> bool:
    """In many tab-separated files a quote is a letter like any other. The reading that finds more rows is right."""

    def rows(quotes: bool) -> int:
        try:
            return sum(pc.not_equal(columns[0], "").to_numpy().sum() for columns in chunks(quotes))
        except InputError:
            return -1

    return delimiter != "\t" or rows(True) >= rows(False)


def _parse_unquoted(content: bytes, delimiter: str, skip: int, width: int) -> Columns:
    names = list(map(str, range(width)))
    return pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(skip_rows=skip, column_names=names, block_size=2**25),
        pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=False, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    ).columns


def _chunks(rows: Iterator[list[str]], skip: int, width: int, path: Path) -> Iterator[Columns]:
    def checked() -> Iterator[list[str]]:
        number = 0
        try:
            for number, row in enumerate(rows, 1):
                if number <= skip:
                    continue
                if len(row) != width and "".join(row[width:] or row).strip():
                    raise InputError(
                        f"{path}, row {number}: {len(row)} cells, but the header has {width}; "
                        "put quotes around a cell that holds the delimiter, or remove the row if it is a note"
                    )
                yield row if len(row) == width else (row + [""] * width)[:width]
        except csv.Error:
            raise InputError(
                f'{path}, row {number + 1}: a quote is not closed where its cell ends; write a quote in a cell as ""'
            ) from None

    source = checked()
    while chunk := list(islice(source, 1 + CELLS_PER_CHUNK // width)):
        yield [pa.chunked_array([cells], pa.string()) for cells in zip(*chunk, strict=True)]
