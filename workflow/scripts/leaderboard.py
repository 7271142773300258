"""Set a study's methods and settings side by side."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab.pipeline.job import job
from pulab.report.figures.overview import right_beside_wrong
from pulab.report.figures.style import paper_style, save
from pulab.report.leaderboard import write_leaderboard
from pulab.study.results import Results

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    results = Results.read(Path(snakemake.input.results[0]).parent)
    write_leaderboard(results, Path(snakemake.output.tables))
    with paper_style():
        save(right_beside_wrong(results), Path(snakemake.output.png))
