"""Embed one dataset's texts or images, unless the cache has their features."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab._support.files import read_as, read_json, write_as
from pulab._support.runtime import Runtime
from pulab.datasets.prepared import Dataset
from pulab.encoders.model_files import ModelFiles
from pulab.encoders.settings import Encoders
from pulab.pipeline.gpus import taking_a_gpu
from pulab.pipeline.job import job
from pulab.study.running.preparing import embedded

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

name = snakemake.wildcards.item
settings = snakemake.params.settings
with job(snakemake.log[0], f"dataset {name}"), taking_a_gpu():
    dataset = read_as(Dataset, snakemake.input.dataset)
    kind = settings["kind"]
    prepared = embedded(
        name,
        dataset,
        encoder=getattr(Encoders(**{kind: settings["encoder"]}), kind),
        model=read_as(ModelFiles, snakemake.input.model),
        runtime=Runtime(**read_json(snakemake.input.runtime)),
        cache=Path(settings["cache"]),
        threads=snakemake.threads,
        accepted=[Runtime(*runtime) for runtime in settings["accepted"]],
    )
    write_as(prepared, snakemake.output[0])
