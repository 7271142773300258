"""Gather the finished jobs of a study into its results."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from pulab.core.settings import Training
from pulab.datasets.prepared import Prepared
from pulab.errors import InputError
from pulab.methods.plugins import checksum, load_plugins
from pulab.study.config import Study
from pulab.study.grid import Cell, cells
from pulab.study.lookup import read_record
from pulab.study.merging import with_precisions_of
from pulab.study.metrics import METRICS, TEST_SETS
from pulab.study.paper import departures
from pulab.study.results import CAN_BE_EMPTY, CELL, CURVES, FACTS, RUN, TEXT, Results, trials_table
from pulab.study.runner import FinishedJob, FinishedRun
from pulab.study.sweep import Point, spell, spell_all


def collect(study: Study, jobs: Iterable[FinishedJob]) -> Results:
    runs = []
    curves = []
    trials = []
    origins = {}
    datasets: dict[str, dict[str, Any]] = {}
    shape = [key for key in ("width", "depth") if any(key in axes for axes in study.sweep)]
    for job in jobs:
        dataset = job.cells[0].sampling.dataset
        datasets[dataset] = with_precisions_of(datasets.get(dataset), _describe_dataset(study, job))
        for finished in job.runs:
            cell = job.cells[finished.cell]
            sampling = cell.sampling
            name = {"dataset": sampling.dataset, "scenario": sampling.scenario, "c": sampling.c}
            name |= {"method": finished.method, "seed": finished.seed}
            details = _describe_run(cell, finished, shape)
            for test_set in TEST_SETS:
                metrics = dict.fromkeys(METRICS) | finished.run.metrics[test_set]  # an older run lacks some
                runs.append({**name, "test_set": test_set, **metrics, **details})
            curves += [{**name, "setting": cell.setting, **epoch} for epoch in _epochs(finished.run.curves)]
            trials += [{**name, "setting": cell.setting, **trial} for trial in finished.run.facts.get("trials", [])]
            origin = {"dataset": dataset, "key": finished.key, **finished.run.origin}
            origins[dataset, finished.key] = origin | {"stack": origin.get("stack", 1)}  # an older run lacks it
    if not runs:
        raise InputError("no cell of this study has finished yet, so there is nothing to report")
    places = {point.setting: place for place, point in enumerate(study.points)}
    runs.sort(key=lambda run: places[str(run["setting"])])
    finished_cells = {tuple(run[column] for column in CELL) for run in runs}
    grid = [cell.name for cell in cells(study)]
    own_curves = (name for epoch in curves for name in epoch if name not in [*RUN, "epoch"])
    curve_names = dict.fromkeys([*CURVES, *own_curves])
    return Results(
        runs=pd.DataFrame(runs).astype(CAN_BE_EMPTY),
        curves=pd.DataFrame(curves, columns=[*RUN, "epoch", *curve_names]).astype(dict.fromkeys(curve_names, float)),
        origins=pd.DataFrame(origins.values()),
        configs={study.name: describe_config(study)},
        datasets=datasets,
        missing=[dict(zip(CELL, cell, strict=True)) for cell in grid if cell not in finished_cells],
        trials=trials_table(trials),
    )


def conditions(cell: Cell, method: str) -> dict[str, Any]:
    """The columns of runs.csv that the config decides. Training settings are empty for a method that reads none."""
    spec = cell.form(method).spec
    training = cell.training_of(method).model_dump()
    training |= {"hidden": spell(training["hidden"]), "dropout": spell(training["dropout"])}
    if not spec.reads:
        training = {name: "" if name in TEXT else None for name in Training.model_fields}
    tuned = [f"{key}={' '.join(map(spell, values))}" for key, values in cell.tuned_params.get(spec.name, {}).items()]
    return {
        **training,
        "given_prior": cell.given_prior,
        "labelling": cell.labelling,
        **cell.sampling.model_dump(include={"train_prior", "test_prior", "split"}),
        "tuning": ", ".join(filter(None, [" ".join(map(spell, cell.rates_for(method))), *tuned])),
        "params": spell_all(cell.params.get(spec.name, {})),
        "selection": cell.selection.label if cell.selection else "",
    }


def _epochs(curves: dict[str, list[float | None]]) -> Iterator[dict[str, Any]]:
    for epoch, values in enumerate(zip(*curves.values(), strict=True), 1):
        yield {"epoch": epoch, **dict(zip(curves, values, strict=True))}


def _describe_run(cell: Cell, finished: FinishedRun, shape: list[str]) -> dict[str, Any]:
    facts: dict[str, Any] = finished.run.facts
    # A run that an earlier release stored lacks these.
    facts = {"used_prior": round(facts["prior"], 5), "kept_epoch": cell.training.epochs, **facts}
    described = {fact: facts.get(fact) for fact in FACTS} | conditions(cell, finished.method)
    if cell.rates_for(finished.method):
        described["learning_rate"] = facts["learning_rate"]
    if cell.selection:
        spec = cell.form(finished.method).spec
        described |= {key: facts[key] for key in cell.search[spec.name] if key in facts and key in spec.reads}
    if "tuned_params" in finished.identity or cell.selection:
        described["params"] = facts["params"]
    hidden = cell.training_of(finished.method).hidden
    sizes = {"width": max(hidden), "depth": len(hidden)}
    return {
        **described,
        **{key: sizes[key] for key in shape},
        "sample_size": finished.identity.get("sample_size"),
        "setting": cell.setting,
        "training_precision": finished.identity["precision"],
        "device": finished.identity["device"],
        "key": finished.key,
        "status": "diverged" if finished.run.diverged else "ok",
    }


def describe_config(study: Study) -> dict[str, Any]:
    """The config without its paths. The catalog's entries are described with their datasets."""
    config = study.model_dump(mode="json", exclude={"catalog", "data_dir", "cache_dir", "record"})
    if study.from_record:
        config["from_record"] = {"name": study.from_record.resolve().name, "datasets": study.recorded_datasets}
    config["training"] = study.training.model_dump(mode="json", exclude_unset=True)
    config["plugins"] = {file.name: checksum(file) for file in study.plugins}
    config["training_by_method"] = study.own_training_at(Point())
    config["titles"] = {name: spec.title for own in load_plugins(study.plugins) for name, spec in own.specs.items()}
    config["curves"] = list(study.curve_frequencies)
    for kind, encoder in study.encoders:
        config["encoders"][kind]["model"] = encoder.name
    return config


