"""What the workflow's jobs hand on about a dataset: where its files lie, and what names them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pulab.encoders.model_files import ModelFiles

if TYPE_CHECKING:
    import pyarrow as pa

    from pulab.tables.columns.layout import Layout


def read_arrow(file: str | Path) -> "pa.Table":
    import pyarrow as pa  # a job that reuses its runs does without it

    return pa.ipc.open_file(pa.memory_map(str(file))).read_all()


@dataclass(frozen=True)
class Dataset:
    inputs: str  # an Arrow file
    labels: str  # a file of `Labels`
    inputs_checksum: str
    checksum: str
    rows: int  # of the training split
    test_rows: int
    prior: float
    has_test_split: bool
    categorical: list[int]  # the positions of the columns that hold codes of categories
    notes: list[str]  # how it was read
    warnings: list[str]
    revision: str | None  # of a remote source
    has_training_truth: bool = True  # with observed labels, the test split may be alone in having it

    def read_inputs(self) -> "pa.Table":
        return read_arrow(self.inputs)

    def read_layout(self) -> "Layout | None":
        """Return the names, types and categories of a table's columns."""
        from pulab.tables.columns.layout import Layout

        return Layout.from_json(json.loads((self.read_inputs().schema.metadata or {}).get(b"layout", "null")))


@dataclass(frozen=True)
class Features:
    path: str  # a .npy file with a row for each of the dataset's
    key: str
    former_key: str  # by the checksum of all the encoder's files: runs stored under it still count
    width: int
    precision: str | None  # of the encoder; None for a table
    image_shape: tuple[int, ...] | None = None  # of raw pixels
    other_keys: tuple[str, ...] = ()  # of the same features in the other runtimes that the study accepts


@dataclass(frozen=True)
class Prepared:
    dataset: Dataset
    features: Features
    model: ModelFiles | None = None
    software: str | None = None  # that encoded it

    @property
    def is_table(self) -> bool:
        """Say whether the features are a table, which each run preprocesses itself, and not embeddings."""
        return self.model is None
