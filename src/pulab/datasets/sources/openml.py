"""Tables of OpenML, by their id. An id names one version of a table, so it needs no revision."""

import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from pulab._support.retrying import SILENT_SECONDS, download
from pulab.datasets.entry import Entry
from pulab.datasets.sources.fetched import REMEDY, Fetched
from pulab.tables.readers import RawTable

ABOUT = "https://www.openml.org/api/v1/json/data/{}"


def read(name: str, entry: Entry, downloads: Path) -> Fetched:
    from sklearn.datasets import fetch_openml

    @_timing_out()
    def attempt(afresh: bool) -> Any:
        if afresh:
            shutil.rmtree(downloads / "openml", ignore_errors=True)
        # The default parser fails on classes that are numbers or booleans.
        return fetch_openml(data_id=entry.openml, data_home=downloads, as_frame=True, parser="liac-arff", n_retries=1)

    subject = f"OpenML's dataset {entry.openml}"
    found = download(attempt, subject, REMEDY.format(name))
    frame = found.frame
    if len(found.target_names) == 1 and frame.columns.intersection(entry.label_names).empty:
        frame = frame.rename(columns={found.target_names[0]: entry.label})
    for label in frame.columns.intersection(entry.label_names):
        frame[label] = _named(frame[label], entry.classes)
    table = RawTable.of(pa.Table.from_pandas(frame, preserve_index=False), subject)
    return Fetched({"train": table}, f"version {found.details['version']}, md5 {found.details['md5_checksum']}")


@contextmanager
def _timing_out() -> Iterator[None]:
    """Set a default time-out for sockets. scikit-learn opens its connections with no time-out, and takes none."""
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(SILENT_SECONDS)
    try:
        yield
    finally:
        socket.setdefaulttimeout(before)


def _named(labels: Any, classes: tuple[str, ...]) -> Any:
    """OpenML numbers the classes of many tables from 1, where `classes` counts from 0."""
    by_number = {str(number): name for number, name in enumerate(classes, 1)}
    spelled = labels.astype(str)
    return spelled.map(by_number) if set(spelled) == set(by_number) != set(classes) else labels
