"""Whether two runs belong to one experiment: two recorded ones, or a recorded one and the one that a config would make.

Each function returns what differs, as the end of a sentence such as "the record holds …", or nothing.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from pulab._support.files import digest
from pulab._support.runtime import Runtime
from pulab.core.learner import split_id
from pulab.datasets.features import embedding_key
from pulab.encoders.settings import Encoders
from pulab.study.config.grid import BY_COUNTS, Cell
from pulab.study.storage.results import Results
from pulab.study.storage.row import CHOSEN, CONDITIONS, SHAPE, conditions_of

Row = Mapping[Any, Any]
NOT_IN_A_COLUMN = "with other settings, sample sizes or search ranges, or from another version of its code"


def conflict(old: Results, new: Results) -> str:
    """Say why the runs of these two results must not be merged, if they must not."""
    shared = [name for name in new.datasets if name in old.datasets]
    faults = (fault for name in shared for fault in _conflicts_on(name, old, new))
    both = pd.concat([part.runs.reindex(columns=SHAPE) for part in (old, new)])
    has_other_sweep = (both.isna().nunique() > 1).any()
    return next(faults, "a study with another sweep" if has_other_sweep else "")


def other_inputs(old: dict[str, Any], new: dict[str, Any]) -> str:
    """Say how the inputs differ between two descriptions of a dataset."""
    before = old["encoder"] or {}
    now = new["encoder"] or {}
    is_same_model = before.get("checksum") in (now.get("checksum"), now.get("checksum_of_all", ""))
    if old["checksum"] != new["checksum"]:
        return "other data"
    if not is_same_model or any(before.get(key) != now.get(key) for key in ("size", "pooling")):
        return "another encoder"
    old_rule, new_rule = (encoder.get("long_texts", "cut") for encoder in (before, now))
    return f"long_texts {old_rule!r}, not {new_rule!r}" if old_rule != new_rule else ""


def other_experiment(record: Results, cells: Sequence[Cell], datasets: dict[str, dict[str, Any]]) -> str:
    """A recorded run of the cells' methods and settings whose key is not the one that they would give it.

    `datasets` are the descriptions of those to check.
    """
    by_setting = {(cell.sampling.dataset, cell.setting): cell for cell in cells}
    methods = {method for cell in cells for method in cell.methods}
    runs = record.runs.drop_duplicates(["dataset", "key", "setting"])
    for run in runs[runs["dataset"].isin(datasets) & runs["method"].isin(methods)].to_dict("records"):
        cell = by_setting.get((run["dataset"], run["setting"]))
        is_comparable = cell and (cell.sampling.c == BY_COUNTS) == (run["c"] == BY_COUNTS)
        if not (cell and is_comparable):
            continue
        if run["key"] not in _keys(cell, run, datasets[run["dataset"]]) or run["threshold"] != cell.threshold:
            unequal = _difference(_given(run), _given(conditions_of(cell, run["method"])))
            return f"{run['method']} on {run['dataset']} {f'with {unequal}' if unequal else NOT_IN_A_COLUMN}"
    return ""


def shared_conditions(results: Results, dataset: str) -> dict[tuple[str, bool], list[Row]]:
    """Return the conditions that are not specific to one method, by setting, for networks and for other methods."""
    has_own = {name for config in results.configs.values() for name in config.get("training_by_method", ())}
    found: dict[tuple[str, bool], list[Row]] = defaultdict(list)
    for (method, setting), run in _first_runs(results, dataset).items():
        if split_id(method).name not in has_own:
            given = {name: value for name, value in _given(run).items() if name not in ("params", "tuning")}
            group = found[setting, not pd.isna(run["batch_size"])]
            group += [] if given in group else [given]
    return dict(found)


def _difference(held: Row, wanted: Row) -> str:
    """Say how two runs' given conditions differ. Precision is ignored: it moves a mean by about 0.1 points."""
    unequal = (name for name in held if name in wanted and held[name] != wanted[name])
    return "; ".join(f"{name} {held[name]!r}, not {wanted[name]!r}" for name in unequal)


def _given(run: Row) -> dict[str, Any]:
    """Return a run's conditions, without those that a search chose."""
    grid = run["tuning"]  # its learning rates, and then its parameters by name
    if grid:
        chosen = ["learning_rate"] * grid[0].isdigit() + ["params"] * ("=" in grid)
    else:
        chosen = CHOSEN if run["selection"] else []
    return {name: None if pd.isna(run[name]) else run[name] for name in CONDITIONS if name not in chosen}


def _first_runs(results: Results, dataset: str) -> dict[tuple[str, str], Row]:
    """Return a dataset's first run for each method and setting."""
    runs = results.runs[results.runs["dataset"] == dataset].drop_duplicates(["method", "setting"])
    return {(run["method"], run["setting"]): run for run in runs.to_dict("records")}


def _conflicts_on(dataset: str, old: Results, new: Results) -> Iterator[str]:
    inputs = other_inputs(old.datasets[dataset], new.datasets[dataset])
    if inputs:
        yield f"{dataset} with {inputs}"
    before, now = _first_runs(old, dataset), _first_runs(new, dataset)
    for method, setting in filter(now.__contains__, before):
        unequal = _difference(_given(before[method, setting]), _given(now[method, setting]))
        if unequal:
            yield f"{method} on {dataset} with {unequal}"
    # For the methods that only one of them has.
    ours, theirs = shared_conditions(old, dataset), shared_conditions(new, dataset)
    for group in filter(theirs.__contains__, ours):
        differences = [_difference(held, wanted) for held in ours[group] for wanted in theirs[group]]
        if all(differences):
            yield f"{dataset} with {differences[0]}"


def _keys(cell: Cell, run: Row, dataset: dict[str, Any]) -> Iterator[str]:
    """Yield the keys that the study would give the run, on the machine that made it."""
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
    settings = {key: about[key] for key in ("size", "pooling", "long_texts") if key in about}
    encoder = getattr(Encoders.model_validate({dataset["kind"]: settings}), dataset["kind"])
    checksums = {about["checksum"], about.get("checksum_of_all", about["checksum"])}
    inputs = dataset["inputs_checksum"]
    return [embedding_key(inputs, encoder, checksum, runtime) for checksum in checksums for runtime in Runtime.every()]
