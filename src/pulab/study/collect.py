"""Gather the finished cells of a study into its results."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from pulab.data.entry import Encoders, Entry
from pulab.errors import InputError
from pulab.study.config import Study, built_in
from pulab.study.metrics import METRICS, TEST_SETS
from pulab.study.results import CURVES, RUN, Results


def collect(study: Study, cells: Iterable[dict[str, Any]]) -> Results:
    runs, curves, origins, datasets = [], [], [], {}
    for finished in cells:
        sampling, training = finished["cell"]["sampling"], finished["cell"]["training"]
        dataset = sampling["dataset"]
        datasets[dataset] = _describe_dataset(study, dataset, finished["data"])
        for run in finished["runs"]:
            name = {column: {**sampling, **run}[column] for column in RUN}
            settings = {
                **training,
                "hidden": "x".join(map(str, training["hidden"])),
                "sample_size": run["identity"].get("sample_size"),
                "training_precision": run["identity"]["precision"],
                "device": run["identity"]["device"],
                "key": run["key"],
                "status": run["status"],
            }
            runs += [{**name, "test_set": t, **run["metrics"][t], **run["facts"], **settings} for t in TEST_SETS]
            origins.append({"dataset": dataset, "key": run["key"], **run["origin"]})
            if finished["cell"]["curves"] and run["curves"]:
                epochs = zip(*(run["curves"][curve] for curve in CURVES), strict=True)
                curves += [(*name.values(), epoch, *values) for epoch, values in enumerate(epochs, 1)]
    if not runs:
        raise InputError("no cell of this study has finished yet, so there is nothing to report")
    finished_cells = {(run["dataset"], run["scenario"], run["c"]) for run in runs}
    grid = product(study.datasets, study.scenarios, study.label_frequencies)
    return Results(
        runs=pd.DataFrame(runs).astype({"sample_size": "Int64", **dict.fromkeys(METRICS, float)}),
        curves=pd.DataFrame(curves, columns=[*RUN, "epoch", *CURVES]),
        origins=pd.DataFrame(origins),
        configs={study.name: _describe_config(study)},
        datasets=datasets,
        missing=[dict(zip(RUN, cell, strict=False)) for cell in grid if cell not in finished_cells],
    )


def _describe_config(study: Study) -> dict[str, Any]:
    """The config without its paths. The catalog's entries are described with their datasets."""
    config = study.model_dump(mode="json", exclude={"catalog", "data_dir", "cache_dir", "record"})
    config["training"] = study.training.model_dump(mode="json", exclude_unset=True)
    config["curves"] = list(study.curve_frequencies)
    for kind, encoder in study.encoders:
        config["encoders"][kind]["model"] = encoder.name
    return config


def _describe_dataset(study: Study, name: str, data: dict[str, Any]) -> dict[str, Any]:
    entry, dataset = study.entry(name), data["dataset"]
    encoder = study.encoders.of(entry)
    return {
        "title": entry.title or name,
        "kind": entry.kind,
        "positive": list(entry.positive),
        **{key: dataset[key] for key in ("rows", "test_rows", "prior", "checksum")},
        "features": data["features"]["width"],
        "encoder": encoder
        and {
            **encoder.model_dump(),
            "model": encoder.name,
            "revision": data["model"]["revision"],
            "checksum": data["model"]["checksum"],
            "precision": data["features"]["precision"],
            "software": data["software"],
        },
        "warnings": dataset["warnings"],
        "departures": _departures(study, name, dataset["rows"]),
    }


def _departures(study: Study, name: str, rows: int) -> list[str]:
    """How this study leaves the paper's protocol, if this is one of the paper's datasets."""
    if name not in built_in("paper")["datasets"]:
        return []
    ours, papers = study.catalog[name], Entry(**built_in("catalog")[name])
    encoder, papers_encoder = study.encoders.of(ours), Encoders().of(papers)
    departures = []
    if ours.model_dump(exclude={"title", "training"}) != papers.model_dump(exclude={"title", "training"}):
        departures.append("another catalog entry")
    if encoder and papers_encoder:
        # A copy in a folder of the same name counts as the paper's model.
        mine, theirs = ({**e.model_dump(), "model": Path(e.name).name} for e in (encoder, papers_encoder))
        if mine != theirs:
            departures.append("stand-in encoder")
    if study.training_for(name) != papers.training:
        departures.append("other training settings")
    if study.sample_size and study.sample_size < rows:
        departures.append(f"n = {study.sample_size}")
    return departures
