"""Workbooks. A formula gives its saved result and is never run."""

import zipfile
from collections.abc import Sequence
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from pulab._support.limits import check_memory
from pulab.errors import InputError, Key, first_line, listing, suggest
from pulab.tables.readers import grid
from pulab.tables.readers.options import Reading
from pulab.tables.readers.raw import RawTable, as_text, fold, to_column


def read(path: Path, label: Sequence[str], options: Reading) -> RawTable:
    try:
        sheets = _read_sheets(path, options.sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a readable workbook ({first_line(error)}); save it again as .xlsx") from None
    if not sheets:
        raise InputError(f"{path} is empty")
    headers = {name: grid.find_header(_texts(rows[: grid.HEADER_SEARCH_ROWS]), label) for name, rows in sheets.items()}
    with_label = [name for name, (_, names_label) in headers.items() if names_label]
    if len(with_label) > 1:
        raise InputError(
            f"{path} has a table on each of the sheets {listing(with_label)}; choose one with ", Key("sheet")
        )

    name = with_label[0] if with_label else max(sheets, key=lambda name: len(sheets[name]))
    position = headers[name][0]
    header, *rows = sheets[name][position:]
    columns = [to_column([_value(row[i]) for row in rows]) for i in range(len(header))]
    file = f"{path} (sheet {name!r})"
    return grid.to_table(_texts([header])[0], columns, position + 2, file, f"header in row {position + 1}")


def _read_sheets(path: Path, wanted: str | None) -> dict[str, list[list[Any]]]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_memory(sum(member.file_size for member in archive.infolist()), path)
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    names = [name for name in book.sheet_names if wanted is None or fold(name) == fold(wanted)]
    if not names:
        raise InputError(
            f"{path} has no sheet {wanted!r}; {suggest(wanted, book.sheet_names)}", key="sheet", value=wanted
        )
    sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    return {name: rows for name, rows in sheets.items() if rows}


def _texts(rows: Sequence[Sequence[Any]]) -> list[list[str]]:
    return [list(map(as_text, row)) for row in rows]


def _value(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.strip() or None
    return datetime.combine(cell, time()) if type(cell) is date else cell
