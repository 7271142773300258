"""PU data in a user's files: one with a label column, or a file of positives and a pool."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pulab.errors import InputError, Key
from pulab.tables.columns import inputs, tabular
from pulab.tables.columns.classes import Classes
from pulab.tables.columns.labels import read_labeled
from pulab.tables.columns.names import names_an_id
from pulab.tables.columns.tabular import Column
from pulab.tables.columns.totals import check_no_total
from pulab.tables.features import FileRows, read_below
from pulab.tables.readers import RawTable, Reading
from pulab.tables.readers.chunks import read_whole

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class PUFile:
    path: Path
    label: str | None = None
    positive: Sequence[str] = ()
    also_unlabeled: Sequence[str] = ()
    unlabeled: Path | None = None  # the pool, if every row of `path` is a positive
    kind: str | None = None
    features: Sequence[str] = ()
    texts: Sequence[str] = ()  # columns that are embedded, beside the others
    ignore: Sequence[str] = ()
    # Columns that say something about a row, and are no features unless they are named as such.
    id: str | None = None
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    by: str | None = None  # the groups that estimates are wanted for. It stays a feature.
    reading: Reading = field(default_factory=Reading)

    def read(self, minds_negatives: bool = True) -> "PUTable":
        label = self._label()
        if self.unlabeled:
            pool = _read_rows(self.unlabeled, [*self.features, *self.texts, *self.ignore], self.reading)
            positives = _read_rows(self.path, pool.names, self.reading)
            labeled = np.repeat([False, True], [len(pool), len(positives)])
        else:
            assert label
            pool = _read_rows(self.path, [label], self.reading)
            positives = None
            labeled = self._labeled(pool, label, minds_negatives)
        for name in self.reading.types:
            pool.find(name)
        has_images = pool.has("image") and pa.types.is_struct(pool["image"].type)
        kind = self.kind or ("image" if has_images else "tabular")
        names = inputs.feature_names(pool, label, self.features, self.ignore)
        if not self.features:
            roles = filter(None, [self.id, self.group, self.time, self.weight])
            names = inputs.feature_names(pool, label, (), [*self.ignore, *roles])
        if kind != "tabular" and (self.texts or len(self.features) > 1):
            raise InputError(
                *(Key("kind"), f" {kind} takes one column alone. For texts beside other columns, or for several, "),
                *("leave it out and name them under ", Key("texts")),
            )
        names = list(
            dict.fromkeys([*names, *(inputs.feature_names(pool, label, self.texts, ()) if self.texts else ())])
        )
        if kind != "tabular":
            names = [inputs.single_name(pool, names, kind)]
        elif self.features:  # an id that is no feature may still be the group
            others = inputs.feature_names(pool, label, (), [*self.ignore, *filter(None, [self.id])])
            names += [name for name in others if names_an_id(name) and name not in names]
        return PUTable(self, pool, positives, labeled, names, kind)

    def _labeled(self, table: RawTable, label: str, minds_negatives: bool) -> np.ndarray:
        try:
            return read_labeled(Classes.read(table, label), self.positive, self.also_unlabeled, minds_negatives)
        except InputError as error:
            fault = error
        # A row of totals has no label, or a sum there, and is then the real cause.
        columns = []
        for name in table.names:
            with suppress(InputError):
                columns += tabular.read_columns(table, [name], self.reading) if name != table.find(label) else []
        check_no_total(table, columns)
        raise fault

    def _label(self) -> str | None:
        if self.unlabeled and (self.label or self.positive or self.also_unlabeled):
            raise InputError(
                *("with ", Key("unlabeled"), ", every row of the first file is a positive; "),
                *("leave out ", Key("label"), " and its values"),
            )
        if self.unlabeled or self.label:
            return self.label
        if not self.path.is_dir():
            raise InputError(
                "name the column that marks the labeled rows with ",
                Key("label"),
                ", or their pool with ",
                Key("unlabeled"),
            )
        return "label"


@dataclass(frozen=True)
class PUTable:
    """The cells of a `PUFile`, before they are typed."""

    file: PUFile
    pool: RawTable  # with one file, it holds the labeled rows too
    positives: RawTable | None
    labeled: np.ndarray  # for the rows of the pool, and then of the positives
    names: list[str]  # of the columns that may be features
    kind: str

    def rows(self, image_size: int | None = None) -> FileRows:
        """Return the X to fit on."""
        label = None
        if self.file.label:
            positive = Classes.read(self.pool, self.file.label).counts(self.labeled)
            label = {"column": self.pool.find(self.file.label), "positive": list(positive)}
        return FileRows(self.parts, self.names, self.file.reading, self.kind, image_size, label)

    @property
    def parts(self) -> list[RawTable]:
        return [self.pool, self.positives] if self.positives else [self.pool]

    def cells(self, name: str) -> list[Any]:
        """Return one column's cells for all rows."""
        return [cell for table in self.parts for cell in table[name].to_pylist()]

    def role(self, key: str, kinds: Sequence[str]) -> np.ndarray | None:
        """The values of the column that the file's setting `key` names. It must be of one of these kinds."""
        name = getattr(self.file, key)
        if not name:
            return None
        reading = self.file.reading
        if kinds == ["category"]:
            reading = reading.model_copy(update={"types": {name: "category"}})
        columns = tabular.read_columns(self.pool, [self.pool.find(name)], reading)
        (column,) = read_below(columns, self.positives, self.pool, self.file.reading) if self.positives else columns
        if column.kind not in kinds:
            raise InputError(f"{self.pool}, column {name!r}, must hold a {' or a '.join(kinds)} in each row", key=key)
        faulty = np.isnan(column.values) | ((column.values < 0) & (key == "weight"))
        if faulty.any() and column.kind != "category":
            rows = RawTable.stack([table.select([name]) for table in self.parts])
            problem = f"the {key} is {'missing or negative' if key == 'weight' else 'missing'}; correct it"
            raise rows.fault(column.name, int(faulty.argmax()), problem)
        return column.values

    def columns(self) -> list[Column]:
        """Read the feature columns of the pool."""
        columns = tabular.read_columns(self.pool, self.names, self.file.reading)
        check_no_total(self.pool, columns)
        return columns


def _read_rows(path: Path, names: Sequence[str], reading: Reading) -> RawTable:
    table = read_whole(path, names, reading)
    if not len(table):
        raise InputError(f"{table} has no rows")
    for warning in table.warnings:
        log.warning(warning)
    return table
