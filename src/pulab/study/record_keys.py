"""Compute a record's keys again from a study's config, to tell whether the two hold the same experiment."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from pulab._support.files import digest
from pulab._support.runtime import Runtime
from pulab.datasets.features import embedding_key
from pulab.encoders.settings import Encoders
from pulab.study.collect import conditions
from pulab.study.grid import BY_COUNTS, Cell
from pulab.study.results import CHOSEN, Results


def other_experiment(record: Results, cells: Sequence[Cell], datasets: dict[str, dict[str, Any]]) -> str:
    """Describe a recorded run of the cells' methods and settings that is not the run that they would make, if any.

    `datasets` are the descriptions of those to check.
    """
    by_setting = {(cell.sampling.dataset, cell.setting): cell for cell in cells}
    methods = {method for cell in cells for method in cell.methods}
    runs = record.runs.drop_duplicates(["dataset", "key", "setting"])
    for run in runs[runs["dataset"].isin(datasets) & runs["method"].isin(methods)].to_dict("records"):
        cell = by_setting.get((run["dataset"], run["setting"]))
        is_comparable = cell and bool(cell.sampling.n_labeled) == (run["c"] == BY_COUNTS)
        if cell and is_comparable and run["key"] not in _keys(cell, run, datasets[run["dataset"]]):
            return f"{run['method']} on {run['dataset']} {_difference(cell, run)}"
    return ""


def _keys(cell: Cell, run: dict[Any, Any], dataset: dict[str, Any]) -> Iterator[str]:
    """Those that the study would give the run, on the machine that made it."""
    sampling = cell.sampling.model_copy(update={"scenario": run["scenario"], "c": run["c"]})
    cell = cell.model_copy(update={"sampling": sampling})
    terms: dict[str, Any] = {
        "data": dataset["checksum"],
        "training_rows": dataset["rows"],
        "runtime": Runtime(run["device"], run["training_precision"]),
    }
    return (digest(cell.identity(run["method"], run["seed"], features=key, **terms)) for key in _feature_keys(dataset))


def _feature_keys(dataset: dict[str, Any]) -> list[str]:
    about = dataset["encoder"]
    if not about:
        return [dataset["inputs_checksum"]]
    settings = {key: about[key] for key in ("size", "pooling") if key in about}
    encoder = getattr(Encoders.model_validate({dataset["kind"]: settings}), dataset["kind"])
    checksums = {about["checksum"], about.get("checksum_of_all", about["checksum"])}
    inputs = dataset["inputs_checksum"]
    return [embedding_key(inputs, encoder, checksum, runtime) for checksum in checksums for runtime in Runtime.every()]


def _difference(cell: Cell, run: dict[Any, Any]) -> str:
    wanted = conditions(cell, run["method"])
    if wanted["tuning"] or run["tuning"]:
        del wanted["learning_rate"]  # it is an outcome then
    if "=" in wanted["tuning"] + run["tuning"]:
        del wanted["params"]
    if wanted["selection"] or run["selection"]:
        wanted = {key: value for key, value in wanted.items() if key not in CHOSEN}
    wanted["sample_size"] = cell.sampling.sample_size
    recorded = {key: None if pd.isna(run[key]) else run[key] for key in wanted}
    differences = [f"{key} {recorded[key]!r}, not {value!r}" for key, value in wanted.items() if recorded[key] != value]
    if cell.sampling.n_labeled and not differences:
        differences = [f"{run['n_labeled']} labeled and {run['n_unlabeled']} unlabeled rows, or from other code"]
    if differences:
        return f"with {'; '.join(differences)}"
    plugin = cell.form(run["method"]).plugin
    if run["selection"]:
        return "with other ranges, another first trial, or from other code"
    return f"from before {plugin.file} was edited" if plugin else "from another version of that method or of training"
