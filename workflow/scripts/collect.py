"""Gather all cells into runs.csv and the files beside it."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab._support.files import read_as, write_json
from pulab.pipeline.job import job
from pulab.study.collect import collect
from pulab.study.config import Study
from pulab.study.runner import FinishedJob

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    jobs = (read_as(FinishedJob, file) for file in snakemake.input)
    results = collect(Study(**snakemake.params.study), jobs)
    results.write(Path(snakemake.output.results[0]).parent)
    write_json(snakemake.output.sizes, {file: Path(file).stat().st_size for file in snakemake.output.results})
