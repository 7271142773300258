"""Write the tables and figures on hypothesis tests."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab.pipeline.job import job
from pulab.report.papers.hypothesis_testing import write_all

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]) as log:
    write_all(Path(snakemake.output.tables), Path(snakemake.output.figures))
    log.warning(f"The tables are in {snakemake.output.tables}/ and the figures in {snakemake.output.figures}/.")
