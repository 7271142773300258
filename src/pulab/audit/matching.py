"""Find a table's rows again in a file that has been through a spreadsheet program.

That may have rounded numbers, dropped leading zeros, and rewritten dates. So a cell counts only if its value still
occurs somewhere in the table's column.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pulab.audit.ids import ABSENT, are_rounded, as_ids, find_ids, rounded
from pulab.errors import InputError, listing
from pulab.tables.checks import ids
from pulab.tables.columns import tabular
from pulab.tables.columns.classes import class_key
from pulab.tables.columns.names import names_an_id
from pulab.tables.readers import RawTable, Reading
from pulab.tables.readers.raw import spelled

MOST_COLUMNS = 30
DIGITS = 7  # of a fraction. A spreadsheet saves about ten.
CHANGED = -1


class _Cells(NamedTuple):
    """A number for each cell of the columns that both have, the same for equal ones."""

    names: list[str]
    of_table: np.ndarray
    of_file: np.ndarray  # or CHANGED


def find_rows(table: RawTable, file: RawTable, wanted: np.ndarray, ignored: Sequence[str]) -> np.ndarray:
    """Return the table's row for each of the file's `wanted` ones. Duplicate rows are taken in turn."""
    cells = _shared_cells(table, file, ignored)
    for name, kind in _kinds_of_id(table, cells.names).items():
        known, given = as_ids(table[name].to_pylist()), as_ids(file[name].to_pylist())[wanted]
        if are_rounded(given, known):  # the other cells must tell
            continue
        distinct, first = np.unique(known, return_index=True)
        places = find_ids(given, distinct)
        is_absent = (places == ABSENT) & (cells.of_file[wanted, cells.names.index(name)] == CHANGED)
        if is_absent.any():
            problem = f"{table} has no id {given[is_absent.argmax()]!r}; correct it, or remove the row"
            raise file.fault(name, wanted[is_absent.argmax()], problem)
        if (
            kind == "id"
            and (places != ABSENT).all()
            and not pd.Series(known)[np.isin(known, distinct[places])].duplicated().any()
        ):
            return first[places]  # the other cells may have changed since
    sizes = [np.bincount(column) for column in cells.of_table.T]
    orders = [np.argsort(column, kind="stable") for column in cells.of_table.T]
    ends = [size.cumsum() for size in sizes]
    is_rewritten = (cells.of_file[wanted] == CHANGED).mean(axis=0) > 0.5
    taken: set[int] = set()
    found = []
    for row in wanted:
        codes = cells.of_file[row]
        is_kept = codes != CHANGED
        counts = np.array([size[code] if code != CHANGED else np.inf for size, code in zip(sizes, codes, strict=True)])
        rarest = int(counts.argmin())
        is_lost = ~is_kept & ~(is_rewritten if is_kept.mean() >= 0.5 else False)
        alike = np.empty(0, int)
        if counts[rarest] == 1 or not is_lost.any():
            end = ends[rarest][codes[rarest]]
            alike = orders[rarest][end - int(counts[rarest]) : end]
            alike = alike[(cells.of_table[alike] == codes)[:, is_kept].all(axis=1)]
        if not len(alike):
            name = cells.names[int(is_lost.argmax()) if is_lost.any() else rarest]
            raise file.fault(
                name, row, f"{table} has no such row; correct it, or keep only a column of ids and the truth"
            )
        if not _are_copies(table, alike):
            raise file.fault(cells.names[rarest], row, f"{len(alike)} rows of {table} fit it; add a column of ids")
        found.append(next((place for place in alike.tolist() if place not in taken), int(alike[0])))
        taken.add(found[-1])
    return np.array(found, int)


def check_rows(table: RawTable, file: RawTable, wanted: np.ndarray, rows: np.ndarray, ignored: Sequence[str]) -> None:
    """Check that the file's `wanted` rows are these `rows` of the table. A person may have corrected a few cells."""
    if not _compared_names(table, file, ignored):
        return
    cells = _shared_cells(table, file, ignored)
    codes = cells.of_file[wanted]
    is_equal = codes == cells.of_table[rows]
    is_other = ~is_equal & (codes != CHANGED)
    is_faulty = is_other.sum(axis=1) > is_equal.sum(axis=1)
    if is_other.mean(axis=0).max() > 0.25:
        is_faulty |= is_other[:, is_other.mean(axis=0).argmax()]
    if is_faulty.any():
        row = int(is_faulty.argmax())
        problem = f"it is not the row that was drawn from {table}. Use the data and the order of rows of that time"
        raise file.fault(cells.names[int(is_other[row].argmax())], wanted[row], problem)


