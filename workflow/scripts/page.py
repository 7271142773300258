"""Write report.html."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab.pipeline.job import job
from pulab.report.page import render
from pulab.study.storage.results import Results

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]) as log:
    results = Results.read(Path(snakemake.input.results[0]).parent)
    files = [*snakemake.input.figures, *snakemake.input.comparison, *snakemake.input.overview[:1]]
    page = Path(snakemake.output[0])
    if snakemake.input.overview:
        files += Path(snakemake.input.overview[1]).glob("*.png")
    pictures = {Path(file).stem: Path(file) for file in files}
    page.write_text(render(results, page.parent.name, pictures), encoding="utf-8")
    if snakemake.params.announcement:
        log.warning(snakemake.params.announcement)
