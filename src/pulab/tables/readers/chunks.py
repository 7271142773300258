"""Any file or folder as one table, whole or a chunk at a time, for rows that have no class."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pulab.tables import readers
from pulab.tables.readers import RawTable, Reading, delimited, folders, json_lines, parquet

ROWS_PER_CHUNK = 5000


def read_whole(path: Path, names: Sequence[str], options: Reading) -> RawTable:
    """Read a file as one table. `names` are columns that it may have. They show which row is the header."""
    if path.is_dir() and folders.has_loose_images(path):
        return folders.read_images(path, needs_classes=False)
    return RawTable.stack(list(readers.read(path, names, options).values()))


def read_chunks(path: Path, names: Sequence[str], options: Reading) -> Iterator[RawTable]:
    """Read a file in chunks of rows. Delimited text, Parquet and JSON Lines are never in memory whole."""
    with readers.naming_the_file(path):
        kind = "folder" if path.is_dir() else readers.kind_of(path)
        if kind == "delimited":
            yield from delimited.stream(path, names, options)
        elif kind == "parquet":
            yield from parquet.stream(path, ROWS_PER_CHUNK)
        elif kind == "json":
            yield from json_lines.stream(path, options)
        else:
            table = read_whole(path, names, options)
            yield from (table.slice(start, ROWS_PER_CHUNK) for start in range(0, len(table), ROWS_PER_CHUNK))
