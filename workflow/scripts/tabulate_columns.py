"""Put a table's typed columns into the feature cache, unless it has them."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab._support.files import read_as, write_as
from pulab.datasets.features import tabulate
from pulab.datasets.prepared import Dataset, Prepared
from pulab.pipeline.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], f"dataset {snakemake.wildcards.item}"):
    dataset = read_as(Dataset, snakemake.input.dataset)
    write_as(Prepared(dataset, tabulate(dataset, Path(snakemake.params.settings["cache"]))), snakemake.output[0])
