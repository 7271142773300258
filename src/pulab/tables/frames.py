"""What scikit-learn calls X and y: arrays, and data frames with any kind of column."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from sklearn.utils import check_array, check_consistent_length

from pulab._support.limits import check_memory
from pulab._support.schema import as_list
from pulab.core.folds import copy_groups, joined_groups
from pulab.core.indicators import as_labeled
from pulab.errors import InputError, Key, Message, Spelling, suggest
from pulab.tables.columns import tabular
from pulab.tables.columns.audit import column_warnings
from pulab.tables.columns.layout import Field, Layout, LayoutReader, as_matrix
from pulab.tables.columns.totals import check_no_total
from pulab.tables.columns.usable import check_none_gives_away, find_ids, usable_columns
from pulab.tables.ranges import Drift
from pulab.tables.readers import RawTable, Reading
from pulab.tables.readers.raw import as_text, to_column

MOST_TABLE_COLUMNS = 200  # more are embeddings or words, of which no column stands alone


class InPython(Spelling):
    """A data frame is mended itself, where a file is given settings."""

    def advice(self, key: Key) -> str:
        remedies = {
            "types": "give the column the dtype 'category'",
            "decimal": "convert the column to numbers",
            "date_order": "convert the column to dates",
            "ignore": "drop it",
            "kind": "turn them into numbers first, or use 'pulab fit --kind text'",
            "force": "pass force=True",
            "random_labels": "set random_labels=True",
        }
        return remedies.get(key.name) or super().advice(key)


class Numbers(NamedTuple):
    x: Any  # numbers and codes
    layout: Layout | None  # if X is a data frame
    kept: list[int] | None  # the places of the columns that were read, unless all were


def read_matrix(X: Any, s: Any, name: str, features: Sequence[str | int] | None) -> tuple[Numbers, np.ndarray]:
    """The columns that `features` names, or else those that the commands would use, and which rows are labeled."""
    X = X if is_frame(X) else as_numbers(X)
    check_consistent_length(X, s)
    kept = None if features is None else _places(X, features)
    x, layout = _read_all(X if kept is None else take_columns(X, kept))
    labeled = as_labeled(s, name)
    if sparse.issparse(x):
        return Numbers(x, layout, kept), labeled
    columns = (layout or Layout(tuple(Field(str(place)) for place in range(x.shape[1])))).columns(x)
    rows = np.arange(len(labeled))
    messages: list[Message] = []
    if features is None:
        places, messages = usable_columns(columns, "X")
        if len(places) < len(columns):
            kept = places
            columns = [columns[place] for place in places]
            x = as_matrix(columns)
            layout = layout and Layout(tuple(layout.fields[place] for place in places))
        if layout:  # an array's columns have no story, and simulated classes often lie far apart
            check_none_gives_away(columns, labeled, rows, "X")
    if layout and len(columns) <= MOST_TABLE_COLUMNS:
        messages += column_warnings(columns, labeled, rows, is_study=False)
    for message in messages:
        warnings.warn(message.spell(InPython()), stacklevel=4)
    return Numbers(x, layout, kept), labeled


def _read_all(X: Any) -> tuple[Any, Layout | None]:
    if not is_frame(X):
        return X, None
    if is_numeric(X):
        return as_numbers(X), Layout(tuple(Field(str(name)) for name in X.columns))
    table = as_table(X)
    columns = tabular.read_columns(table, table.names, Reading())
    check_no_total(table, columns)
    return as_matrix(columns), Layout.of(columns)


def _places(X: Any, features: Sequence[str | int]) -> list[int]:
    names = column_names(X) if is_frame(X) else list(map(str, range(X.shape[1])))
    wanted = list(map(str, as_list(features)))
    for name in wanted or [""]:
        if name not in names:
            raise InputError(f"X has no column {name!r}; {suggest(name, names)}", key="features")
    return [place for place, name in enumerate(names) if name in wanted]


def copies_in(X: Any) -> np.ndarray:
    """Of any X, as its user gave it: a number for each row, shared by those that are equal, or are so but for an id."""
    copies = copy_groups(X)
    if not (is_frame(X) or (isinstance(X, np.ndarray) and X.ndim == 2)):
        return copies
    table = X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)
    ids = find_ids([_roughly(str(name), column) for name, column in table.items()])
    others = np.setdiff1d(np.arange(table.shape[1]), ids)
    return joined_groups(copies, copy_groups(table.iloc[:, others])) if ids and len(others) else copies


def _roughly(name: str, column: pd.Series) -> tabular.Column:
    if pd.api.types.is_numeric_dtype(column):
        return tabular.Column(name, "number", column.to_numpy(float, na_value=np.nan))
    codes, levels = pd.factorize(column.astype(str))
    return tabular.Column(name, "category", codes.astype(float), list(levels))


def read_as_fitted(X: Any, reader: LayoutReader) -> np.ndarray:
    if not is_frame(X):
        raise InputError(
            "the model was fitted on a data frame with categories or dates; pass one with the same columns"
        )
    with in_python_terms():
        return reader.read(as_table(X))


def as_values(X: Any, column: str, kind: str) -> RawTable:
    """Texts or the paths of images, alone or in their column of a data frame."""
    if isinstance(X, str | Path):
        raise InputError(f"X must hold a {kind} for each row; put a single one in a list")
    table = as_table(X if is_frame(X) else pd.DataFrame({column: [str(x) if isinstance(x, Path) else x for x in X]}))
    if kind == "image" and tabular.is_text(table[column].type):
        files = [{"bytes": None, "path": path} for path in table[column].to_pylist()]
        return replace(table, cells=pa.table({column: files}))
    return table


def as_numbers(X: Any) -> Any:
    """A wide sparse matrix stays sparse."""
    kinds = [np.float64, np.float32]
    X = check_array(X, accept_sparse="csr", dtype=kinds, ensure_all_finite="allow-nan", input_name="X")
    return as_dense(X) if X.shape[1] <= MOST_TABLE_COLUMNS else X


def as_dense(x: Any) -> np.ndarray:
    if not sparse.issparse(x):
        return x
    check_memory(8 * x.shape[0] * x.shape[1], "X, as a dense matrix,")
    return x.toarray()


def count_rows(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take_rows(X: Any, rows: np.ndarray | slice) -> Any:
    """In X's own type."""
    places = np.arange(count_rows(X))[rows]
    if hasattr(X, "iloc"):
        return X.iloc[places]
    if isinstance(X, list | tuple):
        return [X[place] for place in places]
    if isinstance(X, pa.Table):
        return X.take(places)
    return (X.tocsr() if sparse.issparse(X) else X)[places]


