"""Write every table."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab._support.files import publish
from pulab.pipeline.job import job
from pulab.report.findings import write_summary
from pulab.report.tables import write_tables
from pulab.study.storage.results import Results

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    results = Results.read(Path(snakemake.input.results[0]).parent)
    write_tables(results, Path(snakemake.output.tables))
    publish(Path(snakemake.output.tables), Path(snakemake.output.written).parent)
    write_summary(results, Path(snakemake.output.summary))
