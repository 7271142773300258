"""What scikit-learn calls X and y: arrays, and data frames with any kind of column."""

from collections.abc import Iterator, Sequence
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
from pulab.core.folds import duplicate_groups, joined_groups
from pulab.errors import InputError, Key, Spelling
from pulab.tables.checks import ids
from pulab.tables.columns import tabular
from pulab.tables.readers import RawTable
from pulab.tables.readers.raw import as_text, to_column


class InPython(Spelling):
    """The remedies for a data frame, which is converted where a file would be given settings."""

    def advice(self, key: Key) -> str:
        remedies = {
            "types": "give the column the dtype 'category'",
            "decimal": "convert the column to numbers",
            "date_order": "convert the column to dates",
            "ignore": "drop it",
            "kind": "turn them into numbers first, or use 'pulab fit --kind text'",
            "random_labels": "set random_labels=True",
        }
        return remedies.get(key.name) or super().advice(key)


def duplicates_in(X: Any) -> np.ndarray:
    """Number the rows of any X, as its user gave it, so that those share a number that are equal but for an id."""
    duplicates = duplicate_groups(X)
    columns = _rough_columns(X)
    kinds = ids.kinds_of(columns)
    others = [place for place in range(len(columns)) if kinds.get(place) not in ("id", "free text")]
    if len(others) in (0, len(columns)):
        return duplicates
    return joined_groups(duplicates, duplicate_groups(_as_pandas(X).iloc[:, others]))


def repeated_ids_in(X: Any) -> tuple[np.ndarray | None, list[str]]:
    """Return the groups that the repeated ids of any X give, if it has some, and their names."""
    columns = _rough_columns(X)
    repeated = [columns[place] for place in ids.grouping(columns, ids.kinds_of(columns))]
    return ids.groups_of(repeated), [column.name for column in repeated]


def _rough_columns(X: Any) -> list[tabular.Column]:
    """Read X as numbers and categories. It is for the user's own estimator, so no cell is refused."""

    def read(name: object, column: pd.Series) -> tabular.Column:
        if pd.api.types.is_numeric_dtype(column) and not _has_long_numbers(column):
            return tabular.Column(str(name), "number", column.to_numpy(float, na_value=np.nan))
        codes, levels = pd.factorize(column.astype(str))
        return tabular.Column(str(name), "category", codes.astype(float), list(levels))

    is_table = is_frame(X) or (isinstance(X, np.ndarray) and X.ndim == 2)
    return [read(name, column) for name, column in _as_pandas(X).items()] if is_table else []


def _as_pandas(X: Any) -> pd.DataFrame:
    return X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X)


def _has_long_numbers(column: pd.Series) -> bool:
    return pd.api.types.is_integer_dtype(column) and bool((column[:1] >= tabular.LONG_NUMBER).any())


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
    """Convert X to a numeric matrix. A wide sparse matrix stays sparse."""
    kinds = [np.float64, np.float32]
    X = check_array(X, accept_sparse="csr", dtype=kinds, ensure_all_finite="allow-nan", input_name="X")
    return as_dense(X) if X.shape[1] <= tabular.MOST_TABLE_COLUMNS else X


def as_cells(X: Any) -> Any:
    """Return an array of rows as it is, whether it holds numbers, texts or dates."""
    X = np.array(X, object) if isinstance(X, list | tuple) else X
    return as_dense(check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X"))


def as_dense(x: Any) -> np.ndarray:
    if not sparse.issparse(x):
        return x
    check_memory(8 * x.shape[0] * x.shape[1], "X, as a dense matrix,")
    return x.toarray()


def count_rows(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take_rows(X: Any, rows: np.ndarray | slice) -> Any:
    """Select rows of X, and keep its type."""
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
    """Return them as texts. An array's columns are named by their positions."""
    if not is_frame(frame):
        return list(map(str, range(frame.shape[1])))
    return list(map(str, frame.column_names if isinstance(frame, pa.Table) else frame.columns))


def has_names(frame: Any) -> bool:
    """Whether its columns have names of their own, as scikit-learn judges that."""
    return not isinstance(frame, pd.DataFrame) or all(isinstance(name, str) for name in frame.columns)


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "__arrow_c_stream__")


def is_numeric(X: Any) -> bool:
    """Whether X needs no reading of its cells."""
    if not is_frame(X):
        return X.dtype.kind in "biuf"
    if not (isinstance(X, pd.DataFrame) and all(map(pd.api.types.is_numeric_dtype, X.dtypes))):
        return False
    return not any(_has_long_numbers(column) for _, column in X.select_dtypes("integer").items())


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


@contextmanager
def in_python_terms() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.spelled(InPython()) from None
