"""The scores that every comparison of methods starts from."""

from typing import Any

import numpy as np
import pandas as pd

from pulab.core.learner import split_id
from pulab.report.names import dataset_count, family_title
from pulab.report.ranking.systems import system_names
from pulab.report.remembering import remembered
from pulab.study.metrics import STORED
from pulab.study.storage.results import Results

SAMPLE = ["setting", "scenario", "unit", "dataset", "c", "seed"]
SUPERVISED = ["oracle", "oracle_trees"]
UNRANKED = ["naive", *SUPERVISED]
RESEEDED = "nnpu_reseeded"
INCOMPLETE = " (incomplete)"
INCOMPLETE_NOTE = " A method that lacks some of the others' samples is incomplete, and has no rank."
LINE = ["setting", "scenario", "family"]
FACTS = ["method", "key", "status", "threshold", "labelling", "given_prior", "prior", "used_prior"]


def scored_runs(results: Results, metric: str | None = None) -> pd.DataFrame:
    """A row for each run, with its `score` in percent, its method's title as `family`, and its `variant`.

    The variant is "right" or "wrong". A method that assumes no scenario counts as right.
    Oracles, the naive baseline, controls and systems
    stand apart: they have no rank.
    """
    return _scored(_described(results), metric or results.metric)


def right_variants(results: Results, metric: str | None = None) -> pd.DataFrame:
    return _scored(_right_variants(results), metric or results.metric)


def compared_runs(results: Results, metric: str | None = None) -> pd.DataFrame:
    """Return the right variants' runs on their common samples."""
    runs = _compared(results)
    return runs.assign(score=100 * runs[metric or results.metric].mask(runs["family"].str.endswith(INCOMPLETE)))


def units_of(results: Results) -> dict[str, str]:
    """Map each dataset to the independent unit that it belongs to. Most are their own."""
    return {name: dataset["unit"] or name for name, dataset in results.datasets.items()}


def _scored(runs: pd.DataFrame, metric: str) -> pd.DataFrame:
    return runs.assign(score=100 * runs[metric])


@remembered
def _described(results: Results) -> pd.DataFrame:
    units = results.runs["dataset"].map(units_of(results))
    runs = results.runs.assign(unit=units)[[*SAMPLE, *FACTS, *STORED]][results.runs["test_set"] == "population"]
    ids = {method: split_id(method) for method in runs["method"].unique()}
    assumed = runs["method"].map({method: variant.assumed for method, variant in ids.items()})
    unranked = [method for method, variant in ids.items() if variant.name in (*UNRANKED, RESEEDED)]
    systems = system_names(results)
    is_system = runs["method"].isin([method for method, variant in ids.items() if variant.name in systems])
    return runs.assign(
        family=runs["method"].map({method: family_title(results, variant.name) for method, variant in ids.items()}),
        variant=np.where(assumed.isna() | (assumed == runs["scenario"]), "right", "wrong"),
        is_system=is_system,
        is_apart=runs["method"].isin(unranked) | is_system,
    )


@remembered
def _right_variants(results: Results) -> pd.DataFrame:
    runs = _described(results)
    return runs[runs["variant"] == "right"]


@remembered
def _compared(results: Results) -> pd.DataFrame:
    return on_common_samples(right_variants(results))


def on_common_samples(runs: pd.DataFrame) -> pd.DataFrame:
    """Keep the runs on the samples of the method that has the most, at each setting and scenario.

    A method that lacks one is marked, and has neither a score nor a rank: its mean would not compare like with like.
    """
    met = runs.drop_duplicates([*SAMPLE, "family"])
    if len(met) == met.groupby(SAMPLE).ngroups * met["family"].nunique():
        return runs
    counts = met.groupby(LINE, sort=False).size().reset_index(name="samples")
    fullest = counts.loc[counts.groupby(LINE[:2], sort=False)["samples"].idxmax()]
    common = met.merge(fullest)[[*SAMPLE, "samples"]]
    is_complete = met.merge(common).groupby(LINE)["samples"].agg(lambda samples: len(samples) == samples.iloc[0])
    lacks = ~pd.MultiIndex.from_frame(runs[LINE]).isin(is_complete.index[is_complete.astype(bool)])
    marked = runs.assign(
        family=runs["family"].mask(lacks, runs["family"] + INCOMPLETE),
        score=runs["score"].mask(lacks),
        is_system=runs["is_system"] & ~lacks,
        is_apart=runs["is_apart"] | lacks,
    )
    return marked.merge(common[SAMPLE])


@remembered
def compared_datasets(results: Results) -> str:
    """How many enter the means, for a caption."""
    runs = on_common_samples(scored_runs(results))
    return dataset_count(results, runs.groupby("scenario", sort=False)["dataset"].nunique().to_dict())


def incomplete_note(runs: pd.DataFrame) -> str:
    is_marked = on_common_samples(runs)["family"].str.endswith(INCOMPLETE).any()
    return INCOMPLETE_NOTE if is_marked else ""


def strict_mean(runs: pd.DataFrame, keys: list[str], column: str = "score") -> pd.Series:
    """Missing where a run failed, since the others' mean would flatter."""
    return strict_means(runs.groupby(keys, sort=False)[column])


def strict_means(groups: Any) -> Any:
    """Return each group's mean, or NaN if the group has a missing value."""
    return groups.mean().where(groups.count().eq(groups.size(), axis=0))


def mean_ranks(means: pd.DataFrame) -> pd.Series:
    """Return each row's mean rank over the columns. A missing value ranks last."""
    return means.round(9).rank(ascending=False, na_option="bottom").mean(axis=1)
