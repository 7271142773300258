"""Bring one encoder's files onto this machine."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from pulab._support.files import write_json
from pulab.encoders.model_files import fetch_model
from pulab.pipeline.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    files = fetch_model(snakemake.params.settings["model"], kind=snakemake.wildcards.item)
    write_json(snakemake.output[0], asdict(files))
