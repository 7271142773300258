"""A record: results kept under version control, to which a long study adds as it goes."""

from itertools import product
from pathlib import Path

import pandas as pd

from pulab.errors import InputError
from pulab.study.config import Study
from pulab.study.results import RUN, Results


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
    grid = study.scenarios, study.label_frequencies, study.methods, range(study.seeds)
    return [name for name in study.datasets if not recorded.issuperset(product([name], *grid))]


def _merge(old: Results, new: Results, folder: Path) -> Results:
    for name in old.datasets.keys() & new.datasets.keys():
        if _basis(old, name) != _basis(new, name):
            raise InputError(f"record: {folder} holds {name} with other data or settings; name another folder")

    def joined(kept: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
        is_replaced = pd.MultiIndex.from_frame(kept[RUN]).isin(pd.MultiIndex.from_frame(new.runs[RUN]))
        parts = [part for part in (kept[~is_replaced], added) if len(part)]
        return in_order(pd.concat(parts or [added]))

    def in_order(table: pd.DataFrame) -> pd.DataFrame:
        return table.sort_values("dataset", key=lambda names: names.map(list(datasets).index), kind="stable")

    datasets = {**old.datasets, **new.datasets}
    runs = joined(old.runs, new.runs)
    origins = pd.concat([old.origins, new.origins]).drop_duplicates(["dataset", "key"], keep="last")
    configs = dict(old.configs)
    for name, config in new.configs.items():
        earlier = configs.get(name, {}).get("datasets", [])
        configs[name] = {**config, "datasets": list(dict.fromkeys(earlier + config["datasets"]))}
    return Results(
        runs, joined(old.curves, new.curves), in_order(origins[origins["key"].isin(runs["key"])]), configs, datasets
    )


def _basis(results: Results, dataset: str) -> object:
    """What must be equal for runs to share a table's column."""
    description = results.datasets[dataset]
    encoder = {key: (description["encoder"] or {}).get(key) for key in ("checksum", "size", "pooling")}
    settings = results.runs[results.runs["dataset"] == dataset].loc[:, "hidden":"training_precision"]
    return description["checksum"], encoder, settings.iloc[:1].to_csv(index=False)
