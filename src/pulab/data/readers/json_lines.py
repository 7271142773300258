"""JSON Lines: an object on each line. A file that is one list of objects is read too."""

import io
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pulab.data.readers.decoding import read_utf8
from pulab.data.readers.options import Reading
from pulab.data.readers.raw import RawTable, join, to_column
from pulab.errors import InputError
from pulab.limits import check_memory

ROWS_PER_CHUNK = 5000


def read(path: Path, options: Reading) -> RawTable:
    content, encoding = read_utf8(path, options.encoding)
    records = _records(content, path)
    parts: dict[str, list[pa.Array]] = {}
    numbers: list[int] = []
    while chunk := dict(islice(records, ROWS_PER_CHUNK)):
        names = {**parts, **{name: None for record in chunk.values() for name in record}}
        check_memory(8 * len(names) * (len(numbers) + len(chunk)), path)
        for name in names:
            try:
                column = to_column([record.get(name) for record in chunk.values()])
            except UnicodeEncodeError:
                raise InputError(f"{path}, column {name!r}: an escape is half a character; mend it") from None
            parts.setdefault(name, [pa.nulls(len(numbers))]).append(column)
        numbers += chunk
    cells = pa.table({name: join(columns, f"{path}, column {name!r},") for name, columns in parts.items()})
    return RawTable.of(cells, path, f"{encoding} JSON", numbers=np.array(numbers))


def _records(content: bytes, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    def parse(text: str, line: int) -> Any:
        def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            if len(record := dict(pairs)) < len(pairs):
                raise InputError(f"{path}, row {line}: an object has the same key twice; keep one")
            return record

        try:
            return json.loads(text, object_pairs_hook=once_each)
        except json.JSONDecodeError as error:
            where = f"{path}, row {line + error.lineno - 1}"
            raise InputError(f"{where}: not JSON ({error.msg}); write one whole object on each line") from None
        except RecursionError:
            raise InputError(f"{path}, row {line}: nested too deeply; write one flat object on each line") from None

    values: Iterator[tuple[int, Any]]
    if content[:1000].lstrip().startswith(b"[") and content[-1000:].rstrip().endswith(b"]"):
        values = enumerate(parse(content.decode(), 1), 1)
    else:
        lines = enumerate(io.TextIOWrapper(io.BytesIO(content), "utf-8"), 1)
        values = ((number, parse(line.strip().lstrip("\ufeff"), number)) for number, line in lines if line.strip())
    for number, value in values:
        if not isinstance(value, dict):
            raise InputError(f'{path}, row {number}: not an object; write each row as {{"column": value, …}}')
        yield number, value