def take_columns(X: Any, places: Sequence[int]) -> Any:
    if hasattr(X, "iloc"):
        return X.iloc[:, list(places)]
    return X.select([column_names(X)[place] for place in places]) if is_frame(X) else X[:, list(places)]


def column_names(frame: Any) -> list[str]:
    return list(map(str, frame.column_names if isinstance(frame, pa.Table) else frame.columns))


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "__arrow_c_stream__")


def is_numeric(X: Any) -> bool:
    """Whether X needs no reading of its cells."""
    return not is_frame(X) or (isinstance(X, pd.DataFrame) and all(map(pd.api.types.is_numeric_dtype, X.dtypes)))


def as_table(X: Any) -> RawTable:
    def cells(column: pd.Series) -> pa.Array:
        if isinstance(column.dtype, pd.CategoricalDtype | pd.PeriodDtype | pd.IntervalDtype):
            column = column.astype("category").cat.rename_categories(as_text)
        if column.dtype == object:
            return to_column(column.where(column.notna(), None).tolist())
        return pa.array(column, from_pandas=True)

    if isinstance(X, pd.DataFrame):
        X = pa.table([cells(column) for _, column in X.items()], list(map(str, X.columns)))
    table = X.to_arrow() if hasattr(X, "to_arrow") else pa.table(X)  # polars then uses types that Arrow can cast
    if not len(table):
        raise InputError("X has no rows")
    return RawTable.of(table, "X", numbers=np.arange(len(table)))


def check_usual(x: np.ndarray, usual: Sequence[Sequence[object]] | None, name: str) -> None:
    """Refuse rows that are far from those of the fit."""
    drift = Drift(usual)
    drift.add(x)
    with in_python_terms():
        drift.check(name)


@contextmanager
def in_python_terms() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.spelled(InPython()) from None
