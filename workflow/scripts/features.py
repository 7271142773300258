"""Compute one dataset's features, unless the cache has them."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from pulab.data.dataset import Dataset
from pulab.data.encoders.model_files import ModelFiles
from pulab.data.entry import Encoders
from pulab.data.features import embed, tabulate
from pulab.files import read_json, write_json
from pulab.pipeline.job import job
from pulab.study.origin import versions
from pulab.training.settings import Runtime

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

name, settings = snakemake.wildcards.item, snakemake.params.settings
with job(snakemake.log[0], f"dataset {name}"):
    data = {key: read_json(path) for key, path in snakemake.input.items()}
    dataset, cache, kind = Dataset(**data["dataset"]), Path(settings["cache"]), settings["kind"]
    if kind == "tabular":
        features = tabulate(dataset, cache)
    else:
        encoder = getattr(Encoders(**{kind: settings["encoder"]}), kind)
        model, runtime = ModelFiles(**data["model"]), Runtime(**data["runtime"])
        features = embed(name, dataset, encoder, model, runtime, cache, snakemake.threads, settings["may_use_cpu"])
        data["software"] = versions("torch", "transformers", "sentence-transformers", "pillow")
    write_json(snakemake.output[0], {**data, "features": asdict(features)})
