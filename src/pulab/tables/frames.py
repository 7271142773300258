"""What scikit-learn calls X and y: arrays, and data frames with any kind of column."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from sklearn.utils import check_array

from pulab._support.limits import check_memory
from pulab.errors import InputError, Key, Spelling
from pulab.tables.columns import tabular
from pulab.tables.columns.audit import column_warnings, looks_like_id
from pulab.tables.columns.layout import Field, Layout, LayoutReader, as_matrix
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
            "kind": "turn them into numbers first",
        }
        return remedies.get(key.name) or super().advice(key)


def read_columns(X: Any) -> tuple[Any, Layout | None]:
    """A matrix of numbers and codes, and what its columns are if X is a data frame."""
    if not is_frame(X):
        return as_numbers(X), None
    if is_numeric(X):
        return as_numbers(X), Layout(tuple(Field(str(name)) for name in X.columns))
    with in_python_terms():
        table = _as_table(X)
        columns = tabular.read_columns(table, table.names, Reading())
    if all(column.kind == "category" and looks_like_id(column) for column in columns):
        raise InputError("X holds only ids or free text; turn texts into numbers first, or use 'pulab fit --kind text'")
    return as_matrix(columns), Layout.of(columns)


def read_as_fitted(X: Any, reader: LayoutReader) -> np.ndarray:
    if not is_frame(X):
        raise InputError(
            "the model was fitted on a data frame with categories or dates; pass one with the same columns"
        )
    with in_python_terms():
        return reader.read(_as_table(X))


def warn_of_columns(matrix: np.ndarray, layout: Layout | None, labeled: np.ndarray) -> None:
    """The warnings that the commands give of a file's columns."""
    if layout and len(layout.fields) <= MOST_TABLE_COLUMNS:
        for warning in column_warnings(layout.columns(matrix), labeled, np.arange(len(labeled)), is_study=False):
            warnings.warn(warning.spell(InPython()), stacklevel=3)


def as_values(X: Any, column: str, kind: str) -> RawTable:
    """Texts or the paths of images, alone or in their column of a data frame."""
    if isinstance(X, str | Path):
        raise InputError(f"X must hold a {kind} for each row; put a single one in a list")
    table = _as_table(X if is_frame(X) else pd.DataFrame({column: [str(x) if isinstance(x, Path) else x for x in X]}))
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


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "__arrow_c_stream__")


def is_numeric(X: Any) -> bool:
    """Whether X needs no reading of its cells."""
    return not is_frame(X) or (isinstance(X, pd.DataFrame) and all(map(pd.api.types.is_numeric_dtype, X.dtypes)))


def _as_table(X: Any) -> RawTable:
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


@contextmanager
def in_python_terms() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.spelled(InPython()) from None
