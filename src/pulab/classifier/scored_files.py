"""Write a user's rows with the columns `score` and `prediction`."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit

from pulab._support.outputs import Output, check_outputs
from pulab.classifier import explanation
from pulab.classifier.fitted import Fitted, Rows
from pulab.core.scenarios import is_one_sample
from pulab.errors import InputError, Key
from pulab.estimation.hidden import Top
from pulab.tables.columns.classes import Classes, class_key
from pulab.tables.pu_file import PUTable
from pulab.tables.ranges import Drift
from pulab.tables.readers import RawTable, Reading
from pulab.tables.readers.chunks import read_chunks
from pulab.tables.readers.raw import Dialect
from pulab.tables.writing import write_chunks

log = logging.getLogger(__name__)

ADDED = ("score", "prediction")
REASONS = [(f"reason_{number}", f"effect_{number}") for number in (1, 2, 3)]
FEWEST_TO_JUDGE = 100


class Budget(NamedTuple):
    """Which rows are predicted positive."""

    threshold: float = 0.5
    top: int | None = None  # then only so many are written, the highest first


class Scored(NamedTuple):
    model: Fitted
    rows: int
    positives: int  # the rows that are predicted so
    top: Top | None  # what they hold, if there are some and it has a ground
    kind: Rows  # what the rows were taken for
    label: str | None  # the column that decided that


class Chunk(NamedTuple):
    cells: pa.Table
    x: np.ndarray
    probabilities: np.ndarray
    is_labeled: np.ndarray

    def take(self, rows: np.ndarray) -> "Chunk":
        return Chunk(self.cells.take(rows), self.x[rows], self.probabilities[rows], self.is_labeled[rows])


def score_file(
    model_file: Path,
    file: Path,
    out: Path,
    *,
    reading: Reading,
    rows: Rows | None,
    prefix: str,
    encoder: str | None,
    budget: Budget,
    force: bool = False,
    explains: bool = False,
) -> Scored:
    """A chunk at a time. `encoder` is the place of the model's encoder, if it has moved."""
    check_outputs([Output("out", out, "rows")], [file, model_file])
    model = Fitted.load(model_file)
    if not (model.layout or "encoder" in model.about):
        raise InputError(f"{model_file} was fitted on an array, whose columns have no names; fit it on a data frame")
    if explains:
        explanation.check_explicable(model, "explain")
    names = model.layout.names if model.layout else [model.about["encoder"]["column"]]
    chunks = filter(len, read_chunks(file, names, reading))
    first = next(chunks, None)
    if first is None:
        raise InputError(f"{file} has no rows")
    check_names(first, prefix, (*ADDED, *(name for pair in REASONS for name in pair)) if explains else ADDED)
    reader = model.reader(reading, encoder)
    label = None if rows else _label_in(first, model)
    kind: Rows = rows or ("unlabeled" if label else "new")
    drift = Drift(model.about.get("usual"))
    is_checked = model.layout and not force
    scores = []
    threshold = -1 if budget.top else budget.threshold

    def scored_chunks() -> Iterator[Chunk]:
        for chunk in chain([first], chunks):
            x = reader.read(chunk)
            if is_checked:
                drift.add(x)
            is_labeled = _labeled(chunk, model) if label else np.zeros(len(chunk), bool)
            probabilities = np.where(is_labeled, 1, expit(model.logits(x, kind)))
            scored = Chunk(chunk.cells, x, probabilities, is_labeled)
            scored = scored.take(np.flatnonzero(~is_labeled)) if budget.top else scored
            scores.append(scored.probabilities)
            yield scored
        if is_checked:  # before the output takes its place
            reader.check_no_total()
            drift.check(file)

    def as_written(chunk: Chunk) -> pa.Table:
        table = _with_scores(chunk.cells, chunk.probabilities, prefix, threshold)
        return _with_reasons(table, chunk, model, kind, prefix) if explains else table

    kept = [_highest(scored_chunks(), budget.top)] if budget.top else scored_chunks()
    written = write(map(as_written, kept), out, first.dialect)
    probabilities = np.concatenate(scores)
    positives = min(written, int((probabilities > threshold).sum()))
    for warning in [*first.warnings, *(reader.warnings() if model.layout else [])]:
        log.warning(warning)
    if not model.about["has_signal"]:
        log.warning("this model was no better than chance when it was fitted")
    if budget == Budget() and written >= FEWEST_TO_JUDGE and positives in (0, written):
        log.warning(
            "every row has the same prediction. Likely causes: a wrong prior or scenario at the fit, features that "
            "say little, or rows that are unlike the fitted ones"
        )
    unknown = probabilities[probabilities < 1] if label else probabilities
    listed = positives - (len(probabilities) - len(unknown))
    top = model.tops(unknown, np.array([listed]), kind)[0] if listed > 0 and model.quality else None
    return Scored(model, written, positives, top, kind, label)


