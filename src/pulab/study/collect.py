"""Gather the finished cells of a study into its results."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import pandas as pd

from pulab.errors import InputError
from pulab.methods.plugins import checksum
from pulab.study.config import Study
from pulab.study.metrics import TEST_SETS
from pulab.study.paper import departures
from pulab.study.results import CAN_BE_EMPTY, CELL, CURVES, FACTS, RUN, Results
from pulab.study.sweep import spell


def collect(study: Study, jobs: Iterable[dict[str, Any]]) -> Results:
    runs = []
    curves = []
    origins = {}
    datasets = {}
    shape = [key for key in ("width", "depth") if any(key in axes for axes in study.sweep)]
    for finished in jobs:
        dataset = finished["cells"][0]["sampling"]["dataset"]
        datasets[dataset] = _describe_dataset(study, dataset, finished["data"])
        cells = {cell["setting"]: cell for cell in finished["cells"]}
        for run in finished["runs"]:
            cell = cells[run["setting"]]
            name = {column: {**cell["sampling"], **run}[column] for column in RUN}
            first = {column: name[column] for column in RUN[:-1]}
            details = _describe_run(cell, run, shape)
            runs += [{**first, "test_set": t, **run["metrics"][t], **details} for t in TEST_SETS]
            origins[dataset, run["key"]] = {"dataset": dataset, "key": run["key"], **run["origin"]}
            if run["curves"]:
                epochs = zip(*(run["curves"][curve] for curve in CURVES), strict=True)
                curves += [(*name.values(), epoch, *values) for epoch, values in enumerate(epochs, 1)]
    if not runs:
        raise InputError("no cell of this study has finished yet, so there is nothing to report")
    places = {point.setting: place for place, point in enumerate(study.points)}
    runs.sort(key=lambda run: places[run["setting"]])
    finished_cells = {tuple(run[column] for column in CELL) for run in runs}
    grid = product(study.datasets, study.scenarios, study.label_frequencies, places)
    return Results(
        runs=pd.DataFrame(runs).astype(CAN_BE_EMPTY),
        curves=pd.DataFrame(curves, columns=[*RUN, "epoch", *CURVES]),
        origins=pd.DataFrame(origins.values()),
        configs={study.name: _describe_config(study)},
        datasets=datasets,
        missing=[dict(zip(CELL, cell, strict=True)) for cell in grid if cell not in finished_cells],
    )


def _describe_run(cell: dict[str, Any], run: dict[str, Any], shape: list[str]) -> dict[str, Any]:
    training = cell["training"]
    hidden = cell["training"]["hidden"]
    # A run that an earlier release stored lacks these facts.
    facts = {"used_prior": round(run["facts"]["prior"], 5), "kept_epoch": training["epochs"], **run["facts"]}
    return {
        **{fact: facts.get(fact) for fact in FACTS},
        **training,
        "hidden": spell(hidden),
        "learning_rate": facts["learning_rate"] if cell["tuning"] else training["learning_rate"],
        **{key: {"width": max(hidden), "depth": len(hidden)}[key] for key in shape},
        "sample_size": run["identity"].get("sample_size"),
        "given_prior": cell["given_prior"],
        "labelling": cell["labelling"],
        "tuning": " ".join(map(spell, cell["tuning"])),
        "setting": run["setting"],
        "training_precision": run["identity"]["precision"],
        "device": run["identity"]["device"],
        "key": run["key"],
        "status": run["status"],
    }


def _describe_config(study: Study) -> dict[str, Any]:
    """The config without its paths. The catalog's entries are described with their datasets."""
    config = study.model_dump(mode="json", exclude={"catalog", "data_dir", "cache_dir", "record"})
    config["training"] = study.training.model_dump(mode="json", exclude_unset=True)
    config["plugins"] = {file.name: checksum(file) for file in study.plugins}
    config["curves"] = list(study.curve_frequencies)
    for kind, encoder in study.encoders:
        config["encoders"][kind]["model"] = encoder.name
    return config


def _describe_dataset(study: Study, name: str, data: dict[str, Any]) -> dict[str, Any]:
    entry = study.entry(name)
    dataset = data["dataset"]
    encoder = study.encoders.of(entry)
    return {
        "title": entry.title or name,
        "kind": entry.kind,
        "positive": list(entry.positive),
        **{key: dataset[key] for key in ("rows", "test_rows", "prior", "checksum", "revision")},
        "features": data["features"]["width"],
        "encoder": encoder
        and {
            **encoder.model_dump(),
            "model": encoder.name,
            "revision": data["model"]["revision"],
            "checksum": data["model"]["checksum"],
            "checksum_of_all": data["model"]["checksum_of_all"],
            "precision": data["features"]["precision"],
            "software": data["software"],
        },
        "warnings": dataset["warnings"],
        "departures": departures(study, name, dataset["rows"], dataset["checksum"]),
    }
