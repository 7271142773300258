"""The columns that a model was fitted on, and how to read the same from other rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np

from pulab.errors import InputError, Key, listing
from pulab.tables.columns import tabular
from pulab.tables.columns.tabular import Column
from pulab.tables.readers import RawTable, Reading

UNSEEN = -2  # a category's code that no fitted level has
NUMERIC = {"number", "boolean"}
TYPICAL_VALUES = 10
FITTING_ROWS = 100_000
FORCED = ("number", "date", "category")


class Field(NamedTuple):
    name: str
    kind: str = "number"
    levels: Sequence[str] = ()
    spelling: str = ""
    width: int = 1


class Layout(NamedTuple):
    fields: tuple[Field, ...]

    @classmethod
    def of(cls, columns: Sequence[Column]) -> Self:
        return cls(tuple(Field(c.name, c.kind, c.levels, c.spelling, c.width) for c in columns))

    @classmethod
    def of_numbers(cls, names: Iterable[object]) -> Self:
        return cls(tuple(Field(str(name)) for name in names))

    @classmethod
    def from_json(cls, fields: Sequence[dict[str, Any]] | None) -> Self | None:
        return cls(tuple(Field(**field) for field in fields)) if fields else None

    def as_json(self) -> list[dict[str, Any]]:
        return [field._asdict() for field in self.fields]

    def columns(self, matrix: np.ndarray) -> list[Column]:
        """The reverse of `as_matrix`."""
        parts = np.split(matrix, np.cumsum([field.width for field in self.fields])[:-1], axis=1)
        return [
            Column(field.name, field.kind, part if field.kind == "vector" else part[:, 0], list(field.levels))
            for field, part in zip(self.fields, parts, strict=True)
        ]

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def categorical(self) -> list[int]:
        return [start for start, field in self.by_position.items() if field.kind == "category"]

    @property
    def by_position(self) -> dict[int, Field]:
        """The fields, by their first column in the matrix."""
        return dict(zip(accumulate((field.width for field in self.fields), initial=0), self.fields, strict=False))

    def typical_values(self, matrix: np.ndarray) -> np.ndarray:
        """A few evenly spaced quantiles of each column, missing values included. A vector has its median in all."""
        ordered = np.sort(matrix[:: 1 + len(matrix) // FITTING_ROWS], axis=0)
        typical = ordered[((np.arange(TYPICAL_VALUES) + 0.5) * len(ordered) / TYPICAL_VALUES).astype(int)]
        is_vector = np.repeat([field.kind == "vector" for field in self.fields], [field.width for field in self.fields])
        return np.where(is_vector, ordered[len(ordered) // 2], typical)

    @property
    def is_numeric(self) -> bool:
        return all(field.kind in NUMERIC for field in self.fields)


def as_matrix(columns: Sequence[Column]) -> np.ndarray:
    return np.column_stack([column.values for column in columns])


@dataclass
class LayoutReader:
    """Reads a table, or one chunk of it after another, as the fitted columns."""

    layout: Layout
    options: Reading = field(default_factory=Reading)
    examples: dict[str, str] = field(default_factory=dict)  # by column, a category that is new
    spellings: dict[str, str] = field(default_factory=dict)  # by column, as earlier chunks were read

    def columns(self, table: RawTable) -> list[Column]:
        absent = [name for name in self.layout.names if not table.has(name)]
        if absent:
            raise InputError(
                f"{table} lacks {listing(absent)}, which the model was fitted on; it has {listing(table.names)}"
            )
        fields = {table.find(field.name): field for field in self.layout.fields}
        types = {name: field.kind for name, field in fields.items() if field.kind in FORCED}
        usual = {name: field.spelling for name, field in fields.items()} | self.spellings
        try:
            columns = tabular.read_columns(table, list(fields), self.options.model_copy(update={"types": types}), usual)
        except InputError as error:
            if error.key != "types":
                raise
            fault, *_ = error.message.parts  # a column's type can no longer be chosen
            raise InputError(fault) from None
        return [replace(c, values=self._as_fitted(table, c, fields[c.name])) for c in columns]

    def _as_fitted(self, table: RawTable, column: Column, fitted: Field) -> np.ndarray:
        place = f"{table}, column {column.name!r}"
        is_missing = np.isnan(column.values)
        if is_missing.all():
            return np.full((len(table), fitted.width) if fitted.kind == "vector" else len(table), np.nan)
        if not (column.kind == fitted.kind or {column.kind, fitted.kind} <= NUMERIC) or column.width != fitted.width:
            found, wanted = (f"a {c.kind} of {c.width}" if c.width > 1 else f"a {c.kind}" for c in (column, fitted))
            raise InputError(
                f"{place} holds {found} in each row, but held {wanted} when the model was fitted; correct it"
            )
        if column.spelling and self.spellings.setdefault(column.name, column.spelling) != column.spelling:
            key = "date_order" if column.kind == "date" else "decimal"
            raise InputError(f"{place} is written in two ways; correct it, or ", Key(key, column.spelling))
        if column.kind != "category":
            return column.values
        places = {level: code for code, level in enumerate(fitted.levels)}
        codes = np.array([places.get(level, UNSEEN) for level in column.levels], float)
        values = np.where(is_missing, np.nan, codes[np.nan_to_num(column.values).astype(int)])
        new = [level[:30] for level in column.levels if level not in places]
        if new:
            self.examples.setdefault(fitted.name, new[0])
        return values
