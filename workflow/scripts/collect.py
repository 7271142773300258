"""Gather all runs into runs.csv and the files beside it."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab._support.files import read_as, write_json
from pulab.pipeline.job import job
from pulab.study.config.study import Study
from pulab.study.running.gathering import write_results
from pulab.study.storage.finished import FinishedJob

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    jobs = (read_as(FinishedJob, file) for file in snakemake.input.runs)
    write_results(Study(**snakemake.params.study), jobs, Path(snakemake.output.results[0]).parent)
    write_json(snakemake.output.sizes, {file: Path(file).stat().st_size for file in snakemake.output.results})
