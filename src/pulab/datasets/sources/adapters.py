"""Readers for layouts that no general source covers."""

import csv
from pathlib import Path

import pyarrow as pa

from pulab.errors import InputError


def hate_speech18(folder: Path) -> pa.Table:
    """A table of labels, and each sentence in a file of its own."""
    index = min(folder.rglob("annotations_metadata.csv"), default=None)
    if index is None:
        raise InputError(f"{folder} holds no annotations_metadata.csv")
    with index.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    try:
        texts = [(index.parent / "all_files" / f"{row['file_id']}.txt").read_text("utf-8") for row in rows]
        return pa.table({"text": texts, "label": [row["label"] for row in rows]})
    except (KeyError, FileNotFoundError) as error:
        raise InputError(f"{index} needs the columns file_id and label, and a file for each id: {error}") from None


READERS = {"hate_speech18": hate_speech18}
