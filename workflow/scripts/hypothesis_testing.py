"""Write the tables and figures on hypothesis tests."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab.pipeline.job import job
from pulab.report.papers.hypothesis_testing import write_all

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]) as log:
    tables, figures = (Path(file).parent for file in snakemake.output)
    write_all(tables, figures)
    log.warning(f"The tables are in {tables}/ and the figures in {figures}/.")