def _describe_dataset(study: Study, job: FinishedJob) -> dict[str, Any]:
    name = job.cells[0].sampling.dataset
    described = _describe_data(study, name, job.data)
    has_other_features = any(run.identity["features"] in job.data.features.other_keys for run in job.runs)
    record = read_record(study.record) if has_other_features else None
    return with_precisions_of(record.datasets.get(name) if record else None, described)


def _describe_data(study: Study, name: str, data: Prepared) -> dict[str, Any]:
    entry = study.entry(name)
    dataset = data.dataset
    model_checksum = data.model.checksum if data.model else ""
    return {
        "title": entry.title or name,
        "kind": entry.kind,
        "positive": list(entry.positive),
        "rows": dataset.rows,
        "test_rows": dataset.test_rows,
        "prior": dataset.prior,
        "checksum": dataset.checksum,
        "inputs_checksum": dataset.inputs_checksum,
        "revision": dataset.revision,
        "features": data.features.width,
        "encoder": _describe_encoder(study, entry.kind, data),
        "warnings": dataset.warnings,
        "departures": departures(study, name, dataset.rows, dataset.checksum, model_checksum),
    }


def _describe_encoder(study: Study, kind: str, data: Prepared) -> dict[str, Any] | None:
    encoder = study.encoders.of(kind)
    if not (encoder and data.model):
        return None
    return {
        **encoder.model_dump(),
        "model": encoder.name,
        "revision": data.model.revision,
        "checksum": data.model.checksum,
        "checksum_of_all": data.model.checksum_of_all,
        "precision": data.features.precision,
        "software": data.software,
    }