def flat_names(table: RawTable) -> list[str]:
    return [field.name for field in table.cells.schema if not pa.types.is_nested(field.type)]


def row_keys(cells: pa.Table) -> list[tuple[str, ...]]:
    """Return each row's cells in a form that survives a spreadsheet program."""
    columns = [_keys(column) for column in cells.columns if not pa.types.is_nested(column.type)]
    return list(zip(*columns, strict=True)) if columns else [()] * len(cells)


def codes_of(column: pa.ChunkedArray) -> np.ndarray:
    """Return a number for each cell, the same for equal ones."""
    return pd.factorize(column.to_pandas(), use_na_sentinel=False)[0].astype(float)


def id_column(table: RawTable, ignored: Sequence[str]) -> str | None:
    """Return the first column that is evidently an id, with another value in each row."""
    kinds = _kinds_of_id(table, _compared_names(table, table, ignored))
    return next((name for name in kinds if len(set(as_ids(table[name].to_pylist())) - {""}) == len(table)), None)


def _kinds_of_id(table: RawTable, names: list[str]) -> dict[str, str]:
    """Return "id" or "repeated id" by name, for those of the columns that are one."""
    kinds = {}
    for name in names:
        with suppress(InputError):  # a column that the fit ignores may be unreadable
            (column,) = tabular.read_columns(table, [name], Reading())
            kinds[name] = ids.kind_of(column) if ids.is_discrete(column) else ""
    return {name: kind for name, kind in kinds.items() if kind.endswith("id")}


def _compared_names(table: RawTable, file: RawTable, ignored: Sequence[str]) -> list[str]:
    left_out = {table.find(name) for name in ignored if table.has(name)}
    names = [name for name in flat_names(table) if name not in left_out and file.has(name)]
    return sorted(names, key=names_an_id, reverse=True)[:MOST_COLUMNS]


def _shared_cells(table: RawTable, file: RawTable, ignored: Sequence[str]) -> _Cells:
    names = _compared_names(table, file, ignored)
    if not names:
        raise InputError(
            f"{file} has none of the columns {listing(table.names)}, so its rows cannot be found; add some"
        )
    of_table, of_file = [], []
    for name in names:
        codes, known = pd.factorize(_keys(table[name]))
        of_table.append(codes)
        of_file.append(pd.Index(known).get_indexer(_keys(file[name])))
    return _Cells(names, np.column_stack(of_table), np.column_stack(of_file))


def _keys(column: pa.ChunkedArray) -> np.ndarray:
    codes, distinct = pd.factorize(column.to_pandas(integer_object_nulls=True), use_na_sentinel=False)
    return np.array([_key(spelled(None if pd.isna(value) else value)) for value in distinct], object)[codes]


def _key(text: str) -> str:
    key = rounded(class_key(text.removeprefix("'").removesuffix(" 00:00:00")))
    if key in tabular.MISSING:
        return ""
    try:
        return key if key.lstrip("-").isdecimal() else f"{float(key.replace(',', '.')):.{DIGITS}g}"
    except ValueError:
        return key


def _are_copies(table: RawTable, rows: np.ndarray) -> bool:
    return len(rows) == 1 or len(set(map(str, table.cells.take(rows).to_pylist()))) == 1
