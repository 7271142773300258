"""JSON Lines: an object on each line. A file that is one list of objects is read too."""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pulab._support.limits import check_memory
from pulab.errors import InputError
from pulab.tables.readers.decoding import assumptions, read_lines, read_utf8
from pulab.tables.readers.options import Reading
from pulab.tables.readers.raw import RawTable, join, to_column

ROWS_PER_CHUNK = 5000


def read(path: Path, options: Reading) -> RawTable:
    content, encoding = read_utf8(path, options.encoding)
    parts: dict[str, list[pa.Array]] = {}
    numbers: list[int] = []
    for rows, columns in _chunks(io.TextIOWrapper(io.BytesIO(content), "utf-8"), path):
        check_memory(8 * len(columns) * (len(numbers) + len(rows)), path)
        for name, column in columns.items():
            parts.setdefault(name, [pa.nulls(len(numbers))]).append(column)
        numbers += rows
    cells = pa.table({name: join(columns, f"{path}, column {name!r},") for name, columns in parts.items()})
    table = RawTable.of(cells, path, f"{encoding} JSON", numbers=np.array(numbers))
    return replace(table, warnings=assumptions(path, options.encoding))


def stream(path: Path, options: Reading) -> Iterator[RawTable]:
    """A first pass finds the columns and their types, which any row can add to."""
    empty: dict[str, pa.ChunkedArray] = {}
    warnings = assumptions(path, options.encoding)

    def in_common_type(name: str, column: pa.Array) -> pa.ChunkedArray:
        return join([empty.get(name, pa.nulls(0)), column], f"{path}, column {name!r},")

    for _, columns in _chunks(read_lines(path, options.encoding), path):
        empty |= {name: pa.chunked_array([], in_common_type(name, column).type) for name, column in columns.items()}
    for rows, columns in _chunks(read_lines(path, options.encoding), path):
        cells = pa.table({name: in_common_type(name, columns.get(name, pa.nulls(len(rows)))) for name in empty})
        yield replace(RawTable.of(cells, path, numbers=np.array(rows)), warnings=warnings)


def _chunks(lines: Iterable[str], path: Path) -> Iterator[tuple[list[int], dict[str, pa.Array]]]:
    """Rows' numbers, and their cells in every column that has occurred so far."""
    records = _records(iter(lines), path)
    columns = dict[str, pa.Array]()
    while chunk := dict(islice(records, ROWS_PER_CHUNK)):
        columns = {**columns, **{name: None for record in chunk.values() for name in record}}
        check_memory(8 * len(columns) * len(chunk), path)
        for name in columns:
            try:
                columns[name] = to_column([record.get(name) for record in chunk.values()])
            except UnicodeEncodeError:
                raise InputError(f"{path}, column {name!r}: an escape is half a character; mend it") from None
        yield list(chunk), columns


def _records(lines: Iterator[str], path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    def parse(text: str, line: int) -> Any:
        def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            record = dict(pairs)
            if len(record) < len(pairs):
                raise InputError(f"{path}, row {line}: an object has the same key twice; keep one")
            return record

        try:
            return json.loads(text, object_pairs_hook=once_each)
        except json.JSONDecodeError as error:
            where = f"{path}, row {line + error.lineno - 1}"
            raise InputError(f"{where}: not JSON ({error.msg}); write one whole object on each line") from None
        except RecursionError:
            raise InputError(f"{path}, row {line}: nested too deeply; write one flat object on each line") from None

    numbered = dropwhile(lambda entry: not entry[1].strip(), enumerate(lines, 1))
    start, first = next(numbered, (1, ""))
    values: Iterable[tuple[int, Any]]
    if first.lstrip().startswith("["):
        values = enumerate(parse(first + "".join(line for _, line in numbered), start), 1)
    else:
        filled = ((number, line.strip()) for number, line in chain([(start, first)], numbered) if line.strip())
        values = ((number, parse(line.lstrip("\ufeff"), number)) for number, line in filled)
    for number, value in values:
        if not isinstance(value, dict):
            raise InputError(f'{path}, row {number}: not an object; write each row as {{"column": value, …}}')
        yield number, value
