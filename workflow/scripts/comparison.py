"""Set our means beside the published ones."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab._support.files import publish
from pulab.pipeline.job import job
from pulab.report.papers.two_scenarios.agreement import write_against_paper
from pulab.study.storage.results import Results

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    results = Results.read(Path(snakemake.input.results[0]).parent)
    write_against_paper(results, Path(snakemake.output.tables), figure=Path(snakemake.output.png))
    publish(Path(snakemake.output.tables), Path(snakemake.output.written).parent)
