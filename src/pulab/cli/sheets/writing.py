"""Write rows for someone to answer. They go without their scores, which would sway the answers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from pulab.cli.sheets import scored_files
from pulab.cli.sheets.guard import AnswerGuard
from pulab.cli.sheets.reading import KEY, TRUTH
from pulab.cli.sheets.stamps import COLUMNS, ORDER, ROW
from pulab.errors import InputError
from pulab.tables.pu_file import PUTable


def check_names(table: PUTable, prefix: str) -> None:
    scored_files.check_names(table.pool, prefix, [TRUTH])
    for name in filter(table.pool.has, [KEY, *COLUMNS]):
        raise InputError(f"{table.pool} has a column of an audit's sheet, {name!r}; name the data itself")


def keys_of(sheet: str, rows: np.ndarray) -> list[str]:
    """Return the keys of a history's sheet."""
    return [f"{sheet}-{position}" for position in range(1, len(rows) + 1)]


def write_audit(table: PUTable, rows: np.ndarray, keys: list[str], prefix: str, out: AnswerGuard) -> None:
    """Write an audit's sheet.

    The order and the row's number are for people: the first restores a sheet that was sorted.
    """
    write_sheet(table, rows, {ORDER: np.arange(len(rows)) + 1, ROW: rows + 1, KEY: keys}, prefix, out)


def write_sheet(table: PUTable, rows: np.ndarray, added: Mapping[str, Any], prefix: str, out: AnswerGuard) -> None:
    sheet = scored_files.cells_of(table).take(rows).add_column(0, prefix + TRUTH, pa.nulls(len(rows), pa.string()))
    for name, values in added.items():
        sheet = sheet.append_column(name, pa.array(values))
    scored_files.write([sheet], out, table.pool.dialect._replace(needs_bom=True))
