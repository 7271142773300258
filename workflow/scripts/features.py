"""Compute one dataset's features, unless the cache has them."""

from pathlib import Path
from typing import TYPE_CHECKING

from pulab._support.files import read_as, read_json, write_as
from pulab._support.runtime import Runtime
from pulab.datasets.features import embed, tabulate
from pulab.datasets.prepared import Dataset, Prepared
from pulab.encoders.model_files import ModelFiles
from pulab.encoders.settings import Encoders
from pulab.pipeline.cards import taking_a_card
from pulab.pipeline.job import job
from pulab.study.origin import versions

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

name = snakemake.wildcards.item
settings = snakemake.params.settings
with job(snakemake.log[0], f"dataset {name}"), taking_a_card():
    dataset = read_as(Dataset, snakemake.input.dataset)
    cache = Path(settings["cache"])
    kind = settings["kind"]
    if kind == "tabular":
        prepared = Prepared(dataset, tabulate(dataset, cache))
    else:
        encoder = getattr(Encoders(**{kind: settings["encoder"]}), kind)
        model = read_as(ModelFiles, snakemake.input.model)
        runtime = Runtime(**read_json(snakemake.input.runtime))
        accepted = [Runtime(*own) for own in settings["accepted"]]
        features = embed(name, dataset, encoder, model, runtime, cache, snakemake.threads, accepted)
        prepared = Prepared(
            dataset, features, model, versions("torch", "transformers", "sentence-transformers", "pillow")
        )
    write_as(prepared, snakemake.output[0])
