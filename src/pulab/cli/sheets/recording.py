"""Put the answers of some files into a history. A row is found by its key, its id, or else its other cells."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pulab.audit import matching
from pulab.audit.history import History
from pulab.audit.ids import ABSENT, are_rounded, as_ids, find_ids
from pulab.cli.sheets.pool import Pool
from pulab.cli.sheets.reading import KEY, Sheet, read_sheets
from pulab.cli.sheets.stamped import StampedDraws
from pulab.cli.sheets.stamps import ORDER, ROW, stamped_rows
from pulab.errors import InputError, Key

HISTORY_KEY = re.compile(r"(h[\da-f]{8})-(\d{1,9})")


class Recorded(NamedTuple):
    answers: pd.DataFrame  # as `History.add_answers` takes them, with each one's `place`
    blank: int
    checked: list[int]  # the table's unlabeled rows in the files of checked rows, in their order


class Recorder:
    """Adds the answers of sheets to a history.

    `pool` is the data, if the command has read it. `id` names the column of the ids.
    """

    def __init__(
        self, history: History, id: str | None, positive: Sequence[str], prefix: str, pool: Pool | None
    ) -> None:
        self.history = history
        self.id = id
        self.positive = positive
        self.prefix = prefix
        self.pool = pool

    def record(self, audit: Sequence[Path], checked: Sequence[Path]) -> tuple[Recorded, int]:
        """Add all the answers or, if one is faulty, none. Return them, and the number of new ones."""
        with self.history.file.writing():
            recorded = self.read(audit, checked)
            return recorded, self.history.add_answers(recorded.answers)

    def read(self, audit: Sequence[Path], checked: Sequence[Path]) -> Recorded:
        draws = StampedDraws(self.pool) if self.pool else None
        data = self.pool.cells if self.pool else None
        parts = [
            self._answers_of(sheet, draws, is_audit=path in audit)
            for path in [*checked, *audit]
            for sheet in read_sheets(path, self.prefix, self.positive, data)
        ]
        lines = pd.concat(parts, ignore_index=True)
        answers = lines.dropna(subset="answer")
        _check_agreement(answers)
        checked_rows = []
        if self.pool and draws:
            table_rows = pd.Series(np.arange(len(self.pool.ids)), self.history.rows_of(self.pool.ids))
            of_table = answers[answers["row"].isin(table_rows.index)].drop_duplicates("row")
            places = table_rows.drop(ABSENT, errors="ignore")[of_table["row"]].to_numpy()
            truth = np.full(len(table_rows), np.nan)
            truth[places] = of_table["answer"]
            checked_rows = places[of_table["is_checked"].to_numpy(bool) & ~self.pool.labeled[places]].tolist()
            draws.add_to(self.history, checked_rows, truth)
        sheets = self.history.listed().groupby("name")["sheet"].first()
        return Recorded(answers.assign(sheet=answers["name"].map(sheets)), len(lines) - len(answers), checked_rows)

    def has_all_of(self, path: Path) -> bool:
        """Tell whether the history's file has all the answers of this sheet, and nobody added a column or a tab."""
        if not (self.history.path and self.pool and path.suffix.lower() in (".csv", ".tsv")):
            return False
        try:
            (sheet,) = read_sheets(path, self.prefix, self.positive, self.pool.cells)
            answers = self._answers_of(sheet, None, is_audit=False).dropna(subset="answer")
        except (InputError, ValueError):
            return False
        is_ours = all(
            self.pool.cells.has(name) or name in (sheet.column, KEY, ORDER, ROW) for name in sheet.cells.names
        )
        return is_ours and self.history.new_answers(answers).empty

    def _answers_of(self, sheet: Sheet, draws: StampedDraws | None, is_audit: bool) -> pd.DataFrame:
        names, rows = self._by_history_keys(sheet)
        stamped = stamped_rows(sheet)
        if any(stamped):
            if not (self.pool and draws):
                remedy = (
                    "give it to 'pulab fit' or 'pulab next' under --audit, with this history and the data of its time"
                )
                raise InputError(f"{sheet.cells} was drawn without a history; {remedy}")
            places = draws.find_rows(sheet, stamped)
            rows[places != ABSENT] = self.history.rows_of(self.pool.ids)[places[places != ABSENT]]
            names = [str(key.stamp) if key else name for key, name in zip(stamped, names, strict=True)]
        for line, key in enumerate(sheet.keys):
            if key and rows[line] == ABSENT:
                raise sheet.cells.fault(KEY, line, "it is not as pulab wrote it; put it back, or remove the row")
        if is_audit and (rows == ABSENT).all() and not self.history.listed()["drawn"].notna().any():
            raise InputError(
                f"{sheet.cells} lacks the column {KEY!r}, so it is no sheet of 'pulab audit'. Put that back. Rows that "
                "were not drawn at random go under ",
                Key("checked"),
            )
        _check_blanks(sheet, is_audit)
        without_key = np.flatnonzero((rows == ABSENT) & ~np.isnan(sheet.answers))
        if len(without_key):
            rows[without_key] = self._without_keys(sheet, without_key)
        written = list(map(sheet.place, range(len(rows))))
        lines = {"row": rows, "answer": sheet.answers, "name": names, "source": sheet.path.name, "place": written}
        return pd.DataFrame(lines | {"is_checked": not is_audit})

    def _by_history_keys(self, sheet: Sheet) -> tuple[list[str], np.ndarray]:
        """Return each line's sheet and row in the history, or "" and ABSENT."""
        matches = list(map(HISTORY_KEY.fullmatch, sheet.keys))
        names = [match[1] if match else "" for match in matches]
        listed = self.history.listed()
        for line, name in enumerate(names):
            if name and name not in listed["name"].array:
                problem = (
                    f"this key is from another history than {self.history}" if self.history.path else "it has a history"
                )
                raise sheet.cells.fault(
                    KEY, line, f"{problem}; name the one that it was written with under ", Key("history")
                )
        by_key = pd.Series(listed["row"].array, listed["name"] + "-" + listed["position"].astype(str), int)
        rows = by_key.reindex(sheet.keys, fill_value=ABSENT).to_numpy(copy=True)
        if self.id and sheet.cells.has(self.id) and any(names):
            given, known = as_ids(sheet.cells[self.id].to_pylist()), self.history.ids()
            by_id = find_ids(given, known)
            differs = (rows != ABSENT) & (by_id != ABSENT) & (by_id != rows)
            if differs.any() and not are_rounded(given, known):
                line = int(differs.argmax())
                problem = (
                    f"its key is that of the id {known[rows[line]]!r}; if only some columns were sorted, undo that"
                )
                raise sheet.cells.fault(self.id, line, problem)
        return names, rows

    def _without_keys(self, sheet: Sheet, lines: np.ndarray) -> np.ndarray:
        file = sheet.cells
        if self.id and file.has(self.id):
            given, known = as_ids(file[self.id].to_pylist())[lines], self.history.ids()
            if not are_rounded(given, known):
                rows = find_ids(given, known)
                if (rows == ABSENT).any():
                    problem = f"the data has no id {given[rows.argmin()]!r}; correct it, or remove the row"
                    raise file.fault(self.id, lines[rows.argmin()], problem)
                return rows
            if not self.pool:
                problem = "a spreadsheet program keeps only 15 digits, so these ids may have been cut"
                raise file.fault(self.id, lines[0], f"{problem}; keep the column {KEY!r}, or import the ids as text")
        if not self.pool:
            raise InputError(f"{file} has neither the column {KEY!r} nor the ids in {self.id!r}; add one of them")
        places = matching.find_rows(self.pool.cells, file, lines, self.pool.ignored(sheet))
        return self.history.rows_of(self.pool.ids)[places]


def _check_blanks(sheet: Sheet, is_audit: bool) -> None:
    answered = np.flatnonzero(~np.isnan(sheet.answers))
    if (
        is_audit
        and len(answered) > 1
        and (sheet.answers[answered] == 1).all()
        and answered[-1] + 1 >= 2 * len(answered)
    ):
        problem = f"every answer is 1, and {answered[-1] + 1 - len(answered)} rows above the last have none"
        raise InputError(f"{sheet.cells}: {problem}; write 0 for a negative")


def _check_agreement(answers: pd.DataFrame) -> None:
    first = answers.groupby("row")[["answer", "place"]].transform("first")
    for line in answers.index[answers["answer"] != first["answer"]]:
        raise InputError(f"{answers['place'][line]} contradicts {first['place'][line]}; correct one")
