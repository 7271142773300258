"""Bring one dataset into the cache, and check it."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from pulab.data.dataset import check, fetch
from pulab.data.entry import Entry
from pulab.files import write_json
from pulab.study.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

settings = snakemake.params.settings
name, entry = settings["name"], Entry(**settings["entry"])
place = f" ({', '.join(entry.path.values())})" if entry.path else ""
with job(snakemake.log[0], f"dataset {name}{place}"):
    dataset = fetch(name, entry, Path(settings["folder"]), Path(settings["downloads"]))
    if entry.expect:
        check(name, dataset, entry.expect, drops_rows=bool(entry.drop))
    write_json(snakemake.output[0], asdict(dataset))
    print(f"{name}: {dataset.rows} training rows, π = {dataset.prior:.3f}{', as expected' if entry.expect else ''}")
