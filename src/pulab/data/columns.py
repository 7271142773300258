"""Check a source's columns, and bring them into one form for each kind of data."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from pulab.data.entry import Entry, class_name
from pulab.data.splits import DROPPED
from pulab.errors import InputError, listing, suggest


def read_inputs(table: pa.Table, entry: Entry, split: str) -> pa.Table:
    """Tabular columns as float64, a text as a string, an image as its file's bytes."""
    others = [name for name in table.column_names if name != entry.label]
    names = entry.features or (others if entry.kind == "tabular" or len(others) == 1 else [entry.kind])
    if not names:
        raise InputError(f"the {split} split has no column but the label")
    convert = {"tabular": _numbers, "text": _texts, "image": _images}[entry.kind]
    return pa.table({name: convert(_column(table, name, split), _where(name, split)) for name in names})


def read_classes(table: pa.Table, entry: Entry, split: str) -> list[str]:
    column, where = _column(table, entry.label, split), _where(entry.label, split)
    found = [class_name(value) for value in column.to_pylist()]
    if "" in found:
        raise InputError(f"{where} is blank in row {found.index('') + 1}; fill it in or remove the row")
    known = {*entry.classes, *map(str, range(len(entry.classes)))}
    if entry.classes and (unknown := set(found) - known):
        raise InputError(f"{where} holds {listing(sorted(unknown))}, which 'classes' does not list")
    return found


def as_binary(found: Sequence[str], entry: Entry) -> np.ndarray:
    """1 for a positive row, 0 for a negative one, and `DROPPED`."""

    def number(name: str) -> str:
        return str(entry.classes.index(name)) if name in entry.classes else name

    classes = np.array([number(name) for name in found])
    for key in ("positive", "drop"):
        for name in getattr(entry, key):
            if number(name) not in classes:
                raise InputError(
                    f"{key}: column {entry.label!r} has no class {name!r}; it holds {listing(sorted(set(found)))}"
                )
    y = np.isin(classes, [number(name) for name in entry.positive]).astype(np.int8)
    y[np.isin(classes, [number(name) for name in entry.drop])] = DROPPED
    return y


def _where(name: str, split: str) -> str:
    return f"column {name!r} of the {split} split"


def _column(table: pa.Table, name: str, split: str) -> pa.ChunkedArray:
    if name not in table.column_names:
        raise InputError(f"the {split} split has no column {name!r}; {suggest(name, table.column_names)}")
    column = table[name]
    if types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    _refuse(pc.is_null(column, nan_is_null=True), f"{_where(name, split)} has no value")
    return column


def _refuse(is_bad: pa.ChunkedArray, fault: str) -> None:
    if (row := pc.index(is_bad, True).as_py()) >= 0:
        raise InputError(f"{fault} in row {row + 1}; mend or remove the row")


def _is_any(column: pa.ChunkedArray, *tests: Callable[[pa.DataType], bool]) -> bool:
    return any(test(column.type) for test in tests)


def _numbers(column: pa.ChunkedArray, where: str) -> pa.ChunkedArray:
    if not _is_any(column, types.is_integer, types.is_floating, types.is_boolean, types.is_decimal):
        raise InputError(f"{where} holds {column.type}, not numbers; list the columns to use under 'features'")
    numbers = column.cast(pa.float64(), safe=False)
    _refuse(pc.is_inf(numbers), f"{where} is infinite")
    return numbers


def _texts(column: pa.ChunkedArray, where: str) -> pa.ChunkedArray:
    if not _is_any(column, types.is_string, types.is_large_string, types.is_string_view):
        raise InputError(f"{where} holds {column.type}, not text; name the text column under 'features'")
    return column.cast(pa.large_string())


def _images(column: pa.ChunkedArray, where: str) -> pa.Array:
    if not _is_any(column, types.is_struct, types.is_binary, types.is_large_binary):
        raise InputError(f"{where} holds {column.type}, not images; name the image column under 'features'")
    files = (_image_file(value.as_py(), f"row {row} of {where}") for row, value in enumerate(column, 1))
    return pa.array(files, pa.large_binary())


def _image_file(value: Any, where: str) -> bytes:
    from PIL import Image

    image = value if isinstance(value, dict) else {"bytes": value}
    try:
        content = image.get("bytes") or Path(image.get("path") or "").read_bytes()
        Image.open(io.BytesIO(content)).load()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise InputError(f"{image.get('path') or where} is not a readable image; replace or remove it") from None
    return content
