"""Set our means beside the published ones."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab.pipeline.job import job
from pulab.report.figures.style import paper_style, save
from pulab.report.papers.two_scenarios.agreement import ours_against_paper
from pulab.report.papers.two_scenarios.comparison import compare, write_comparison
from pulab.study.results import Results

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    results = Results.read(Path(snakemake.input.results[0]).parent)
    cells = compare(results)
    write_comparison(results, cells, Path(snakemake.output.tables))
    with paper_style():
        save(ours_against_paper(cells), Path(snakemake.output.png))
