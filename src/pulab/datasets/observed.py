"""A dataset whose labels were observed: which rows have one, and where the truth is known."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from pulab.datasets.entry import Entry
from pulab.errors import InputError, listing
from pulab.tables.columns.classes import Classes, class_key
from pulab.tables.columns.tabular import MISSING
from pulab.tables.readers import RawTable

FLAGS = {"1", "0", "-1"}  # as `class_key` spells them, so with yes and no


def with_truth_column(train: RawTable, test: RawTable, label: str) -> RawTable:
    """Add an empty column for the truth to a training split that lacks one.

    The training split may have none. It gets an empty one.
    """
    if train.has(label):
        return train
    empty = pa.nulls(len(train), test[label].type)
    return replace(train, cells=train.cells.append_column(test.find(label), empty), class_names=test.class_names)


def read_labeled(train: RawTable, entry: Entry) -> np.ndarray:
    """Read which training rows were labeled.

    The column has 1/0 or yes/no, or the names of the classes, or one value among blanks.
    """
    classes = Classes.read(train, str(entry.labeled))
    names = {class_key(name): name for name in classes.names if name.lower() not in MISSING}
    positive = names.keys() & set(map(class_key, entry.positive))
    marks = names.keys() & {"1"} if names.keys() <= FLAGS else positive or (names.keys() if len(names) == 1 else ())
    labeled = classes.rows_of([names[key] for key in marks], "labeled")
    if labeled.all():
        raise InputError(f"{classes.place}: every row is labeled; add the unlabeled rows")
    if not labeled.any():
        raise InputError(
            f"{classes.place} holds {listing(classes.names)}, and none of these marks a labeled row; "
            "write 1 for a labeled row, and 0 or nothing for the others"
        )
    return labeled
