"""Add a study's results to its record."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab.errors import InputError
from pulab.pipeline.job import job
from pulab.study.config.study import Study
from pulab.study.storage.record import add_to_record
from pulab.study.storage.results import Results

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]) as log:
    study = Study(**snakemake.params.study)
    if not study.record:
        raise InputError("set this config key to the folder that is to hold the record", key="record")
    record = add_to_record(Results.read(Path(snakemake.input[0]).parent), study.record, study)
    log.warning(f"{study.record} now holds {len(record.origins)} runs of {', '.join(record.datasets)}")