def _label_in(table: RawTable, model: Fitted) -> str | None:
    """The fit's label column, where it makes a difference."""
    column = model.about.get("label", {}).get("column")
    return table.find(column) if column and table.has(column) and is_one_sample(model.scenario) else None


def _labeled(table: RawTable, model: Fitted) -> np.ndarray:
    label = model.about["label"]
    classes = Classes.read(table, label["column"])
    positive = set(map(class_key, label["positive"]))
    return np.array([class_key(name) in positive for name in classes.names])[classes.codes]


def _highest(chunks: Iterator[Chunk], count: int) -> Chunk:
    """Of equal rows the earlier comes first."""
    best: list[Chunk] = []
    for chunk in chunks:
        cells, *arrays = zip(*best, chunk, strict=True)
        both = Chunk(pa.concat_tables(cells), *map(np.concatenate, arrays))
        best = [both.take(np.argsort(-both.probabilities, kind="stable")[:count])]
    return best[0]


def _with_reasons(table: pa.Table, chunk: Chunk, model: Fitted, rows: Rows, prefix: str) -> pa.Table:
    """The columns with the largest effects. A row that scores 1 by its label has none."""
    assert model.layout
    effects = explanation.effects(model, chunk.x, rows)
    largest_first = np.argsort(-np.abs(effects), axis=1, kind="stable")
    for (reason, effect), columns in zip(REASONS, largest_first.T, strict=False):
        values = effects[np.arange(len(effects)), columns].round(2)
        is_blank = chunk.is_labeled | (values == 0)
        table = table.append_column(prefix + reason, pa.array(np.array(model.layout.names)[columns], mask=is_blank))
        table = table.append_column(prefix + effect, pa.array(values, mask=is_blank))
    return table


def write_ranking(
    table: PUTable, probabilities: np.ndarray, rows: np.ndarray, threshold: float, out: Path, prefix: str
) -> None:
    ranked = _with_scores(cells_of(table).take(rows), probabilities[rows], prefix, threshold)
    write((ranked.slice(start, 5000) for start in range(0, max(1, len(rows)), 5000)), out, table.pool.dialect)


def cells_of(table: PUTable) -> pa.Table:
    """Of the pool, read again as `score_file` would, which keeps a Parquet file's index."""
    file = table.file
    chunks = read_chunks(file.unlabeled or file.path, table.pool.names, file.reading)
    return with_paths(pa.concat_tables(chunk.cells for chunk in chunks))


def with_paths(cells: pa.Table) -> pa.Table:
    """Images from a folder are written as their paths."""
    for i, field in enumerate(cells.schema):
        is_image = pa.types.is_struct(field.type) and {part.name for part in field.type} == {"bytes", "path"}
        if is_image and pa.types.is_null(field.type.field("bytes").type):
            cells = cells.set_column(i, field.name, pc.struct_field(cells.column(i), "path"))
    return cells


def check_names(table: RawTable, prefix: str, added: Sequence[str] = ADDED) -> None:
    for name in added:
        if table.has(prefix + name):
            taken = table.find(prefix + name)
            raise InputError(f"{table} has a column {taken!r} already; add a ", Key("prefix"), " such as pu_")


def _with_scores(cells: pa.Table, probabilities: np.ndarray, prefix: str, threshold: float = 0.5) -> pa.Table:
    cells = with_paths(cells)
    for name, values in zip(ADDED, (probabilities, (probabilities > threshold).astype(np.int8)), strict=True):
        cells = cells.append_column(prefix + name, pa.array(values))
    return cells


def write(chunks: Iterable[pa.Table], path: Path, dialect: Dialect) -> int:
    written = write_chunks(chunks, path, dialect)
    if written.guarded:
        log.info(
            "Cells that start like a formula got an apostrophe in front (%d). A .parquet file needs none.",
            written.guarded,
        )
    return written.rows
