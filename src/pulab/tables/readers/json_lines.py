"""JSON Lines: an object on each line. A file that is one list of objects is read too."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pulab._support import limits
from pulab._support.limits import check_memory
from pulab.errors import InputError
from pulab.tables.readers.decoding import check_size, read_lines
from pulab.tables.readers.options import Reading
from pulab.tables.readers.raw import RawTable, join, to_column

ROWS_PER_CHUNK = 5000
AS_RECORDS = "write one whole object on each line, as pandas does with to_json(orient='records', lines=True)"
Chunk = tuple[list[int], dict[str, pa.Array]]  # the rows' numbers, and their cells in each column that has occurred


def read(path: Path, options: Reading) -> RawTable:
    check_size(path)
    chunks: list[Chunk] = []
    for numbers, columns in _chunks(path, options):
        check_memory(8 * len(columns) * (ROWS_PER_CHUNK * len(chunks) + len(numbers)), path)
        chunks.append((numbers, columns))
    cells = pa.concat_tables([table.cells for table in _tables(path, lambda: chunks)] or [pa.table({})])
    numbers = [number for chunk, _ in chunks for number in chunk]
    return RawTable.of(cells, path, f"{options.encoding or 'utf-8'} JSON", numbers=np.array(numbers))


def stream(path: Path, options: Reading) -> Iterator[RawTable]:
    """The rows that `read` gives, a chunk at a time."""
    return _tables(path, lambda: _chunks(path, options))


def _tables(path: Path, chunks: Callable[[], Iterable[Chunk]]) -> Iterator[RawTable]:
    """A first pass finds the columns and their types, which any row can add to."""
    empty: dict[str, pa.ChunkedArray] = {}

    def in_common_type(name: str, column: pa.Array) -> pa.ChunkedArray:
        return join([empty.get(name, pa.nulls(0)), column], f"{path}, column {name!r},")

    for _, columns in chunks():
        empty |= {name: pa.chunked_array([], in_common_type(name, column).type) for name, column in columns.items()}
    for numbers, columns in chunks():
        cells = pa.table({name: in_common_type(name, columns.get(name, pa.nulls(len(numbers)))) for name in empty})
        yield RawTable.of(cells, path, numbers=np.array(numbers))


def _chunks(path: Path, options: Reading) -> Iterator[Chunk]:
    records = _records(read_lines(path, options.encoding), path)
    columns = dict[str, pa.Array]()
    while chunk := dict(islice(records, ROWS_PER_CHUNK)):
        columns = {**columns, **{name: None for record in chunk.values() for name in record}}
        check_memory(8 * len(columns) * len(chunk), path)
        if len(columns) > limits.JSON_KEYS + 2 * max(map(len, chunk.values())):
            raise InputError(
                f"{path}: its first rows have {len(columns)} keys, and each only a few; give all the same keys"
            )
        for name in columns:
            try:
                columns[name] = to_column([record.get(name) for record in chunk.values()])
            except UnicodeEncodeError:
                raise InputError(f"{path}, column {name!r}: an escape is half a character; correct it") from None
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
            raise InputError(f"{where}: not JSON ({error.msg}); {AS_RECORDS}") from None
        except InputError:
            raise
        except ValueError:
            raise InputError(f"{path}, row {line}: a number has thousands of digits; correct it") from None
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
        head = list(islice(values, 2))
        if len(head) == 1 and _is_whole_table(head[0][1]):
            raise InputError(f"{path} holds the whole table in one object; {AS_RECORDS}")
        values = chain(head, values)
    for number, value in values:
        if not isinstance(value, dict):
            raise InputError(f'{path}, row {number}: not an object; write each row as {{"column": value, …}}')
        yield number, value


def _is_whole_table(value: Any) -> bool:
    """Whether it has an object or a list for each column or row, as pandas' other layouts do."""
    return isinstance(value, dict) and len(value) > 1 and all(isinstance(part, dict | list) for part in value.values())
