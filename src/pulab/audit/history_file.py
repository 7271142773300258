"""The SQLite file of a history. Rows are only ever added to it, each change in one transaction."""

import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pulab import migrations
from pulab.errors import InputError

APPLICATION = 0x50554C42  # "PULB"
PATIENCE = 120  # seconds, while another command writes
NOW = "TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))"
TABLES = {
    # Every id that the data has had.
    "ids": "(row INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE)",
    # Every sheet that was handed out. `drawn` is the number of rows of a random audit, and else NULL.
    "sheets": f"(sheet INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, drawn REAL, time {NOW})",
    "listed": "(sheet INTEGER, position INTEGER, row INTEGER NOT NULL, PRIMARY KEY (sheet, position)) WITHOUT ROWID",
    # All rows of the data at each draw. A labeled or known one has the chance 0.
    "frames": "(sheet INTEGER, row INTEGER, is_labeled INTEGER NOT NULL, chance REAL NOT NULL, weight REAL NOT NULL, "
    "score REAL, PRIMARY KEY (sheet, row)) WITHOUT ROWID",
    # An answer is 1, 0, or 0.5 for unsure. A row's last one counts.
    "answers": f"(row INTEGER NOT NULL, answer REAL NOT NULL, sheet INTEGER, source TEXT NOT NULL, time {NOW})",
    # How the commands read the data, as JSON. A name's last value counts.
    "options": f"(name TEXT NOT NULL, value TEXT NOT NULL, time {NOW})",
}


class HistoryFile:
    """The SQLite database of a history. Without a `path` it lives in memory."""

    def __init__(self, path: Path | None) -> None:
        self.name = str(path or "the history")
        with self._naming_the_file():
            self.connection = sqlite3.connect(path or ":memory:", timeout=PATIENCE, isolation_level=None)
        weakref.finalize(self, self.connection.close)
        with self.reading() as database:
            is_empty = self._is_empty(database)
        if is_empty:
            self._create()
        with self.reading() as database:
            if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
                raise self._other_kind()
            migrations.history(database.execute("PRAGMA user_version").fetchone()[0], Path(self.name))

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Give one state of the file, whatever another command adds meanwhile."""
        yield from self._transaction("BEGIN")

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Keep all that the block adds, or else none of it."""
        yield from self._transaction("BEGIN IMMEDIATE")

    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        if self.connection.in_transaction:
            yield self.connection
            return
        with self._naming_the_file(), self.connection:
            self.connection.execute(begin)
            yield self.connection

    def _create(self) -> None:
        with self.writing() as database:
            if not self._is_empty(database):  # another command was first
                return
            database.execute(f"PRAGMA application_id = {APPLICATION}")
            database.execute(f"PRAGMA user_version = {migrations.HISTORY}")
            for table, columns in TABLES.items():
                database.execute(f"CREATE TABLE {table} {columns}")
                for change in ("UPDATE", "DELETE"):
                    refusal = "SELECT RAISE(ABORT, 'a history is only added to')"
                    database.execute(
                        f"CREATE TRIGGER no_{change}_{table} BEFORE {change} ON {table} BEGIN {refusal}; END"
                    )

    def _is_empty(self, database: sqlite3.Connection) -> bool:
        return not database.execute("SELECT 1 FROM sqlite_master").fetchone()

    def _other_kind(self) -> InputError:
        return InputError(f"{self.name} is no history of pulab; name one, or a new file such as leads.db")

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code is None:
                raise
            if code == sqlite3.SQLITE_NOTADB:
                raise self._other_kind() from None
            remedy = "restore it from a copy" if code == sqlite3.SQLITE_CORRUPT else "correct that, and try again"
            raise InputError(f"cannot use {self.name} ({error}). Nothing was added to it; {remedy}") from None
