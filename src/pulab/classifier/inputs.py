"""What a classifier reads: a table, perhaps with texts in it, or texts or images alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from pulab.classifier.texts import ReaderWithTexts, Texts, texts_of
from pulab.encoders.encoding import Encoding
from pulab.errors import InputError, Key
from pulab.estimation.observations import Observations
from pulab.tables import frames
from pulab.tables.columns import inputs
from pulab.tables.columns.layout import Layout
from pulab.tables.columns.tabular import MOST_TABLE_COLUMNS
from pulab.tables.features import FileRows
from pulab.tables.new_rows import FittedColumns, ReadRows, RowReader, ranges_of
from pulab.tables.readers import RawTable, Reading


class ModelInputs(NamedTuple):
    """How a fitted classifier turns X into features.

    With neither `columns` nor `encoder`, X goes to the user's own estimator as it is.
    """

    columns: FittedColumns | None = None
    encoder: dict[str, Any] | None = None  # of texts or images alone
    texts: Texts | None = None  # of a table that has some
    typical: np.ndarray | None = None  # some values of each column of a table, to explain a score by
    label: dict[str, Any] | None = None  # a file's label `column`, and its `positive` values

    @property
    def layout(self) -> Layout | None:
        return self.columns.layout if self.columns else None

    def with_columns(self, X: Any, data: Observations) -> Self:
        """Add what the training data shows of its columns."""
        self = self._replace(label=X.label) if isinstance(X, FileRows) else self
        if self.encoder:
            return self
        x, layout, kept = data.x, data.layout, data.kept
        if isinstance(X, FileRows):  # the file's other columns are no part of the model
            assert layout
            columns = FittedColumns(width=len(layout.fields), names=layout.names, layout=layout)
        else:
            names = frames.column_names(X) if frames.is_frame(X) and frames.has_names(X) else None
            width = np.shape(X)[1] if kept or layout else x.shape[1]
            columns = FittedColumns(width=width, names=names, kept=kept, layout=layout)
        if not isinstance(x, np.ndarray) or (not layout and x.shape[1] > MOST_TABLE_COLUMNS):
            return self._replace(columns=columns)
        layout = layout or Layout.of_numbers(kept or range(x.shape[1]))
        typical = layout.typical_values(x) if len(layout.fields) <= MOST_TABLE_COLUMNS else None
        is_table = x.shape[1] - len(layout.categorical) <= MOST_TABLE_COLUMNS
        return self._replace(columns=replace(columns, ranges=ranges_of(x, layout) if is_table else []), typical=typical)

    def with_names(self, state: dict[str, Any]) -> Self:
        """Take X's number of columns and their names from a pickled classifier, whose older files lack them."""
        if not self.columns:
            return self
        names = state.get("feature_names_in_")
        width = state.get("n_features_in_", self.columns.width)
        return self._replace(columns=replace(self.columns, width=width, names=None if names is None else list(names)))

    def reader(self, reading: Reading, encoder: str | None = None) -> RowReader:
        """Return a reader of new rows. `encoder` is the encoder's folder, if that has moved."""
        if self.columns and not self.texts:
            return RowReader(self.columns, reading)
        if self.columns and self.texts:
            return ReaderWithTexts(self.columns, reading, self.texts, Encoding.as_fitted(self.texts.encoder, encoder))
        assert self.encoder
        return EmbeddingReader(Encoding.as_fitted(self.encoder, encoder))


class EmbeddingReader(RowReader):
    def __init__(self, encoding: Encoding) -> None:
        super().__init__(FittedColumns(width=1), Reading())
        self.encoding = encoding

    def read(self, X: Any) -> ReadRows:
        column, kind = self.encoding.about["column"], self.encoding.about["kind"]
        values = inputs.read_values(X if isinstance(X, RawTable) else frames.as_values(X, column, kind), column, kind)
        return ReadRows(self.encoding.embed(values), np.where(inputs.is_blank(values), "no values", "").astype(object))


def embed(X: Any, texts: Sequence[str] | None, encoder: str | None, last: Any = None) -> tuple[Any, ModelInputs]:
    """Replace the texts or images of X by their embeddings, and return how to do the same for new rows.

    `last` is what an earlier fit said of its encoder.
    """
    if isinstance(X, FileRows) and X.kind != "tabular":
        return _embed_column(X, encoder, last)
    if not texts:
        if encoder:
            raise InputError(Key("encoder"), " embeds the columns that ", Key("texts"), " names; name some")
        return X, ModelInputs()
    if isinstance(X, FileRows):
        fitted, parts = Texts.fit(X.parts, texts, encoder, last)
        return replace(X, parts=parts), ModelInputs(texts=fitted)
    if not frames.is_frame(X):
        raise InputError("it names columns, so X must be a data frame", key="texts")
    fitted, (table,) = Texts.fit([frames.as_table(X)], texts, encoder, last)
    return table.cells, ModelInputs(texts=fitted)


def texts_in(X: Any, texts: Sequence[str] | None) -> list[str]:
    """Return each row's texts as one, or nothing if X has none."""
    names = X.names if isinstance(X, FileRows) and X.kind == "text" else texts
    if not names:
        return []
    tables = X.parts if isinstance(X, FileRows) else [frames.as_table(X)]
    return list(map(" ".join, zip(*(texts_of(tables, name).to_pylist() for name in names), strict=True)))


def _embed_column(rows: FileRows, encoder: str | None, last: Any) -> tuple[np.ndarray, ModelInputs]:
    settings: dict[str, Any] = {"model": encoder} if encoder else {}
    settings |= {"size": rows.image_size, "pooling": "mean"} if rows.kind == "image" else {"long_texts": "windows"}
    (name,) = rows.names
    values = pa.chunked_array(
        [chunk for part in rows.parts for chunk in inputs.read_values(part, name, rows.kind).chunks]
    )
    encoding = Encoding.for_fitting(rows.kind, name, settings, values, last)
    return encoding.embed(values), ModelInputs(encoder=encoding.about)
