"""A dataset in the cache: read once from its source, and named by its content."""

import hashlib
import logging
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa

from pulab._support.caching import holding, is_whole
from pulab._support.files import DIGEST_LENGTH, read_json, replacing, write_json
from pulab.datasets.contents import Contents, read_contents
from pulab.datasets.entry import Entry
from pulab.datasets.expectations import table1_order
from pulab.datasets.prepared import Dataset
from pulab.datasets.splits import has_both_classes, true_prior

log = logging.getLogger(__name__)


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
            with replacing(inputs) as temporary, pa.ipc.new_file(temporary, table.schema) as writer:
                writer.write_table(table)
            with replacing(labels) as temporary:
                contents.labels.save(temporary)
            write_json(summary, _describe(contents, entry))
            shutil.rmtree(downloads, ignore_errors=True)
    return Dataset(str(inputs), str(labels), **read_json(summary))


def _describe(contents: Contents, entry: Entry) -> dict[str, object]:
    inputs = contents.inputs
    labels = contents.labels
    # Without a test split of its own, each seed cuts it anew. This is one such cut.
    rows = len(labels.y)
    repeats_table1 = entry.expect and not labels.is_test.any()
    train, test = labels.split(table1_order(rows) if repeats_table1 else np.random.default_rng(0).permutation(rows))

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
    if labels.groups is not None:
        content.update(labels.groups.astype("<i8").tobytes())
    if labels.labeled is not None:
        content.update(labels.labeled.tobytes())
    return {
        "inputs_checksum": inputs_checksum,
        "checksum": content.hexdigest()[:DIGEST_LENGTH],
        "rows": len(train),
        "test_rows": len(test),
        "prior": true_prior(labels.y, train, test),
        "has_training_truth": labels.labeled is None or has_both_classes(labels.y[train]),
        "has_test_split": bool(labels.is_test.any()),
        "categorical": contents.categorical,
        "notes": contents.notes,
        "warnings": contents.warnings,
        "revision": contents.revision,
    }
