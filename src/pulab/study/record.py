"""A record: results kept under version control, to which a long study adds as it goes."""

from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from pulab.core.settings import Training
from pulab.errors import InputError
from pulab.study.config import Study
from pulab.study.grid import Cell, cells
from pulab.study.paper import STAND_IN, has_stand_in, marks
from pulab.study.results import CELL, RUN, Results

# Not the training's precision: it moves a mean by about a tenth of a point, and each run states its own.
CONDITIONS = [*Training.model_fields, "sample_size", "given_prior", "labelling", "tuning"]


def add_to_record(new: Results, folder: Path) -> Results:
    """Write `new` into the record. It replaces the runs that both have and the stand-ins for its datasets."""
    merged = _merge(Results.read(folder), new, folder) if (folder / "study.json").exists() else new
    merged.write(folder)
    return merged


def unrecorded(study: Study) -> list[str]:
    """The datasets of which the study's record lacks a run."""
    if not (study.record and (study.record / "study.json").exists()):
        return list(study.datasets)
    record = Results.read(study.record)
    lacking = (
        cell.sampling.dataset
        for cell in cells(study)
        for method, seed in product(study.methods, range(study.seeds))
        if not holds(record, study, cell, method, seed)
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


def _has_same_inputs(old: dict[str, Any], new: dict[str, Any]) -> bool:
    before = old["encoder"] or {}
    now = new["encoder"] or {}
    is_same_model = before.get("checksum") in (now.get("checksum"), now.get("checksum_of_all", ""))
    is_same_use = all(before.get(key) == now.get(key) for key in ("size", "pooling"))
    return old["checksum"] == new["checksum"] and is_same_model and is_same_use


def _merge(old: Results, new: Results, folder: Path) -> Results:
    old = old.without([name for name in old.datasets.keys() & new.datasets.keys() if _is_superseded(old, new, name)])
    for name in old.datasets.keys() & new.datasets.keys():
        before = _conditions(old, name)
        now = _conditions(new, name)
        has_same_settings = all(before[setting] == now[setting] for setting in before.keys() & now.keys())
        if not (has_same_settings and _has_same_inputs(old.datasets[name], new.datasets[name])):
            raise InputError(f"record: {folder} holds {name} with other data or settings; name another folder")
        earlier, later = ((results.datasets[name]["encoder"] or {}).get("precision") for results in (old, new))
        if earlier != later:
            raise InputError(
                f"record: {folder} holds {name} with features in {earlier}, and these are in {later}; "
                f"set precision: {earlier}, or name another folder"
            )

    def joined(kept: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
        is_replaced = pd.MultiIndex.from_frame(kept[RUN]).isin(pd.MultiIndex.from_frame(new.runs[RUN]))
        parts = [part for part in (kept[~is_replaced], added) if len(part)]
        return in_order(pd.concat(parts or [added]))

    def in_order(table: pd.DataFrame) -> pd.DataFrame:
        return table.sort_values("dataset", key=lambda names: names.map(list(datasets).index), kind="stable")

    datasets = {**old.datasets, **new.datasets}
    runs = joined(old.runs, new.runs)
    if (runs.reindex(columns=["width", "depth"]).isna().nunique() > 1).any():
        raise InputError(f"record: {folder} holds a study with another sweep; name another folder")
    origins = pd.concat([old.origins, new.origins]).drop_duplicates(["dataset", "key"], keep="last")
    configs = dict(old.configs)
    for name, config in new.configs.items():
        earlier = configs.get(name, {}).get("datasets", [])
        configs[name] = {**config, "datasets": list(dict.fromkeys(earlier + config["datasets"]))}
    origins = in_order(origins[origins["key"].isin(runs["key"])])
    return Results(runs, joined(old.curves, new.curves), origins, configs, datasets, _lacking(runs, old, new))


def _lacking(runs: pd.DataFrame, *parts: Results) -> list[dict[str, Any]]:
    """The cells that a part misses and no other supplies."""
    present = set(runs[CELL].itertuples(index=False, name=None))
    missed = {tuple(cell[column] for column in CELL): cell for part in parts for cell in part.missing}
    return [cell for name, cell in missed.items() if name not in present]


def _conditions(results: Results, dataset: str) -> dict[Any, Any]:
    """By setting: what must be equal for runs to share a cell of a table."""
    runs = results.runs[results.runs["dataset"] == dataset].drop_duplicates("setting").set_index("setting")
    # A tuned learning rate is an outcome.
    runs = runs.assign(learning_rate=runs["learning_rate"].where(runs["tuning"] == "", 0))
    return runs[CONDITIONS].astype(object).where(runs[CONDITIONS].notna(), None).to_dict("index")
