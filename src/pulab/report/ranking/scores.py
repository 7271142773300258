"""The scores that every comparison of methods starts from."""

import numpy as np
import pandas as pd

from pulab.core.learner import split_id
from pulab.report.names import family_title
from pulab.study.storage.results import Results

SAMPLE = ["setting", "scenario", "dataset", "c", "seed"]
LINE = ["setting", "scenario", "family"]


def scored_runs(results: Results, metric: str | None = None) -> pd.DataFrame:
    """A row for each run, with its `score` in percent, its method's title as `family`, and its `form`.

    The form is "right" or "wrong". A bound, which assumes no scenario, counts as right.
    """
    runs = results.runs[results.runs["test_set"] == "population"]
    ids = {method: split_id(method) for method in runs["method"].unique()}
    assumed = runs["method"].map({method: form.assumed for method, form in ids.items()})
    return runs.assign(
        family=runs["method"].map({method: family_title(results, form.name) for method, form in ids.items()}),
        score=100 * runs[metric or results.metric],
        form=np.where(assumed.isna() | (assumed == runs["scenario"]), "right", "wrong"),
        is_bound=assumed.isna(),
    )


def on_common_samples(runs: pd.DataFrame) -> pd.DataFrame:
    """Those on the samples that all their methods have met. A mean over others would not compare like with like."""
    met = runs.groupby(SAMPLE)["family"].transform("nunique")
    return runs[met == runs.groupby(["setting", "scenario"])["family"].transform("nunique")]


def right_forms(results: Results, metric: str | None = None) -> pd.DataFrame:
    runs = scored_runs(results, metric)
    return runs[runs["form"] == "right"]


def strict_mean(runs: pd.DataFrame, keys: list[str], column: str = "score") -> pd.Series:
    """Missing where a run diverged, since the others' mean would flatter."""
    groups = runs.groupby(keys, sort=False)[column]
    return groups.mean().where(groups.count() == groups.size())


def mean_ranks(means: pd.DataFrame) -> pd.Series:
    """Of the rows, over the columns. A missing value ranks last."""
    return means.round(9).rank(ascending=False, na_option="bottom").mean(axis=1)
