"""From a catalog entry to its features, through the cache."""

import logging
from collections.abc import Collection
from pathlib import Path

from pulab._support.runtime import Runtime
from pulab.datasets.dataset import fetch
from pulab.datasets.entry import Entry
from pulab.datasets.expectations import check, check_checksum
from pulab.datasets.features import embed
from pulab.datasets.prepared import Dataset, Prepared
from pulab.encoders.model_files import ModelFiles
from pulab.encoders.settings import Encoder
from pulab.study.running.origin import versions

log = logging.getLogger(__name__)


def read_dataset(name: str, entry: Entry, folder: Path) -> Dataset:
    """Read it into this folder of the cache unless it is there, and hold it to what the entry expects."""
    dataset = fetch(name, entry, folder)
    for note in dataset.notes:
        log.info(note)
    for warning in dataset.warnings:
        log.warning(f"Warning: {name}: {warning}")
    if entry.expect:
        check(name, dataset, entry.expect, drops_rows=bool(entry.drop))
    if entry.checksum:
        check_checksum(dataset, entry.checksum)
    return dataset


def embedded(
    name: str,
    dataset: Dataset,
    encoder: Encoder,
    model: ModelFiles,
    runtime: Runtime,
    cache: Path,
    threads: int,
    accepted: Collection[Runtime],
) -> Prepared:
    features = embed(name, dataset, encoder, model, runtime, cache, threads, accepted)
    return Prepared(dataset, features, model, versions("torch", "transformers", "sentence-transformers", "pillow"))
