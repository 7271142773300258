"""Compute one dataset's features, unless the cache has them."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from pulab._support.files import read_json, write_json
from pulab.core.settings import Runtime
from pulab.datasets.dataset import Dataset
from pulab.datasets.entry import Encoders
from pulab.datasets.features import embed, tabulate
from pulab.encoders.model_files import ModelFiles
from pulab.pipeline.job import job
from pulab.study.origin import versions

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

name = snakemake.wildcards.item
settings = snakemake.params.settings
with job(snakemake.log[0], f"dataset {name}"):
    data = {key: read_json(path) for key, path in snakemake.input.items()}
    dataset = Dataset(**data["dataset"])
    cache = Path(settings["cache"])
    kind = settings["kind"]
    if kind == "tabular":
        features = tabulate(dataset, cache)
    else:
        encoder = getattr(Encoders(**{kind: settings["encoder"]}), kind)
        model = ModelFiles(**data["model"])
        runtime = Runtime(**data["runtime"])
        features = embed(name, dataset, encoder, model, runtime, cache, snakemake.threads, settings["may_use_cpu"])
        data["software"] = versions("torch", "transformers", "sentence-transformers", "pillow")
    write_json(snakemake.output[0], {**data, "features": asdict(features)})
