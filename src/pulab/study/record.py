"""A record: results kept under version control, to which a long study adds as it goes."""

from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from pulab.core.learner import split_id
from pulab.core.settings import Training
from pulab.errors import InputError, Key
from pulab.study.config import Study
from pulab.study.grid import Cell, cells
from pulab.study.paper import STAND_IN, has_stand_in, marks
from pulab.study.record_keys import check_keys
from pulab.study.results import CELL, RUN, Results
from pulab.study.selection import SEARCHABLE

# Not the training's precision: it moves a mean by about a tenth of a point, and each run states its own.
CONDITIONS = [*Training.model_fields, "sample_size", "given_prior", "labelling", "tuning"]
CONDITIONS += ["train_prior", "test_prior", "split", "selection"]


def add_to_record(new: Results, folder: Path, study: Study | None = None) -> Results:
    """Write `new` into the record. It replaces the runs that both have and the stand-ins for its datasets.

    Given the `study` that made `new`, the record's runs are held to its keys.
    """
    merged = _merge(Results.read(folder), new, folder, study) if (folder / "study.json").exists() else new
    merged.write(folder)
    return merged


def unrecorded(study: Study) -> list[str]:
    """The datasets of which the study's record lacks a run."""
    if not (study.record and (study.record / "study.json").exists()):
        return list(study.datasets)
    record = Results.read(study.record)
    # Keys cannot be computed from what pulab 0.1.0 wrote of a dataset, until a run of the study has completed that.
    described = {name: dataset for name, dataset in record.datasets.items() if "inputs_checksum" in dataset}
    check_keys(record, study, study.record, described)
    lacking = (
        cell.sampling.dataset
        for cell in cells(study)
        for method, seed in product(cell.methods, cell.sampling.seeds)
        if cell.sampling.dataset not in described or not holds(record, study, cell, method, seed)
    )
    return list(dict.fromkeys(lacking))


def holds(record: Results, study: Study, cell: Cell, method: str, seed: int) -> bool:
    """By name, since a key needs the data. A stand-in's run is not the one with the paper's encoder."""
    sampling = cell.sampling
    if (sampling.dataset, sampling.scenario, sampling.c, method, seed, cell.setting) not in record.run_names:
        return False
    is_stand_in = STAND_IN in record.datasets[sampling.dataset]["departures"]
    return not is_stand_in or has_stand_in(study, sampling.dataset)


def _is_superseded(old: Results, new: Results, name: str) -> bool:
    """Whether `new` has the same runs on inputs that are nearer to the paper's."""
    is_nearer = marks(new.datasets[name]["departures"]) < marks(old.datasets[name]["departures"])
    return is_nearer and _conditions(old, name) == _conditions(new, name)


def _check_inputs(old: dict[str, Any], new: dict[str, Any], holding: str) -> None:
    before = old["encoder"] or {}
    now = new["encoder"] or {}
    is_same_model = before.get("checksum") in (now.get("checksum"), now.get("checksum_of_all", ""))
    if old["checksum"] != new["checksum"]:
        raise InputError(f"{holding} with other data; name another folder", key="record")
    if not is_same_model or any(before.get(key) != now.get(key) for key in ("size", "pooling")):
        raise InputError(f"{holding} with another encoder; name another folder", key="record")
    if before.get("precision") != now.get("precision"):
        raise InputError(
            f"{holding} with features in {before['precision']}, and these are in {now['precision']}; ",
            Key("precision", before["precision"]),
            ", or name another folder",
            key="record",
        )


def _check_conditions(before: dict[Any, Any], now: dict[Any, Any], holding: str) -> None:
    for group in before.keys() & now.keys():
        for key, value in before[group].items():
            if value != now[group][key]:
                raise InputError(
                    f"{holding} with {key} {value!r}, not {now[group][key]!r}; name another folder", key="record"
                )


def _merge(old: Results, new: Results, folder: Path, study: Study | None) -> Results:
    old = old.without([name for name in old.datasets.keys() & new.datasets.keys() if _is_superseded(old, new, name)])
    shared = {name: new.datasets[name] for name in new.datasets if name in old.datasets}
    for name in shared:
        _check_inputs(old.datasets[name], new.datasets[name], f"{folder} holds {name}")
    if study:
        check_keys(old, study, folder, shared)
    for name in shared:  # for the methods that only one of them has
        _check_conditions(_conditions(old, name), _conditions(new, name), f"{folder} holds {name}")

    def joined(kept: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
        is_replaced = pd.MultiIndex.from_frame(kept[RUN]).isin(pd.MultiIndex.from_frame(new.runs[RUN]))
        parts = [part for part in (kept[~is_replaced], added) if len(part)]
        return in_order(pd.concat(parts or [added]))

    def in_order(table: pd.DataFrame) -> pd.DataFrame:
        return table.sort_values("dataset", key=lambda names: names.map(list(datasets).index), kind="stable")

    datasets = {**old.datasets, **new.datasets}
    runs = joined(old.runs, new.runs)
    if (runs.reindex(columns=["width", "depth"]).isna().nunique() > 1).any():
        raise InputError(f"{folder} holds a study with another sweep; name another folder", key="record")
    origins = pd.concat([old.origins, new.origins]).drop_duplicates(["dataset", "key"], keep="last")
    configs = dict(old.configs)
    for name, config in new.configs.items():
        earlier = configs.get(name, {}).get("datasets", [])
        configs[name] = {**config, "datasets": list(dict.fromkeys(earlier + config["datasets"]))}
    origins = in_order(origins[origins["key"].isin(runs["key"])])
    curves = joined(old.curves, new.curves)
    return Results(runs, curves, origins, configs, datasets, _lacking(runs, old, new), joined(old.trials, new.trials))


def _lacking(runs: pd.DataFrame, *parts: Results) -> list[dict[str, Any]]:
    """The cells that a part misses and no other supplies."""
    present = set(runs[CELL].itertuples(index=False, name=None))
    missed = {tuple(cell[column] for column in CELL): cell for part in parts for cell in part.missing}
    return [cell for name, cell in missed.items() if name not in present]


def _conditions(results: Results, dataset: str) -> dict[Any, Any]:
    """By setting, for networks and for other methods: what must be equal for runs to share a cell of a table."""
    has_own = {name for config in results.configs.values() for name in config.get("training_by_method", ())}
    runs = results.runs[results.runs["dataset"] == dataset]
    runs = runs[[split_id(method).name not in has_own for method in runs["method"]]]
    runs = runs.assign(tuning=runs["tuning"].str.replace(r"(, )?\w+=.*", "", regex=True))  # the learning rates
    runs = runs.assign(is_network=runs["epochs"].notna())
    runs = runs.drop_duplicates(["setting", "is_network"]).set_index(["setting", "is_network"])
    # A tuned learning rate is an outcome.
    runs = runs.assign(learning_rate=runs["learning_rate"].where(runs["tuning"] == "", 0))
    runs = runs.assign(**{key: runs[key].where(runs["selection"] == "", 0) for key in SEARCHABLE})
    return runs[CONDITIONS].astype(object).where(runs[CONDITIONS].notna(), None).to_dict("index")
