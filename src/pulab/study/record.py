"""A record: results kept under version control, to which a long study adds as it goes."""

from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from pulab.errors import InputError
from pulab.study.config import Study
from pulab.study.results import CELL, RUN, Results
from pulab.training.settings import Training

# Not the training's precision: it moves a mean by about a tenth of a point, and each run states its own.
CONDITIONS = [*Training.model_fields, "sample_size", "given_prior", "labelling", "tuning"]


def add_to_record(new: Results, folder: Path) -> Results:
    """Write `new` into the record. It replaces the runs that both have, and keeps all others."""
    merged = _merge(Results.read(folder), new, folder) if (folder / "study.json").exists() else new
    merged.write(folder)
    return merged


def unrecorded(study: Study) -> list[str]:
    """The datasets of which the study's record lacks a run."""
    if not (study.record and (study.record / "study.json").exists()):
        return list(study.datasets)
    recorded = set(Results.read(study.record).runs[RUN].itertuples(index=False, name=None))
    settings = [point.setting for point in study.points]
    grid = study.scenarios, study.label_frequencies, study.methods, range(study.seeds), settings
    return [name for name in study.datasets if not recorded.issuperset(product([name], *grid))]


def _merge(old: Results, new: Results, folder: Path) -> Results:
    for name in old.datasets.keys() & new.datasets.keys():
        before, now = _bases(old, name), _bases(new, name)
        if any(basis != before[setting] for setting, basis in now.items() if setting in before):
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


def _bases(results: Results, dataset: str) -> dict[str | None, object]:
    """What must be equal for runs to share a table's column: in all settings, and in each."""
    description = results.datasets[dataset]
    encoder = {key: (description["encoder"] or {}).get(key) for key in ("checksum", "size", "pooling")}
    runs = results.runs[results.runs["dataset"] == dataset].drop_duplicates("setting").set_index("setting")
    # A tuned learning rate is an outcome.
    runs = runs.assign(learning_rate=runs["learning_rate"].where(runs["tuning"] == "", 0))
    by_setting = runs[CONDITIONS].astype(object).where(runs[CONDITIONS].notna(), None).to_dict("index")
    return {None: (description["checksum"], encoder), **by_setting}
