"""A dataset in the cache: read once from its source, checked, and named by its content."""

import hashlib
import logging
import math
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from pulab._support.caching import holding, is_whole
from pulab._support.files import DIGEST_LENGTH, read_json, replacing, write_json
from pulab.datasets.contents import Contents, read_contents
from pulab.datasets.entry import Entry, Expected
from pulab.datasets.splits import Labels
from pulab.errors import InputError

log = logging.getLogger(__name__)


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

    def read_inputs(self) -> pa.Table:
        return pa.ipc.open_file(pa.memory_map(self.inputs)).read_all()


def fetch(name: str, entry: Entry, folder: Path) -> Dataset:
    """Return the dataset cached in `folder`, reading it from its source if need be."""
    inputs = folder / "inputs.arrow"
    labels = folder / "labels.npz"
    summary = folder / "summary.json"
    with holding(folder):
        if all(map(is_whole, (inputs, labels, summary))):
            log.info("Found in the cache: %s", folder)
        else:
            # What is unpacked here is never kept, so half of it cannot pass for the whole later.
            downloads = folder / "downloads"
            shutil.rmtree(downloads, ignore_errors=True)
            contents = read_contents(name, entry, downloads)
            table = contents.inputs
            classes = contents.labels
            with replacing(inputs) as temporary, pa.ipc.new_file(temporary, table.schema) as writer:
                writer.write_table(table)
            with replacing(labels) as temporary:
                np.savez(temporary, y=classes.y, is_test=classes.is_test)
            write_json(summary, _describe(contents))
            shutil.rmtree(downloads, ignore_errors=True)
    return Dataset(str(inputs), str(labels), **read_json(summary))


def check(name: str, dataset: Dataset, expected: Expected, drops_rows: bool) -> None:
    """Hold the data against its published size and prior."""
    # An 80/20 cut of the same data in another row order differs by chance: allow three standard errors.
    is_random = not dataset.has_test_split
    chance = 3 * math.sqrt(0.2 * expected.prior * (1 - expected.prior) / expected.rows) if is_random else 0
    row_slack = 0.01 * expected.rows if is_random and drops_rows else 0
    if abs(dataset.rows - expected.rows) > row_slack or abs(dataset.prior - expected.prior) > 0.0051 + chance:
        raise InputError(
            f"found {dataset.rows} training rows with π = {dataset.prior:.3f}, but expected {expected.rows} "
            f"with π = {expected.prior:.2f}. Check the source; to use this data anyway, set "
            f"catalog: {{{name}: {{expect: null}}}}"
        )


def _describe(contents: Contents) -> dict[str, object]:
    inputs = contents.inputs
    labels = contents.labels
    train, test = labels.split(_table1_order(labels))

    # Only values enter, so the same data has the same checksum from any source.
    content = hashlib.sha256(str(inputs.shape).encode())
    content.update(np.array(contents.categorical, "<i8").tobytes())
    for column in inputs.columns:
        if column.type == pa.float64():
            values = column.to_numpy()
            content.update(np.where(np.isnan(values), np.nan, values).tobytes())  # NaN has many bit patterns
        else:
            for value in column.cast(pa.large_binary()):
                content.update(hashlib.sha256(value.as_py()).digest())
    inputs_checksum = content.hexdigest()[:DIGEST_LENGTH]
    content.update(labels.y.tobytes() + labels.is_test.tobytes())
    return {
        "inputs_checksum": inputs_checksum,
        "checksum": content.hexdigest()[:DIGEST_LENGTH],
        "rows": len(train),
        "test_rows": len(test),
        "prior": float(labels.y[train].mean()),
        "has_test_split": bool(labels.is_test.any()),
        "categorical": contents.categorical,
        "notes": contents.notes,
        "warnings": contents.warnings,
        "revision": contents.revision,
    }


def _table1_order(labels: Labels) -> np.ndarray:
    """The paper's Table 1 describes the cut that torch's `random_split` makes with seed 1."""
    if labels.is_test.any():
        return np.arange(len(labels.y))
    import torch

    return torch.randperm(len(labels.y), generator=torch.Generator().manual_seed(1)).numpy()
