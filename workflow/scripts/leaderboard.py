"""Set a study's methods and settings side by side."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab._support.files import publish
from pulab.pipeline.job import job
from pulab.report.leaderboard import write_leaderboard
from pulab.study.storage.results import Results

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    results = Results.read(Path(snakemake.input.results[0]).parent)
    write_leaderboard(results, Path(snakemake.output.tables), overview=Path(snakemake.output.png))
    publish(Path(snakemake.output.tables), Path(snakemake.output.written).parent)
