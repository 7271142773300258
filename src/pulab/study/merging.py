"""Join two sets of results. Runs of other data, settings or code never end up under one name."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pulab.core.learner import split_id
from pulab.core.settings import Training
from pulab.errors import InputError
from pulab.study.results import CELL, RUN, Results
from pulab.study.selection import SEARCHABLE

# Not the precision: it moves a mean by about a tenth of a point, and each run states its own.
CONDITIONS = [*Training.model_fields, "sample_size", "given_prior", "labelling", "tuning"]
CONDITIONS += ["train_prior", "test_prior", "split", "selection"]


def merge_by_key(first: Results, second: Results, names: tuple[str, str]) -> Results:
    """A run that both have must have one key, and counts once. `names` are the two folders'."""
    shared = [name for name in second.datasets if name in first.datasets]
    for conflict in _conflicts(first, second, shared):
        raise InputError(f"{names[0]} and {names[1]} cannot be merged: the first holds {conflict}")
    return joined(first, second)


def _conflicts(first: Results, second: Results, shared: list[str]) -> Iterator[str]:
    for name in shared:
        differences = [input_difference(first.datasets[name], second.datasets[name])]
        differences.append(condition_difference(first, second, name))
        yield from (f"{name} with {difference}" for difference in differences if difference)
    if has_other_sweep(first, second):
        yield "a study with another sweep"
    ours, theirs = (_of_all_configs(results, "plugins") for results in (first, second))
    yield from (f"runs of another {file}" for file in ours.keys() & theirs.keys() if ours[file] != theirs[file])
    ours, theirs = map(_given_params, (first, second))
    for dataset, method, setting in ours.keys() & theirs.keys():
        own, other = ours[dataset, method, setting], theirs[dataset, method, setting]
        if own != other:
            yield f"{method} on {dataset} with params {own!r}, not {other!r}"
    both = first.runs.merge(second.runs, on=[*RUN, "test_set"], suffixes=("", "_other"))
    for run in both[both["key"] != both["key_other"]].to_dict("records"):
        unequal = [key for key in ("training_precision", "device") if run[key] != run[f"{key}_other"]]
        how = "; ".join(f"{key} {run[key]}, not {run[f'{key}_other']}" for key in unequal) or "other code or ranges"
        yield f"{run['method']} on {run['dataset']} under another key, with {how}; leave that method out of one"


def input_difference(old: dict[str, Any], new: dict[str, Any]) -> str:
    """Between two descriptions of a dataset."""
    before = old["encoder"] or {}
    now = new["encoder"] or {}
    is_same_model = before.get("checksum") in (now.get("checksum"), now.get("checksum_of_all", ""))
    if old["checksum"] != new["checksum"]:
        return "other data"
    if not is_same_model or any(before.get(key) != now.get(key) for key in ("size", "pooling")):
        return "another encoder"
    return ""


def with_precisions_of(earlier: dict[str, Any] | None, dataset: dict[str, Any]) -> dict[str, Any]:
    """A dataset's description, for runs on its features and on those that `earlier` describes."""
    if not (earlier and earlier["encoder"] and dataset["encoder"]):
        return dataset
    precisions = {name for own in (earlier, dataset) for name in own["encoder"].get("precision", "").split(", ")}
    return {**dataset, "encoder": {**dataset["encoder"], "precision": ", ".join(sorted(precisions))}}


def condition_difference(old: Results, new: Results, dataset: str) -> str:
    before, now = conditions(old, dataset), conditions(new, dataset)
    for group in before.keys() & now.keys():
        for key, value in before[group].items():
            if value != now[group][key]:
                return f"{key} {value!r}, not {now[group][key]!r}"
    return ""


def has_other_sweep(old: Results, new: Results) -> bool:
    both = pd.concat([part.runs.reindex(columns=["width", "depth"]) for part in (old, new)])
    return bool((both.isna().nunique() > 1).any())


def joined(old: Results, new: Results) -> Results:
    """Where both have a run, that of `new` stands."""

    def table(kept: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
        is_replaced = pd.MultiIndex.from_frame(kept[RUN]).isin(pd.MultiIndex.from_frame(new.runs[RUN]))
        parts = [part for part in (kept[~is_replaced], added) if len(part)]
        return in_order(pd.concat(parts or [added]))

    def in_order(rows: pd.DataFrame) -> pd.DataFrame:
        ordered = rows.sort_values("dataset", key=lambda names: names.map(list(datasets).index), kind="stable")
        return ordered.reset_index(drop=True)

    updated = {name: with_precisions_of(old.datasets.get(name), dataset) for name, dataset in new.datasets.items()}
    datasets = old.datasets | updated
    runs = table(old.runs, new.runs)
    origins = pd.concat([old.origins, new.origins]).drop_duplicates(["dataset", "key"], keep="last")
    return Results(
        runs=runs,
        curves=table(old.curves, new.curves),
        origins=in_order(origins[origins["key"].isin(runs["key"])]),
        configs=old.configs | {name: _config(old.configs.get(name, {}), own) for name, own in new.configs.items()},
        datasets=datasets,
        missing=_lacking(runs, old, new),
        trials=table(old.trials, new.trials),
    )


def _config(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Of two parts of one study. What names their runs is kept of both."""
    lists = {key: list(dict.fromkeys(earlier[key] + later[key])) for key in ("datasets", "methods") if key in earlier}
    return later | lists | {key: earlier[key] | later.get(key, {}) for key in ("plugins", "titles") if earlier.get(key)}


def _of_all_configs(results: Results, key: str) -> dict[Any, Any]:
    return {name: value for config in results.configs.values() for name, value in (config.get(key) or {}).items()}


def _given_params(results: Results) -> dict[Any, Any]:
    """Those that are no outcome of tuning."""
    runs = results.runs[(results.runs["selection"] == "") & ~results.runs["tuning"].str.contains("=")]
    return runs.groupby(["dataset", "method", "setting"])["params"].first().to_dict()


def _lacking(runs: pd.DataFrame, *parts: Results) -> list[dict[str, Any]]:
    """The cells that a part misses and no other supplies."""
    present = set(runs[CELL].itertuples(index=False, name=None))
    missed = {tuple(cell[column] for column in CELL): cell for part in parts for cell in part.missing}
    return [cell for name, cell in missed.items() if name not in present]


def conditions(results: Results, dataset: str) -> dict[Any, Any]:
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
