"""Texts beside a table. Each text column becomes a short vector, which every model then reads as it reads numbers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pulab.encoders.encoding import Encoding
from pulab.errors import InputError, Key, listing
from pulab.estimation.threads import one_thread
from pulab.tables.columns import inputs
from pulab.tables.new_rows import FittedColumns, RowReader
from pulab.tables.readers import RawTable, Reading

# The principal components that are kept of all text columns together. So few leave the table narrow enough for trees.
COMPONENTS = 96
FEWEST_COMPONENTS = 16
TEXTS_A_COMPONENT = 10
FITTING_TEXTS = 20_000


class Projection(NamedTuple):
    centre: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, embeddings: np.ndarray, most: int) -> Self:
        """Find the embeddings' principal components. No label is used."""
        centre = embeddings.mean(axis=0)
        with one_thread():
            _, _, axes = np.linalg.svd(embeddings - centre, full_matrices=False)
        return cls(centre, axes[: np.clip(len(embeddings) // TEXTS_A_COMPONENT, 1, most)].T.copy())


class Texts(NamedTuple):
    encoder: dict[str, Any]  # what a model says of it
    projections: dict[str, Projection]  # by column

    @classmethod
    def fit(
        cls, tables: Sequence[RawTable], names: Sequence[str], encoder: str | None, last: Any
    ) -> tuple[Self, list[RawTable]]:
        """Embed and project the text columns. Also return the tables, with vectors in place of those columns."""
        columns = {tables[0].find(name): texts_of(tables, name) for name in names}
        settings = {"long_texts": "windows"} | ({"model": encoder} if encoder else {})
        encoding = Encoding.for_fitting("text", listing(columns), settings, next(iter(columns.values())), last)
        most = max(FEWEST_COMPONENTS, COMPONENTS // len(columns))
        projections = {}
        vectors = {}
        for name, texts in columns.items():
            embeddings, places = _embedded(texts, encoding)
            projections[name] = Projection.fit(embeddings[:: 1 + len(embeddings) // FITTING_TEXTS], most)
            vectors[name] = _projected(embeddings, projections[name])[places]
        ends = np.cumsum([len(table) for table in tables])
        parts = [
            {name: v[end - len(t) : end] for name, v in vectors.items()} for t, end in zip(tables, ends, strict=True)
        ]
        return cls(encoding.about, projections), list(map(_with_vectors, tables, parts))

    def applied(self, table: RawTable, encoding: Encoding) -> RawTable:
        vectors = {}
        for name, projection in self.projections.items():
            if table.has(name):  # the reader names all that lack
                embeddings, places = _embedded(texts_of([table], name), encoding)
                vectors[name] = _projected(embeddings, projection)[places]
        return _with_vectors(table, vectors)


class ReaderWithTexts(RowReader):
    def __init__(self, columns: FittedColumns, reading: Reading, texts: Texts, encoding: Encoding) -> None:
        super().__init__(columns, reading)
        self.texts = texts
        self.encoding = encoding

    def _prepared(self, table: RawTable) -> RawTable:
        return self.texts.applied(table, self.encoding)

    def _is_filled(self, source: Any, x: np.ndarray) -> np.ndarray:
        """Mark the rows that have a text. An empty text has an embedding too, so its cell decides."""
        assert self.columns.layout
        is_filled = super()._is_filled(source, x)
        for name in self.texts.projections:
            is_filled[:, self.columns.layout.names.index(name)] = ~inputs.is_blank(texts_of([source], name))
        return is_filled


def texts_of(tables: Sequence[RawTable], name: str) -> pa.ChunkedArray:
    try:
        parts = [inputs.read_texts(table, name) for table in tables]
    except InputError as error:
        if error.key != "features":
            raise
        raise InputError(f"{tables[0]}, column {name!r}, holds no texts; leave it out of ", Key("texts")) from None
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], pa.large_string())


def _embedded(texts: pa.ChunkedArray, encoding: Encoding) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct texts' embeddings and each row's index into them, so duplicates stay exactly equal."""
    distinct = texts.unique()
    return encoding.embed(pa.chunked_array([distinct])), pc.index_in(texts, distinct).to_numpy()


def _projected(embeddings: np.ndarray, projection: Projection) -> np.ndarray:
    return (embeddings - projection.centre) @ projection.axes


def _with_vectors(table: RawTable, vectors: dict[str, np.ndarray]) -> RawTable:
    cells = table.cells
    for name, values in vectors.items():
        spelled = table.find(name)
        column = pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
        cells = cells.set_column(table.names.index(spelled), spelled, column)
    return replace(table, cells=cells)
