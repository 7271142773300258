"""Every draw and every answer for one table, by the rows' ids."""

import json
import secrets
from collections.abc import Mapping
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from pulab.audit.aligning import Records, align
from pulab.audit.arrays import as_answers, read_arrays
from pulab.audit.drawing import AuditDraw, as_generator, draw_by_strata, draw_evenly
from pulab.audit.history_file import HistoryFile
from pulab.audit.ids import ABSENT, as_ids, find_ids, first_fault
from pulab.audit.known import Known
from pulab.audit.recall import check_target, loosest_bound
from pulab.audit.rounds import UNSURE
from pulab.core.indicators import as_indicator
from pulab.errors import InputError


class History:
    """The audits and the answers of a table whose rows have ids, in one SQLite file that is only added to.

    An audit stays valid when rows are reordered, added, removed or labeled. The commands use the same file.

    Parameters
    ----------
    path : path, optional
        The file, which is created if it is absent. Without one the history lives in memory.

    Examples
    --------
    >>> from pulab import History
    >>> history, ids, s = History(), list("abcde"), [1, 0, 0, 0, 0]
    >>> rows = history.draw(ids, s, n=4)
    >>> history.answer([ids[row] for row in rows], [0, 0, 0, 0])
    4
    >>> history.recall_at_least(ids, s)
    1.0
    """

    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        self.path = None if path is None else Path(path)
        self.file = HistoryFile(self.path)
        # What has been read of the two large tables. Nothing in them ever changes.
        self._ids = np.empty(0, object)
        self._frames: dict[int, pd.DataFrame] = {}

    def __str__(self) -> str:
        return self.file.name

    def draw(
        self,
        ids: Any,
        s: Any,
        n: int = 200,
        *,
        proba: Any = None,
        sample_weight: Any = None,
        by: Any = None,
        random_state: Any = None,
    ) -> np.ndarray:
        """Draw a random audit of the rows that have neither a label nor an answer, and remember it.

        Parameters
        ----------
        ids : array of shape (rows,)
            The id of each row of the table as it is now.
        s : array of shape (rows,)
            1 for a labeled row; 0, -1 or False for an unlabeled one.
        n : int
            The number of rows.
        proba : array of shape (rows,), optional
            `PUClassifier.training_proba_`. With it the draw is that of `draw_audit`, and favours the rows that earlier
            audits could not reach, which is best for a count. Without it all rows have one chance, which is best for
            `recall_at_least`.
        sample_weight, by : array of shape (rows,), optional
            As in `draw_audit`. They need `proba`.
        random_state : int, optional
            The seed of the random choices.

        Returns
        -------
        array of int
            The positions of the drawn rows. Look them up in this order, and stop where you like.

        Examples
        --------
        >>> from pulab import History
        >>> history, ids, s = History(), list("abcde"), [1, 0, 0, 0, 0]
        >>> sorted(history.draw(ids, s, n=4).tolist())
        [1, 2, 3, 4]
        """
        return self.draw_sheet(new_sheet_name(), ids, s, n, proba, sample_weight, by, random_state).rows

    def draw_sheet(
        self, name: str, ids: Any, s: Any, n: int, proba: Any, sample_weight: Any, by: Any, random_state: Any
    ) -> AuditDraw:
        """Do what `draw` does, for a sheet of this name."""
        known = self.known(ids, s)
        rng = as_generator(random_state, len(self._table("sheets")))  # one seed must not repeat a draw
        if proba is not None:
            draw = draw_by_strata(proba, s, n, rng, sample_weight, by, known)
        elif sample_weight is None and by is None:
            draw = draw_evenly(known.is_unread, n, rng)
        else:
            raise InputError("'sample_weight' and 'by' shape a draw by strata; give 'proba' too")
        scores = np.zeros(len(draw.chance)) if proba is None else _as_logits(proba)
        self.add_audit(name, as_ids(ids), known.labeled, draw, len(draw.rows), sample_weight, scores)
        return draw

    def answer(self, ids: Any, answers: Any) -> int:
        """Add what was found for some rows. A later answer corrects an earlier one.

        Parameters
        ----------
        ids : array of shape (answers,)
            The ids of the rows that were looked up. A draw or a fit with this history must have seen them.
        answers : array of shape (answers,)
            1 for a positive, 0 for a negative, "unsure" if it could not be decided, and NaN for no answer.

        Returns
        -------
        int
            The number of answers that were new.

        Examples
        --------
        >>> from pulab import History
        >>> history, ids, s = History(), list("abcde"), [1, 0, 0, 0, 0]
        >>> rows = history.draw(ids, s, n=2)
        >>> history.answer([ids[row] for row in rows], [1, "unsure"])
        2
        """
        ids, answers = as_ids(ids), as_answers(answers, "answers")
        if len(ids) != len(answers):
            raise InputError(f"give an answer for each of the {len(ids)} ids; got {len(answers)}", key="answers")
        rows = find_ids(ids, self.ids())
        if (rows == ABSENT).any():
            remedy = "correct it, or first pass the data to a draw or a fit with this history"
            raise InputError(f"{self} has no id {ids[rows.argmin()]!r}; {remedy}", key="ids")
        given = pd.DataFrame({"row": rows, "answer": answers, "sheet": np.nan, "source": "Python"})
        return self.add_answers(given.dropna(subset="answer"), repeats_correct=True)

    def answers(self) -> pd.DataFrame:
        """Return every answer, the earliest first.

        Returns
        -------
        pandas.DataFrame
            Its columns are `id`, `answer`, `time`, `sheet` and `source`.

        Examples
        --------
        >>> from pulab import History
        >>> history, ids, s = History(), list("abcde"), [1, 0, 0, 0, 0]
        >>> rows = history.draw(ids, s, n=4)
        >>> history.answer(["c"], [1])
        1
        >>> history.answers()["id"].tolist()
        ['c']
        """
        table = self._query(
            "SELECT id, answer, answers.time, name AS sheet, source FROM answers JOIN ids USING (row) "
            "LEFT JOIN sheets USING (sheet) ORDER BY answers.rowid"
        )
        return table.assign(answer=table["answer"].map({1: 1, 0: 0, UNSURE: "unsure"}))

    def recall_at_least(self, ids: Any, s: Any) -> float:
        """Return a 95% lower bound on the share of all positives that are labeled or found.

        The bound is valid whenever you decide to stop.

        Parameters
        ----------
        ids : array of shape (rows,)
            The id of each row of the table as it is now.
        s : array of shape (rows,)
            1 for a labeled row; 0, -1 or False for an unlabeled one.

        Returns
        -------
        float
            The bound, from 0 to 1.

        Examples
        --------
        >>> from pulab import History
        >>> history, ids, s = History(), list("abcde"), [1, 0, 0, 0, 0]
        >>> rows = history.draw(ids, s, n=4)
        >>> history.answer([ids[row] for row in rows], [0, 0, 0, 0])
        4
        >>> history.recall_at_least(ids, s)
        1.0
        """
        return loosest_bound(self.known(ids, s)).recall()

    def reads_needed(self, ids: Any, s: Any, recall: float, remaining: float = 0) -> int:
        """Return how many more random rows must be looked up until `recall_at_least` reaches a target.

        Parameters
        ----------
        ids : array of shape (rows,)
            The id of each row of the table as it is now.
        s : array of shape (rows,)
            1 for a labeled row; 0, -1 or False for an unlabeled one.
        recall : float
            The target, such as 0.8.
        remaining : float
            How many positives you expect are still to be found.

        Returns
        -------
        int
            The number of rows.

        Examples
        --------
        >>> from pulab import History
        >>> ids, s = list(range(1000)), [1] * 100 + [0] * 900
        >>> History().reads_needed(ids, s, recall=0.8)
        157
        """
        check_target(recall)
        return loosest_bound(self.known(ids, s)).reads_needed(recall, remaining)

    def known(self, ids: Any, s: Any) -> Known:
        """Return what the history says of today's rows, and remember their ids."""
        labeled, ids = as_indicator(s, "s"), as_ids(ids)
        if len(ids) != len(labeled):
            raise InputError(f"give an id for each of the {len(labeled)} rows; got {len(ids)}", key="ids")
        if fault := first_fault(ids, labeled):
            raise InputError(f"row {fault[0]}: {fault[1]}", key="ids")
        rows = self.rows_of(ids)
        with self.file.reading():
            sheets, listed, answers = map(self._table, ("sheets", "listed", "answers"))
        for sheet in set(sheets.dropna(subset="drawn")["sheet"]) - set(self._frames):
            frame = self._query(f"SELECT row, is_labeled, chance, score FROM frames WHERE sheet = {sheet}")
            self._frames[sheet] = frame.set_index("row").astype(float)
        records = Records(sheets, listed, self._frames, answers)
        return align(records, rows, labeled, str(self))

    def ids(self) -> np.ndarray:
        """Return every id that the data has had. Its position is its number in the file."""
        later = self._query(f"SELECT id FROM ids WHERE row >= {len(self._ids)} ORDER BY row")["id"]
        ids = np.append(self._ids, later.to_numpy(object))
        if not self.file.connection.in_transaction:  # which could still be undone
            self._ids = ids
        return ids

    def rows_of(self, ids: np.ndarray) -> np.ndarray:
        """Return the ids' numbers, and give the new ones theirs. A row without an id gets ABSENT."""
        rows = find_ids(ids, self.ids())
        if not ((rows == ABSENT) & (ids != "")).any():
            return rows
        with self.file.writing() as database:
            known = self.ids()  # another command may have added some
            rows = find_ids(ids, known)
            is_new = (rows == ABSENT) & (ids != "")
            rows[is_new] = len(known) + np.arange(is_new.sum())
            database.executemany("INSERT INTO ids VALUES (?, ?)", zip(rows[is_new].tolist(), ids[is_new], strict=True))
        return rows

    def listed(self) -> pd.DataFrame:
        """Return the rows of all sheets, the earliest first, with each sheet's `name` and whether it was `drawn`."""
        return self._query("SELECT * FROM listed JOIN sheets USING (sheet) ORDER BY sheet, position")

    def add_list(self, name: str, ids: np.ndarray, drawn: float | None = None) -> int:
        """Remember a sheet of these rows, in which "" stands for a lost one, and return its number."""
        with self.file.writing() as database:
            rows = self.rows_of(ids).tolist()
            sheet = database.execute("INSERT INTO sheets (name, drawn) VALUES (?, ?)", (name, drawn)).lastrowid or 0
            listed = [(sheet, position, row) for position, row in enumerate(rows, 1) if row != ABSENT]
            database.executemany("INSERT INTO listed VALUES (?, ?, ?)", listed)
        return sheet

    def add_audit(
        self,
        name: str,
        ids: np.ndarray,
        labeled: np.ndarray,
        draw: AuditDraw,
        drawn: float,
        weight: Any = None,
        scores: np.ndarray | None = None,
    ) -> None:
        """Remember a draw among all these rows. A drawn row at the position ABSENT is lost."""
        weight = np.ones(len(ids)) if weight is None else np.asarray(weight, float)
        columns = labeled.tolist(), draw.chance.tolist(), weight.tolist(), repeat(None) if scores is None else scores
        with self.file.writing() as database:
            rows = self.rows_of(ids).tolist()
            sheet = self.add_list(name, np.where(draw.rows == ABSENT, "", ids[draw.rows]), drawn)
            frame = (row for row in zip(repeat(sheet), rows, *columns) if row[1] != ABSENT)
            database.executemany("INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?)", frame)

    def add_answers(self, given: pd.DataFrame, repeats_correct: bool = False) -> int:
        """Add the `new_answers` of these, which have a `row`, an `answer`, a `sheet` or NaN, and a `source`.

        One without a sheet belongs to the last that listed its row.
        """
        with self.file.writing() as database:
            new = self.new_answers(given, repeats_correct)
            new = new.assign(sheet=new["sheet"].fillna(new["row"].map(self.listed().groupby("row")["sheet"].last())))
            values = new[["row", "answer", "sheet", "source"]].itertuples(index=False)
            database.executemany("INSERT INTO answers (row, answer, sheet, source) VALUES (?, ?, ?, ?)", values)
        return len(new)

    def new_answers(self, given: pd.DataFrame, repeats_correct: bool = False) -> pd.DataFrame:
        """Keep those that differ from their source's last. So a file that is read again undoes no correction."""
        key = ["row"] if repeats_correct else ["row", "source"]
        before = self._table("answers").astype({"row": int, "source": str}).drop_duplicates(key, keep="last")
        given = given.drop_duplicates(key, keep="last")
        return given[given[key].merge(before, "left", key)["answer"].to_numpy(float) != given["answer"]]

    def checked_answers(self) -> np.ndarray:
        """Return the answers that came from no audit, the earliest first."""
        query = "SELECT answer FROM answers LEFT JOIN sheets USING (sheet) WHERE drawn IS NULL ORDER BY answers.rowid"
        return self._query(query)["answer"].to_numpy(float)

    def options(self) -> dict[str, Any]:
        """Return how the commands have read the data."""
        return {name: json.loads(value) for name, value, _ in self._table("options").itertuples(index=False)}

    def add_options(self, options: Mapping[str, Any]) -> None:
        before = self.options()
        changed = [(name, json.dumps(value)) for name, value in options.items() if before.get(name) != value]
        if changed:
            with self.file.writing() as database:
                database.executemany("INSERT INTO options (name, value) VALUES (?, ?)", changed)

    def _table(self, name: str) -> pd.DataFrame:
        return self._query(f"SELECT * FROM {name}")

    def _query(self, query: str) -> pd.DataFrame:
        with self.file.reading() as database:
            cursor = database.execute(query)
            return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def new_sheet_name() -> str:
    """Return a name that no other history has. It starts with a letter, so a spreadsheet program keeps it as text."""
    return f"h{secrets.token_hex(4)}"


def known_from(
    labeled: np.ndarray, weight: np.ndarray | None, ids: Any, history: History | None, *arrays: Any
) -> Known | None:
    """Read what is known from a history, or else from the `arrays` of `read_arrays`. Return None if nothing is."""
    if history is None and ids is None:
        return read_arrays(labeled, weight, *arrays)
    if not isinstance(history, History) or ids is None:
        raise InputError("a history knows the rows by their ids; pass both ids=... and history=History(FILE)")
    if any(array is not None for array in arrays):
        raise InputError("the history holds all that is known; add other answers to it with History.answer")
    known = history.known(ids, labeled)
    return known if known.rounds or known.warnings or not np.isnan(known.answers).all() else None


def _as_logits(proba: Any) -> np.ndarray:
    """Convert probabilities to log odds. A row without a score gets the median."""
    proba = np.asarray(proba, float)
    is_scored = proba % 1 > 0
    return logit(np.where(is_scored, proba, np.median([*proba[is_scored], 0.5])))
