"""A user's rows with the columns `score` and `prediction`, and what those mean."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pulab.classifier.fitted import Fitted, Rows
from pulab.cli import flags as pu_file
from pulab.cli.terminal import note
from pulab.errors import InputError
from pulab.tables.readers import RawTable
from pulab.tables.readers.chunks import read_chunks
from pulab.tables.writing import write_chunks

ADDED = ("score", "prediction")


def check_names(table: RawTable, prefix: str) -> None:
    for name in ADDED:
        if table.has(prefix + name):
            raise InputError(f"{table} has a column {table.find(prefix + name)!r} already; add a --prefix such as pu_")


def with_scores(cells: pa.Table, probabilities: np.ndarray, prefix: str) -> pa.Table:
    for i, field in enumerate(cells.schema):
        is_image = pa.types.is_struct(field.type) and {part.name for part in field.type} == {"bytes", "path"}
        if is_image and pa.types.is_null(field.type.field("bytes").type):  # from a folder
            cells = cells.set_column(i, field.name, pc.struct_field(cells.column(i), "path"))
    for name, values in zip(ADDED, (probabilities, (probabilities > 0.5).astype(np.int8)), strict=True):
        cells = cells.append_column(prefix + name, pa.array(values))
    return cells


def write(chunks: Iterable[pa.Table], path: Path, semicolons: bool) -> int:
    rows, guarded = write_chunks(chunks, path, semicolons)
    if guarded:
        note(f"Cells that start like a formula got an apostrophe in front ({guarded}). A .parquet file needs none.")
    return rows


def meaning(model: Fitted, rows: Rows) -> str:
    if model.scenario == "cc":
        return "the probability that a row of the population is positive, which in cc data holds for unlabeled rows too"
    if rows == "new":
        return "the probability that a new row is positive. For rows that stayed unlabeled, use --rows unlabeled"
    return "the probability that a row is positive, given that it stayed unlabeled"


def write_ranking(
    options: Namespace, table: RawTable, labeled: np.ndarray, probabilities: np.ndarray, model: Fitted
) -> None:
    # Read again as `predict` would, which keeps a Parquet file's index.
    chunks = read_chunks(options.unlabeled or options.file, table.names, pu_file.reading_of(options))
    cells = pa.concat_tables(chunk.cells for chunk in chunks)
    unlabeled = np.flatnonzero(~labeled)
    order = unlabeled[np.argsort(-probabilities[unlabeled], kind="stable")]
    ranked = with_scores(cells, probabilities, options.prefix).take(order)
    write((pa.table(batch) for batch in ranked.to_batches(5000)), options.scores, table.has_semicolons)
    print(
        f"\nRanked the {len(order)} unlabeled rows in {options.scores}. About {probabilities[order].sum():.0f} are "
        f"positive, and {(probabilities[order] > 0.5).sum()} score above 0.5.\nThe score is "
        f"{meaning(model, 'unlabeled')}. It comes from models that never saw the row."
    )
