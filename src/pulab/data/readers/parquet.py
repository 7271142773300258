"""Parquet files."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from pulab.data.readers.raw import RawTable
from pulab.errors import InputError, first_line
from pulab.limits import check_memory


def read(path: Path) -> RawTable:
    try:
        with pq.ParquetFile(path) as file:
            check_memory(8 * file.metadata.num_rows * file.metadata.num_columns, path)
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file ({first_line(error)}); save it as one") from None
    # pandas saves a frame's index as a column. In a file sorted by class it would give the label away.
    index = [name for name in (table.schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)]
    return RawTable.of(table.drop_columns(index), path, *(f"the index {name!r} is left out" for name in index))
