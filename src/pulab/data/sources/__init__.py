"""Where datasets come from. Every source gives Arrow tables by split: "train", and perhaps "test"."""

from pathlib import Path

import pyarrow as pa

from pulab.data.entry import Entry
from pulab.data.sources import adapters, bundled, local, remote
from pulab.errors import InputError


def read_source(name: str, entry: Entry, downloads: Path) -> dict[str, pa.Table]:
    if entry.bundled:
        return {"train": bundled.READERS[entry.bundled]()}
    if entry.hub:
        return remote.read_hub(name, entry, downloads)

    places = {split: Path(path).expanduser() for split, path in (entry.path or {}).items()}
    for split, address in (entry.archive or {}).items():
        places[split] = remote.unpack(name, address, downloads)
    read = adapters.READERS[entry.adapter] if entry.adapter else local.read
    found = {split: read(place / (entry.folder or "")) for split, place in places.items()}
    if len(found) == 1:
        return found["train"]
    for split, tables in found.items():
        if len(tables) > 1:
            raise InputError(f"{places[split]} is given as the {split} split but holds both; name it alone")
    return {split: tables["train"] for split, tables in found.items()}
