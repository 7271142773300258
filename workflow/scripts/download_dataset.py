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
with job(snakemake.log[0], f"dataset {name}") as log:
    dataset = fetch(name, entry, Path(settings["folder"]))
    for line in [*dataset.notes, *(f"Warning: {warning}" for warning in dataset.warnings)]:
        log.info(line)
    if entry.expect:
        check(name, dataset, entry.expect, drops_rows=bool(entry.drop))
    write_json(snakemake.output[0], asdict(dataset))
    print(f"{name}: {dataset.rows} training rows, π = {dataset.prior:.3f}{', as expected' if entry.expect else ''}")
    print(*(f"Warning: {name}: {w}" for w in dataset.warnings), f"How it was read: {snakemake.log[0]}", sep="\n")
