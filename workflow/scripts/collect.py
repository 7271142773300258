"""Gather all cells into runs.csv and the files beside it."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab._support.files import read_as, write_json
from pulab.pipeline.job import job
from pulab.study.collect import collect
from pulab.study.config import Study
from pulab.study.excerpt import beside_the_record
from pulab.study.runner import FinishedJob
from pulab.study.saved import copy_saved
from pulab.study.store import RunStore

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    jobs = (read_as(FinishedJob, file) for file in snakemake.input.cells)
    study = Study(**snakemake.params.study)
    folder = Path(snakemake.output.results[0]).parent
    own = collect(study, jobs) if study.own_datasets else None
    results = beside_the_record(study, own) if study.recorded_datasets else own
    assert results
    results.write(folder)
    if own:
        copy_saved(own, study.save, RunStore(snakemake.params.store), folder)
    write_json(snakemake.output.sizes, {file: Path(file).stat().st_size for file in snakemake.output.results})
