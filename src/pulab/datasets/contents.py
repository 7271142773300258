"""From a catalog entry's source to inputs and classes, with an account of how they were read."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from pulab._support.limits import check_memory
from pulab.core.folds import equal_in, equal_rows, number_groups, without_common
from pulab.datasets import observed
from pulab.datasets.entry import Entry
from pulab.datasets.sources import read_source
from pulab.datasets.splits import DROPPED, UNKNOWN, Labels
from pulab.errors import InputError, listing
from pulab.tables import checks
from pulab.tables.checks import check_columns, hints
from pulab.tables.columns import inputs, tabular
from pulab.tables.columns.classes import Classes, class_key
from pulab.tables.columns.layout import Layout
from pulab.tables.columns.tabular import MISSING, Column
from pulab.tables.columns.totals import check_no_total
from pulab.tables.readers import RawTable, Reading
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
    if entry.labeled and test:
        train = observed.with_truth_column(train, test[0], label)
    roles = [entry.group] if entry.group else []
    ignored = [*entry.ignore, *([] if entry.features else roles), *filter(None, [entry.labeled])]
    names = inputs.feature_names(train, label, entry.features, ignored)
    names = names if entry.kind == "tabular" else [inputs.single_name(train, names, entry.kind)]
    for typed in entry.types:
        train.find(typed)
    for part in test:
        _check_not_hidden(part, train, label)
    table = RawTable.stack([train.select(list(dict.fromkeys([*names, *map(train.find, [label, *roles])]))), *test])

    columns = _table_columns(table, names, parts, entry) if entry.kind == "tabular" else []
    classes = Classes.read(table, label, entry.classes)
    labels = Labels(_binary(table, label, classes, entry), np.arange(len(table)) >= len(train))
    if entry.labeled:
        labels = labels._replace(labeled=np.pad(observed.read_labeled(train, entry), (0, len(table) - len(train))))
    _check_both_classes(parts, classes, labels)
    notes = [*table.notes, *(f"{part}: {len(part)} rows" for part in parts), *_class_notes(classes, labels)]
    unused = [
        name
        for name in train.names
        if name not in table.names and not (entry.labeled and name == train.find(entry.labeled))
    ]
    if unused:
        notes.append(f"columns left out: {listing(unused)}")
    warnings = [*table.warnings, *hints.class_warnings(classes, labels.y == 0)]
    groups = _groups(table, entry.group) if entry.group else None

    if columns:
        named = range(len(columns)) if entry.features else ()
        can_group = groups is None and not entry.checksum  # groups would change the checksum that it is pinned to
        checked = check_columns(columns, _as_checked(labels), table, named=named, can_group=can_group)
        columns = [columns[place] for place in checked.features]
        groups = checked.groups if groups is None else groups
        notes += tabular.describe(columns)
        warnings += map(str, checked.warnings)
        flat = [(column, values) for column, _, values in tabular.flatten(columns)]
        cells = pa.table([values for _, values in flat], [column.name for column, _ in flat])
        cells = cells.replace_schema_metadata({"layout": json.dumps(Layout.of(columns).as_json())})
        categorical = [i for i, (column, _) in enumerate(flat) if column.kind == "category"]
    else:
        values = inputs.read_values(table, names[0], entry.kind)
        empty = inputs.is_blank(values).sum()
        notes.append(f"column {names[0]!r}: {entry.kind}" + (f", {empty} empty" if empty else ""))
        cells = pa.table([values], names)
        categorical = []
    labels = labels._replace(equal=_equal_rows(cells), groups=groups)
    return Contents(cells, categorical, labels, [*notes, *_copy_notes(labels)], warnings, revision)


def _as_checked(labels: Labels) -> checks.RowLabels:
    labeled = None if labels.labeled is None else np.where(labels.is_test, np.nan, labels.labeled)
    return checks.RowLabels(labeled=labeled, classes=np.where(labels.is_known, labels.y, np.nan))


def _table_columns(table: RawTable, names: list[str], parts: list[RawTable], entry: Entry) -> list[Column]:
    check_memory(8 * len(table) * len(names), table)
    columns = tabular.read_columns(table, names, entry)
    for start, part in zip((0, len(parts[0])), parts, strict=False):
        of_part = [replace(column, values=column.values[start : start + len(part)]) for column in columns]
        check_no_total(table.slice(start, len(part)), of_part)
    return columns


def _equal_rows(inputs: pa.Table) -> np.ndarray:
    if inputs.column(0).type != pa.float64():
        return equal_rows([hashlib.sha256(value.as_buffer()).hexdigest() for value in inputs.column(0)])
    return equal_in(column.to_numpy() for column in inputs.columns)


def _groups(table: RawTable, name: str) -> np.ndarray:
    (column,) = tabular.read_columns(table, [table.find(name)], Reading(types={name: "category"}))
    return number_groups(column.values)


def _copy_notes(labels: Labels) -> Iterator[str]:
    if not labels.is_test.any():
        return
    assert labels.equal is not None
    rows = np.arange(len(labels.y))
    whole = len(labels.split(rows)[1])
    for blocks, cause in ((without_common(labels.equal), "a duplicate"), (labels.groups, "their group")):
        lost = whole - len(labels.split(rows, blocks)[1])
        if lost:
            yield f"{lost} test rows have {cause} in the training split; the safe protocol leaves them out"


def _renamed(table: RawTable, entry: Entry) -> RawTable:
    renaming = {fold(old): new for old, new in entry.rename.items()}
    names = [renaming.get(fold(name), name) for name in table.names]
    return table.renamed(names) if names != table.names else table


def _check_not_hidden(test: RawTable, train: RawTable, label: str) -> None:
    """Refuse a test split whose classes are hidden.

    A competition's test split has no labels, or the hub's -1 in their place.
    """

    def classes(part: RawTable) -> set[str]:
        return set(map(class_key, Classes.read(replace(part, class_names={}), label).names)) - {""}

    if not test.has(label) or classes(test) <= {"-1"} - classes(train):
        raise InputError(
            f"{test} hides its classes: column {label!r} is absent, empty or -1 throughout. "
            "Set use_test_split: false, to cut test rows from the training split"
        )


def _binary(table: RawTable, label: str, classes: Classes, entry: Entry) -> np.ndarray:
    """1 for a positive row, 0 for a negative one, and `DROPPED` or, where labels were observed, `UNKNOWN`."""
    is_dropped = classes.rows_of(entry.drop, "drop") | (classes.is_empty & bool(entry.labeled))
    rows = np.flatnonzero(classes.is_empty & ~is_dropped)
    if len(rows):
        others = f" (nor in {len(rows) - 1} more)" if len(rows) > 1 else ""
        problem = f"no label{others}. A study needs every true class: fill it in, or set drop: [''] to skip such rows"
        raise table.fault(table.find(label), rows[0], problem)
    y = np.where(is_dropped, UNKNOWN if entry.labeled else DROPPED, classes.rows_of(entry.positive, "positive")).astype(
        np.int8
    )
    negatives = classes.counts(y == 0)
    for name in negatives if len(negatives) > 1 and not classes.numbered else ():
        if name.lower() in MISSING:
            problem = f"{name!r} may mean that the class is missing, in {negatives[name]} rows. If so, list it under "
            problem += "'drop'. If it is a class, list all of them under 'classes'"
            raise table.fault(table.find(label), int(np.argmax(classes.codes == classes.names.index(name))), problem)
    return y


def _check_both_classes(parts: list[RawTable], classes: Classes, labels: Labels) -> None:
    sides = list(zip(parts, (~labels.is_test, labels.is_test), strict=False))
    for part, in_part in sides if labels.labeled is None else sides[-1:]:
        found = np.unique(labels.y[in_part & labels.is_known])
        if len(found) < 2:
            raise InputError(
                f"{part} holds one class only: no row is {'negative' if 1 in found else 'positive'} among the "
                f"labels {listing(classes.counts(in_part))}; check 'positive' and the data"
            )


def _class_notes(classes: Classes, labels: Labels) -> Iterator[str]:
    for side, value in (("positive", 1), ("negative", 0), ("dropped", DROPPED), ("unknown", UNKNOWN)):
        counts = list(classes.counts(labels.y == value).items())
        if counts:
            shown = ", ".join(f"{name!r} ({count})" for name, count in counts[:25])
            yield f"{side}: {shown}{f' and {len(counts) - 25} more' if len(counts) > 25 else ''}"
    if labels.labeled is not None:
        wrong = (labels.labeled & (labels.y == 0)).sum()
        yield f"labeled: {labels.labeled.sum()} rows" + (f", of which {wrong} are truly negative" if wrong else "")
