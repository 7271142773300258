"""The rows that `pulab predict` leaves out, since they have an answer."""

from argparse import Namespace
from typing import Any, NamedTuple, Self

import numpy as np

from pulab.audit import matching
from pulab.audit.ids import ABSENT, as_ids, find_ids
from pulab.cli.remembering import open_existing
from pulab.cli.sheets.reading import read_sheets
from pulab.errors import InputError, Key
from pulab.tables.readers import RawTable


class AnsweredIds(NamedTuple):
    column: str
    ids: np.ndarray

    @classmethod
    def read(cls, options: Namespace, table: RawTable, label: dict[str, Any] | None) -> Self | None:
        """Read which rows have an answer already.

        `table` has the first rows of the file to score, and `label` is the model's.
        """
        if not (options.history or options.checked):
            return None
        history = options.history and open_existing(options.history)
        column = options.id or (history and history.options().get("id")) or matching.id_column(table, [])
        if not column:
            raise InputError(f"the rows with an answer are found by their ids; name those of {table} with ", Key("id"))
        ids = list(history.answers()["id"]) if history else []
        for path in options.checked:
            for sheet in read_sheets(path, options.prefix, label["positive"] if label else (), table):
                ids += list(as_ids(sheet.cells[column].to_pylist())[~np.isnan(sheet.answers)])
        return cls(table.find(column), np.array(sorted(set(ids) - {""}), object))

    def among(self, table: RawTable) -> np.ndarray:
        return find_ids(as_ids(table[self.column].to_pylist()), self.ids) != ABSENT
