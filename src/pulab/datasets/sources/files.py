"""Single files, at any address."""

import shutil
from functools import partial
from pathlib import Path

from pulab._support.retrying import download
from pulab.datasets.entry import Entry
from pulab.datasets.sources import hub
from pulab.datasets.sources.fetched import REMEDY


def gather(name: str, entry: Entry, downloads: Path) -> Path:
    """A folder with the entry's files, under the names that it gives them."""
    folder = downloads / "files"
    folder.mkdir(parents=True, exist_ok=True)
    for file, address in (entry.files or {}).items():
        copy = download(partial(_fetch, address, downloads), address, REMEDY.format(name))
        shutil.copyfile(copy, folder / file)
    return folder


def _fetch(address: str, downloads: Path, afresh: bool) -> str:
    return hub.manager(downloads, afresh).download(address)
