"""Read the answers in a file, however a spreadsheet program has saved it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pulab.audit.rounds import UNSURE
from pulab.errors import InputError
from pulab.tables import readers
from pulab.tables.columns.classes import Classes, class_key
from pulab.tables.columns.tabular import MISSING
from pulab.tables.readers import RawTable, Reading, excel
from pulab.tables.readers.chunks import read_whole
from pulab.tables.readers.raw import fold, spelled

TRUTH, KEY = "truth", "audit_key"
ANSWERS = dict.fromkeys(["1", "y", "positive"], 1.0) | dict.fromkeys(["0", "-1", "n", "negative"], 0.0)
ANSWERS |= dict.fromkeys(["unsure", "not sure", "?"], UNSURE)


class Sheet(NamedTuple):
    """One file, or one tab of a workbook."""

    path: Path
    cells: RawTable
    column: str  # of the answers
    answers: np.ndarray  # 1, 0, UNSURE, or NaN for a blank

    @property
    def keys(self) -> list[str]:
        """Return each row's key, or "" if it has none."""
        cells = self.cells[KEY].to_pylist() if self.cells.has(KEY) else [None] * len(self.cells)
        return [spelled(cell).lower() for cell in cells]

    def place(self, line: int) -> str:
        return self.cells.place(self.column, line)


def read_sheets(path: Path, prefix: str, positive: Sequence[str], data: RawTable | None = None) -> list[Sheet]:
    """Read the answers in a file. `positive` has the values that mark a label in the `data`."""
    tabs = [tab for tab in _tabs(path, [prefix + TRUTH, TRUTH, KEY]) if len(tab)]
    if not tabs:
        raise InputError(f"{path} has no rows")
    columns = [_column_of_answers(tab, prefix, data) for tab in tabs]
    sheets = [Sheet(path, tab, name, _answers(tab, name, positive)) for tab, name in zip(tabs, columns, strict=True)]
    if all(np.isnan(sheet.answers).all() for sheet in sheets):
        raise InputError(f"{path} has no answer yet; write 1 or 0 in its column {columns[0]!r}")
    return sheets


def _tabs(path: Path, names: list[str]) -> Iterator[RawTable]:
    """The data's own encoding says nothing of a file that a spreadsheet program has saved."""
    with readers.naming_the_file(path):
        tabs = excel.sheets_with(path, names) if path.is_file() and readers.kind_of(path) == "workbook" else []
    try:
        yield from (read_whole(path, names, reading) for reading in [Reading(sheet=tab) for tab in tabs] or [Reading()])
    except InputError as error:
        if error.key != "encoding":
            raise
        raise InputError(f"{path} is not UTF-8; save it as 'CSV UTF-8', or as a workbook") from None


def _column_of_answers(file: RawTable, prefix: str, data: RawTable | None) -> str:
    """Find the column of the answers.

    A sheet may have been written with another prefix. A column of the data's own never holds the answers.
    """
    first = file.names[:1] if file.has(KEY) and fold(file.names[0]).endswith(TRUTH) else []
    named = [prefix + TRUTH, *first, *([] if data and data.has(TRUTH) else [TRUTH])] if prefix else [*first, TRUTH]
    for name in filter(file.has, named):
        return file.find(name)
    raise InputError(
        f"{file} has no column {prefix + TRUTH!r}; add it, with 1 for a positive row and 0 for a negative one"
    )


def _answers(file: RawTable, name: str, positive: Sequence[str]) -> np.ndarray:
    classes = Classes.read(file, name)
    meanings = _meanings(classes, positive)
    for code, answer in enumerate(classes.names):
        if problem := _problem_of(answer, meanings, positive):
            raise file.fault(name, int((classes.codes == code).argmax()), problem)
    return np.array([meanings[class_key(answer)] for answer in classes.names], float)[classes.codes]


def _meanings(answers: Classes, positive: Sequence[str]) -> dict[str, float]:
    """Return what each answer means. The label's value, such as "bought", counts unless a 1 or yes is beside it."""
    keys = set(map(class_key, answers.names))
    has_plain_positive = any(ANSWERS.get(key) == 1 for key in keys)
    of_label = dict.fromkeys(() if has_plain_positive else map(class_key, positive), 1.0)
    return of_label | dict.fromkeys(MISSING, np.nan) | ANSWERS


def _problem_of(answer: str, meanings: dict[str, float], positive: Sequence[str]) -> str | None:
    key = class_key(answer)
    if key not in meanings:
        return f"{answer!r} is no answer; write 1 or yes, 0 or no, unsure, or leave it blank"
    if meanings[key] == 0 and answer.isalpha() and key in map(class_key, positive):
        remedy = "write 1 for a positive and 0 for a negative"
        return f"{answer!r} marks a positive in the data, and a negative in a sheet; {remedy}"
    return None
