"""CSV and its relatives. Every cell is read as text, so that no guess is made here."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pulab.errors import InputError
from pulab.tables.readers import grid
from pulab.tables.readers.decoding import assumptions, encoding_of, read_lines, read_utf8
from pulab.tables.readers.options import Reading
from pulab.tables.readers.raw import Dialect, RawTable

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
CELLS_PER_CHUNK = 500_000
TOO_FEW = "add a delimiter for each empty cell, or remove the row if it is a note"
TOO_MANY = "put quotes around a cell that holds the delimiter, or give every column a name"
Columns = list[pa.ChunkedArray]


class Header(NamedTuple):
    delimiter: str
    skip: int  # the rows down to and with it
    names: list[str]


def read(path: Path, label: Sequence[str], options: Reading) -> RawTable:
    content, encoding = read_utf8(path, options.encoding)
    if not content.strip():
        raise InputError(f"{path} is empty")
    header = _find_header(partial(_lines, content), label, options)
    columns = _parse(content, header.delimiter, header.skip, len(header.names), path)
    del content
    place = f"header in row {header.skip}" if header.skip else "no header"
    note = f"{encoding} text with {DELIMITERS[header.delimiter]}, {place}"
    table = grid.to_table(header.names, _trimmed(columns), header.skip + 1, path, note, is_named=options.header)
    return replace(table, **_form(path, header, options))


def stream(path: Path, label: Sequence[str], options: Reading) -> Iterator[RawTable]:
    """The rows that `read` gives, a chunk at a time."""

    def chunks(quotes: bool) -> Iterator[Columns]:
        rows = _rows(read_lines(path, options.encoding), header.delimiter, strict=True, quotes=quotes)
        return _chunks(rows, header.skip, len(header.names), path)

    if not any(line.strip() for line in read_lines(path, options.encoding)):
        raise InputError(f"{path} is empty")
    header = _find_header(partial(read_lines, path, options.encoding), label, options)
    form = _form(path, header, options)
    first_row = header.skip + 1
    for columns in chunks(_has_quotes(chunks, header.delimiter)):
        # A column with no name may be empty in one chunk only, so all chunks keep it.
        cells = _trimmed(columns)
        table = grid.to_table(header.names, cells, first_row, path, "", is_named=options.header, keeps_all=True)
        yield replace(table, **form)
        first_row += len(columns[0])


def _form(path: Path, header: Header, options: Reading) -> dict[str, Any]:
    dialect = Dialect(header.delimiter == ";", needs_bom=encoding_of(path, options.encoding) != "utf-8")
    return {"dialect": dialect, "warnings": assumptions(path, options.encoding)}


def _trimmed(columns: Columns) -> Columns:
    """In place, to spare the memory."""
    for i, column in enumerate(columns):
        trimmed = pc.utf8_trim_whitespace(column)
        columns[i] = pc.if_else(pc.equal(trimmed, ""), None, trimmed)
    return columns


def _lines(content: bytes) -> Iterable[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8")  # makes every line end "\n"


def _rows(lines: Iterable[str], delimiter: str, *, strict: bool = False, quotes: bool = True) -> Iterator[list[str]]:
    csv.field_size_limit(2**31 - 1)
    return csv.reader(
        lines, delimiter=delimiter, skipinitialspace=True, strict=strict, quotechar='"' if quotes else None
    )


def _find_header(lines: Callable[[], Iterable[str]], label: Sequence[str], options: Reading) -> Header:
    """The delimiter under which a header names the label, or else the one that gives the widest header."""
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
    """R's write.table starts each row with its name in quotes, and gives that column no header."""
    header, *body = rows
    is_quoted = all(line.startswith('"') for line in islice(lines, 2))
    is_longer = all(len(row) == len(header) + 1 for row in body if row) and any(row[-1] for row in body if row)
    return is_quoted and is_longer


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
                    advice = TOO_FEW if len(row) < width else TOO_MANY
                    raise InputError(f"{path}, row {number}: {len(row)} cells, but the header has {width}; {advice}")
                yield row if len(row) == width else (row + [""] * width)[:width]
        except csv.Error:
            raise InputError(
                f'{path}, row {number + 1}: a quote is not closed where its cell ends; write a quote in a cell as ""'
            ) from None

    source = checked()
    while chunk := list(islice(source, 1 + CELLS_PER_CHUNK // width)):
        yield [pa.chunked_array([cells], pa.string()) for cells in zip(*chunk, strict=True)]
