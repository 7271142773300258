"""Draw Figures 1–4, and the methods' own curves."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab.pipeline.job import job
from pulab.report.figures import write_figures
from pulab.study.storage.results import Results

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    results = Results.read(Path(snakemake.input.results[0]).parent)
    write_figures(results, Path(snakemake.output.png[0]).parent)
