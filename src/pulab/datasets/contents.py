"""From a catalog entry's source to inputs and classes, with an account of how they were read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pulab._support.limits import check_memory
from pulab.datasets.entry import Entry
from pulab.datasets.sources import read_source
from pulab.datasets.splits import DROPPED, Labels
from pulab.errors import InputError, listing
from pulab.tables.columns import audit, inputs, tabular
from pulab.tables.columns.classes import Classes, class_key
from pulab.tables.columns.totals import check_no_total
from pulab.tables.readers import RawTable
from pulab.tables.readers.raw import fold


@dataclass(frozen=True)
class Contents:
    inputs: pa.Table  # float64 columns, or one of texts or of image files
    categorical: list[int]
    labels: Labels
    notes: list[str]
    warnings: list[str]
    revision: str | None


def read_contents(name: str, entry: Entry, downloads: Path) -> Contents:
    splits, revision = read_source(name, entry, downloads)
    parts = [splits["train"]]
    if entry.use_test_split and "test" in splits:
        parts.append(splits["test"])
    for part in parts:
        if not len(part):
            raise InputError(f"{part} has no rows")
    label = entry.label
    parts = [_renamed(part, entry) for part in parts]
    train, *test = parts
    names = inputs.feature_names(train, label, entry.features, entry.ignore)
    names = names if entry.kind == "tabular" else [inputs.single_name(train, names, entry.kind)]
    for typed in entry.types:
        train.find(typed)
    for part in test:
        _check_not_hidden(part, train, label)
    table = RawTable.stack([train.select([*names, label]), *test])

    classes = Classes.read(table, label, entry.classes)
    labels = Labels(_binary(table, label, classes, entry), np.arange(len(table)) >= len(train))
    _check_both_classes(parts, classes, labels)
    notes = [*table.notes, *(f"{part}: {len(part)} rows" for part in parts), *_class_notes(classes, labels)]
    unused = [name for name in train.names if name not in table.names]
    if unused:
        notes.append(f"columns left out: {listing(unused)}")
    warnings = [*table.warnings, *audit.class_warnings(classes, labels.y == 0)]

    if entry.kind == "tabular":
        check_memory(8 * len(table) * len(names), table)
        columns = tabular.read_columns(table, names, entry)
        for start, part in zip((0, len(train)), parts, strict=False):
            of_part = [replace(column, values=column.values[start : start + len(part)]) for column in columns]
            check_no_total(table.slice(start, len(part)), of_part)
        notes += tabular.describe(columns)
        warnings += map(str, audit.column_warnings(columns, labels.y == 1, np.flatnonzero(labels.y != DROPPED)))
        flat = [(column, values) for column, _, values in tabular.flatten(columns)]
        cells = pa.table([values for _, values in flat], [column.name for column, _ in flat])
        categorical = [i for i, (column, _) in enumerate(flat) if column.kind == "category"]
        return Contents(cells, categorical, labels, notes, warnings, revision)

    values = inputs.read_values(table, names[0], entry.kind)
    empty = pc.sum(pc.equal(pc.binary_length(values), 0)).as_py()
    notes.append(f"column {names[0]!r}: {entry.kind}" + (f", {empty} empty" if empty else ""))
    return Contents(pa.table([values], names), [], labels, notes, warnings, revision)


def _renamed(table: RawTable, entry: Entry) -> RawTable:
    renaming = {fold(old): new for old, new in entry.rename.items()}
    names = [renaming.get(fold(name), name) for name in table.names]
    return table.renamed(names) if names != table.names else table


def _check_not_hidden(test: RawTable, train: RawTable, label: str) -> None:
    """A competition's test split has no labels, or the hub's -1 in their place."""

    def classes(part: RawTable) -> set[str]:
        return set(map(class_key, Classes.read(replace(part, class_names={}), label).names)) - {""}

    if not test.has(label) or classes(test) <= {"-1"} - classes(train):
        raise InputError(
            f"{test} hides its classes: column {label!r} is absent, empty or -1 throughout. "
            "Set use_test_split: false, to cut test rows from the training split"
        )


def _binary(table: RawTable, label: str, classes: Classes, entry: Entry) -> np.ndarray:
    """1 for a positive row, 0 for a negative one, and `DROPPED`."""
    is_dropped = classes.rows_of(entry.drop, "drop")
    rows = np.flatnonzero(classes.is_empty & ~is_dropped)
    if len(rows):
        others = f" (nor in {len(rows) - 1} more)" if len(rows) > 1 else ""
        problem = f"no label{others}. A study needs every true class: fill it in, or set drop: [''] to skip such rows"
        raise table.fault(table.find(label), rows[0], problem)
    return np.where(is_dropped, DROPPED, classes.rows_of(entry.positive, "positive")).astype(np.int8)


def _check_both_classes(parts: list[RawTable], classes: Classes, labels: Labels) -> None:
    for part, in_part in zip(parts, (~labels.is_test, labels.is_test), strict=False):
        found = np.unique(labels.y[in_part & (labels.y != DROPPED)])
        if len(found) < 2:
            raise InputError(
                f"{part} holds one class only: no row is {'negative' if 1 in found else 'positive'} among the "
                f"labels {listing(classes.counts(in_part))}; check 'positive' and the data"
            )


def _class_notes(classes: Classes, labels: Labels) -> Iterator[str]:
    for side, value in (("positive", 1), ("negative", 0), ("dropped", DROPPED)):
        counts = list(classes.counts(labels.y == value).items())
        if counts:
            shown = ", ".join(f"{name!r} ({count})" for name, count in counts[:25])
            yield f"{side}: {shown}{f' and {len(counts) - 25} more' if len(counts) > 25 else ''}"
