"""Bring one encoder's files onto this machine."""

from typing import TYPE_CHECKING

from pulab._support.files import write_as
from pulab.encoders.model_files import fetch_model
from pulab.pipeline.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]):
    files = fetch_model(snakemake.params.settings["model"], kind=snakemake.wildcards.item)
    write_as(files, snakemake.output[0])
