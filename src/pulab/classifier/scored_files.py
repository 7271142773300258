"""Write a user's rows with the columns `score` and `prediction`."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit

from pulab._support.outputs import Output, check_outputs
from pulab.classifier.fitted import Fitted, Rows
from pulab.core.scenarios import is_one_sample
from pulab.errors import InputError, Key
from pulab.estimation.hidden import Top, expected_in_top
from pulab.tables.columns.classes import Classes, class_key
from pulab.tables.columns.layout import LayoutReader
from pulab.tables.pu_file import PUTable
from pulab.tables.ranges import Drift
from pulab.tables.readers import RawTable, Reading
from pulab.tables.readers.chunks import read_chunks
from pulab.tables.readers.raw import Dialect
from pulab.tables.writing import write_chunks

log = logging.getLogger(__name__)

ADDED = ("score", "prediction")
FEWEST_TO_JUDGE = 100


class Ranking(NamedTuple):
    top: Top  # the rows that were written
    predicted_positives: int


class Budget(NamedTuple):
    """Which rows are predicted positive."""

    threshold: float = 0.5
    top: int | None = None  # then only so many are written, the highest first


class Scored(NamedTuple):
    model: Fitted
    rows: int
    predicted: Top | None  # those that are predicted positive, if any is
    kind: Rows  # what the rows were taken for
    label: str | None  # the column that decided that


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
) -> Scored:
    """A chunk at a time. `encoder` is the place of the model's encoder, if it has moved."""
    check_outputs([Output("out", out, "rows")], [file, model_file])
    model = Fitted.load(model_file)
    if not (model.layout or "encoder" in model.about):
        raise InputError(f"{model_file} was fitted on an array, whose columns have no names; fit it on a data frame")
    names = model.layout.names if model.layout else [model.about["encoder"]["column"]]
    chunks = filter(len, read_chunks(file, names, reading))
    first = next(chunks, None)
    if first is None:
        raise InputError(f"{file} has no rows")
    check_names(first, prefix)
    reader = _reader_for(model, reading, encoder)
    label = None if rows else _label_in(first, model)
    kind: Rows = rows or ("unlabeled" if label else "new")
    drift = Drift(model.about.get("usual"))
    is_checked = model.layout and not force
    scores = []
    threshold = -1 if budget.top else budget.threshold

    def scored_chunks() -> Iterator[pa.Table]:
        for chunk in chain([first], chunks):
            x = reader.read(chunk)
            if is_checked:
                drift.add(x)
            is_labeled = _labeled(chunk, model) if label else np.zeros(len(chunk), bool)
            probabilities = np.where(is_labeled, 1, expit(model.logits(x, kind)))
            is_listed = ~is_labeled if budget.top else np.ones(len(chunk), bool)
            scores.append(probabilities[is_listed])
            yield _with_scores(chunk.cells, probabilities, prefix, threshold).filter(is_listed)
        if is_checked:  # before the output takes its place
            reader.check_no_total()
            drift.check(file)

    kept = [_highest(scored_chunks(), budget.top)] if budget.top else scored_chunks()
    written = _write(kept, out, first.dialect)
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
    predicted = expected_in_top(probabilities, positives, model.prior_factors(kind)) if positives else None
    return Scored(model, written, predicted, kind, label)


def _label_in(table: RawTable, model: Fitted) -> str | None:
    """The fit's label column, where it makes a difference."""
    column = model.about.get("label", {}).get("column")
    return table.find(column) if column and table.has(column) and is_one_sample(model.scenario) else None


def _labeled(table: RawTable, model: Fitted) -> np.ndarray:
    label = model.about["label"]
    classes = Classes.read(table, label["column"])
    positive = set(map(class_key, label["positive"]))
    return np.array([class_key(name) in positive for name in classes.names])[classes.codes]


def _highest(chunks: Iterator[pa.Table], count: int) -> pa.Table:
    """By the score, which is the last column but one. Of equal rows the earlier comes first."""
    best = None
    for chunk in chunks:
        both = chunk if best is None else pa.concat_tables([best, chunk])
        best = both.take(np.argsort(-both.column(-2).to_numpy(), kind="stable")[:count])
    return best


def write_ranking(table: PUTable, probabilities: np.ndarray, top: Top, out: Path, prefix: str) -> Ranking:
    """The unlabeled rows, most likely positives first."""
    file, pool = table.file, table.pool
    # Read again as `score_file` would, which keeps a Parquet file's index.
    chunks = read_chunks(file.unlabeled or file.path, pool.names, file.reading)
    cells = pa.concat_tables(chunk.cells for chunk in chunks)
    unlabeled = np.flatnonzero(~table.labeled)
    order = unlabeled[np.argsort(-probabilities[unlabeled], kind="stable")][: top.rows]
    ranked = _with_scores(cells, probabilities[: len(pool)], prefix).take(order)
    _write((pa.table(batch) for batch in ranked.to_batches(5000)), out, pool.dialect)
    return Ranking(top, int((probabilities[order] > 0.5).sum()))


def check_names(table: RawTable, prefix: str) -> None:
    for name in ADDED:
        if table.has(prefix + name):
            taken = table.find(prefix + name)
            raise InputError(f"{table} has a column {taken!r} already; add a ", Key("prefix"), " such as pu_")


def _reader_for(model: Fitted, reading: Reading, encoder: str | None) -> Any:
    if model.layout:
        return LayoutReader(model.layout, reading)
    from pulab.encoders.encoding import Encoding  # torch takes seconds to import

    return Encoding.as_fitted(model.about["encoder"], encoder)


def _with_scores(cells: pa.Table, probabilities: np.ndarray, prefix: str, threshold: float = 0.5) -> pa.Table:
    for i, field in enumerate(cells.schema):
        is_image = pa.types.is_struct(field.type) and {part.name for part in field.type} == {"bytes", "path"}
        if is_image and pa.types.is_null(field.type.field("bytes").type):  # from a folder
            cells = cells.set_column(i, field.name, pc.struct_field(cells.column(i), "path"))
    for name, values in zip(ADDED, (probabilities, (probabilities > threshold).astype(np.int8)), strict=True):
        cells = cells.append_column(prefix + name, pa.array(values))
    return cells


def _write(chunks: Iterable[pa.Table], path: Path, dialect: Dialect) -> int:
    written = write_chunks(chunks, path, dialect)
    if written.guarded:
        log.info(
            "Cells that start like a formula got an apostrophe in front (%d). A .parquet file needs none.",
            written.guarded,
        )
    return written.rows
