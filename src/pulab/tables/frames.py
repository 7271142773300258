"""What scikit-learn calls X and y: arrays, and data frames with any kind of column."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from sklearn.utils import check_array, check_consistent_length, check_random_state

from pulab._support.limits import check_memory
from pulab.core.checks import as_labeled
from pulab.errors import InputError
from pulab.estimation.crossfit import Inputs, Sample
from pulab.tables.columns import tabular
from pulab.tables.columns.audit import looks_like_id
from pulab.tables.columns.layout import Field, Layout, LayoutReader, as_matrix
from pulab.tables.readers import RawTable, Reading
from pulab.tables.readers.raw import as_text, to_column

# The reader names its remedies by the catalog's keys.
FOR_FRAMES = [
    (r"set types: \{.*: category\}", "give the column the dtype 'category'"),
    (r"set (decimal|date_order): .*", "convert the column to numbers or dates"),
    (r"list it under 'ignore'", "drop it"),
]


def read_columns(X: Any) -> tuple[np.ndarray, Layout | None]:
    """A matrix of numbers and codes, and what its columns are if X is a data frame."""
    if not is_frame(X):
        return as_numbers(X), None
    if is_numeric(X):
        return as_numbers(X), Layout(tuple(Field(str(name)) for name in X.columns))
    with _worded_for_frames():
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
    with _worded_for_frames():
        return reader.read(_as_table(X))


def read_sample(X: Any, s: Any, random_state: Any) -> Sample:
    (columns, layout) = read_columns(X)
    labeled = as_labeled(s)
    check_consistent_length(columns, labeled)
    return Inputs.fit(columns, layout.categorical if layout else ()).sample(columns, labeled, as_seed(random_state))


def as_numbers(X: Any) -> np.ndarray:
    kinds = [np.float64, np.float32]
    X = check_array(X, accept_sparse="csr", dtype=kinds, ensure_all_finite="allow-nan", input_name="X")
    if sparse.issparse(X):
        check_memory(8 * X.shape[0] * X.shape[1], "X, as a dense matrix,")
        return X.toarray()
    return X


def as_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31))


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
    table = pa.table(X)
    if not len(table):
        raise InputError("X has no rows")
    return RawTable.of(table, "X", numbers=np.arange(len(table)))


@contextmanager
def _worded_for_frames() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        message = str(error)
        for key, remedy in FOR_FRAMES:
            message = re.sub(key, remedy, message)
        raise InputError(message) from None
