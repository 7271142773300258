"""The data of `pulab fit` and `diagnose`: one file with a label column, or a file of positives and a pool."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pulab._support.limits import check_memory
from pulab.cli import flags as pu_file
from pulab.cli.terminal import note, warn
from pulab.errors import InputError, listing
from pulab.tables.columns import audit, inputs, tabular
from pulab.tables.columns.classes import Classes, class_key
from pulab.tables.columns.layout import Layout, LayoutReader, as_matrix
from pulab.tables.columns.tabular import MISSING, Column
from pulab.tables.readers import RawTable, Reading
from pulab.tables.readers.chunks import read_whole


class Source(NamedTuple):
    tables: list[RawTable]  # one, or the pool and then the positives
    labeled: np.ndarray  # for the rows of all
    names: list[str]  # of the features
    kind: str
    reading: Reading


class Features(NamedTuple):
    columns: np.ndarray
    layout: Layout | None
    about: dict[str, Any]


def read_source(options: Namespace) -> Source:
    reading = pu_file.reading_of(options)
    known = options.features or []
    if options.unlabeled:
        if options.label or options.positive or options.also_unlabeled:
            raise InputError(
                "with --unlabeled, every row of the first file is a positive; leave out --label and its values"
            )
        pool = read_whole(options.unlabeled, [*known, *options.ignore], reading)
        tables = [pool, read_whole(options.file, pool.names, reading)]
        label = None
        labeled = np.repeat([False, True], list(map(len, tables)))
    else:
        if not (options.label or options.file.is_dir()):
            raise InputError("name the column that marks the labeled rows with --label, or their pool with --unlabeled")
        label = options.label or "label"
        tables = [read_whole(options.file, [label], reading)]
    for table in tables:
        if not len(table):
            raise InputError(f"{table} has no rows")
        for text in table.warnings:
            warn(text)
    if label:
        labeled = _labeled(Classes.read(tables[0], label), options.positive, options.also_unlabeled)

    first = tables[0]
    first.select(options.category)
    kind = options.kind or ("image" if first.has("image") and pa.types.is_struct(first["image"].type) else "tabular")
    names = inputs.feature_names(first, label, options.features, options.ignore)
    if kind != "tabular":
        names = [inputs.single_name(first, names, kind)]
    if (options.encoder and kind == "tabular") or (options.image_size and kind != "image"):
        raise InputError("--encoder is for --kind text or image, and --image-size for images; add --kind, or drop it")
    note(f"Read {len(labeled)} rows, of which {labeled.sum()} are labeled.")
    return Source(tables, labeled, names, kind, reading)


def read_features(source: Source, options: Namespace) -> Features:
    if source.kind == "tabular":
        columns = _table_columns(source, are_named=bool(options.features))
        return Features(as_matrix(columns), Layout.of(columns), {})

    from pulab.encoders.encoding import Encoding  # torch takes seconds to import

    parts = (inputs.read_values(table, source.names[0], source.kind) for table in source.tables)
    values = pa.chunked_array([chunk for part in parts for chunk in part.chunks])
    settings: dict[str, Any] = {"model": options.encoder} if options.encoder else {}
    if source.kind == "image":
        settings |= {"size": options.image_size, "pooling": "mean"}
    encoding = Encoding.for_fitting(source.kind, source.names[0], settings, values)
    return Features(encoding.embed(values), None, {"encoder": encoding.about})


def _labeled(classes: Classes, positive: list[str] | None, also_unlabeled: list[str]) -> np.ndarray:
    blanks = [name for name in classes.names if name.lower() in MISSING]
    if len(blanks) == len(classes.names):
        raise InputError(f"{classes.place} is empty, so no row is labeled")
    if not positive:
        raise InputError(
            f"{classes.place} holds {listing(classes.names)}; name what marks a labeled row with --positive"
        )
    labeled = classes.rows_of(positive, "--positive")
    if labeled.all():
        raise InputError(
            f"{classes.place}: every row is labeled; add the unlabeled rows, or name them with --unlabeled"
        )
    is_explained = labeled | classes.rows_of(also_unlabeled, "--also-unlabeled")
    others = [name for name in classes.counts(~is_explained) if name not in blanks]
    if others and set(blanks) & set(classes.counts(~labeled)):
        shown = " ".join(others) if all(name.isalnum() and len(others) < 6 for name in others) else "VALUE ..."
        raise InputError(
            f"{classes.place} holds {listing(others, 5)} beside the positive value and blanks. What does "
            f"{others[0]!r} mean? If it is unlabeled, or a known negative from the same sample, add --also-unlabeled "
            f"{shown}. If it is a positive, add it to --positive. If those rows come from elsewhere, remove them"
        )
    if others and (len(others) > 1 or class_key(others[0]) not in ("0", "-1")):
        note(f"The rows with {listing(others, 10)} count as unlabeled.")
    return labeled


def _table_columns(source: Source, are_named: bool) -> list[Column]:
    first, *others = source.tables
    check_memory(8 * len(source.labeled) * len(source.names), first)
    columns = tabular.read_columns(first, source.names, source.reading)
    columns = columns if are_named else _usable(columns, first)
    for table in others:
        absent = [column.name for column in columns if not table.has(column.name)]
        if absent:
            raise InputError(
                f"{table} lacks {listing(absent)}, which {first} has; add them, or list them with --ignore"
            )
        # Read on its own, since the files may write numbers and dates differently.
        columns = [_with_levels_of(table, column) for column in columns]
        more = LayoutReader(Layout.of(columns), source.reading).columns(table)
        columns = [replace(a, values=np.concatenate([a.values, b.values])) for a, b in zip(columns, more, strict=True)]
    for line in tabular.describe(columns[:30]):
        note(f"  {line}")
    if len(columns) > 30:
        note(f"  and {len(columns) - 30} more columns")
    for text in audit.column_warnings(columns, source.labeled, np.arange(len(source.labeled))):
        warn(pu_file.with_flags(text))
    return columns


def _usable(columns: Sequence[Column], table: RawTable) -> list[Column]:
    """An id could tell the labeled rows by their place in the file, which says nothing about a new row."""
    ids = [column.name for column in columns if len(table) >= audit.FEWEST_ROWS and audit.looks_like_id(column)]
    empty = [column.name for column in columns if np.isnan(column.values).all()]
    usable = [column for column in columns if column.name not in {*ids, *empty}]
    if not usable:
        raise InputError(f"{table} has only ids, free text or empty columns; for texts, add --kind text")
    if ids:
        warn(f"left out as ids or free text: {listing(ids)}. To use one, see --features and --kind text")
    if empty:
        warn(f"left out as empty: {listing(empty)}")
    return usable


def _with_levels_of(table: RawTable, column: Column) -> Column:
    if column.kind != "category":
        return column
    (theirs,) = tabular.read_columns(table, [column.name], Reading(types={column.name: "category"}))
    return replace(column, levels=list(dict.fromkeys([*column.levels, *theirs.levels])))
