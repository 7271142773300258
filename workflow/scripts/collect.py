"""Gather all cells into runs.csv and the files beside it."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab._support.files import read_json, write_json
from pulab.pipeline.job import job
from pulab.study.collect import collect
from pulab.study.config import Study

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    results = collect(Study(**snakemake.params.study), map(read_json, snakemake.input))
    results.write(Path(snakemake.output.results[0]).parent)
    write_json(snakemake.output.sizes, {file: Path(file).stat().st_size for file in snakemake.output.results})
