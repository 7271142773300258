"""Δ, what a method gains by assuming the true scenario, paired by seed."""

import math
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import SeriesGroupBy
from scipy import stats

from pulab._support.text_tables import number
from pulab.report.names import families, metrics_of
from pulab.report.remembering import remembered
from pulab.study.storage.results import Results

GROUP = ["metric", "test_set", "scenario", "setting", "family", "dataset", "c"]
LEVEL = 0.05
CAVEAT = (
    "Intervals and tests cover the variation between seeds, and not that between datasets. Where the seeds cut the "
    "split, they have Nadeau and Bengio's correction for its overlap."
)


@remembered
def differences(results: Results) -> pd.DataFrame:
    """Return each Δ in points, with its 95% interval and its paired t-test.

    Holm's correction covers all Δ of one metric and test set. Where the seeds' differences do not
    vary there is no t statistic, and the interval and the p-value are missing.
    """
    runs = results.runs
    places = ["test_set", "scenario", "setting", "dataset", "c", "seed"]
    wide = 100 * runs.set_index([*places, "method"])[list(metrics_of(results))].unstack("method")
    scores = pd.concat({metric: wide[metric] for metric in metrics_of(results)}, names=["metric"])
    is_ss = scores.index.get_level_values("scenario") == "ss"
    methods = families(results, runs["method"].unique())
    titles = runs["method"].map({method: title for title, variants in methods.items() for method in variants.values()})
    by_family = {
        title: (scores[variants["ss"]] - scores[variants["cc"]]) * np.where(is_ss, 1, -1)
        for title, variants in methods.items()
        if len(variants) == 2
    }
    if not by_family:
        return pd.DataFrame(columns=[*GROUP, "seeds", "delta", "lower", "upper", "p", "p_holm"])

    has_both = runs.assign(family=titles).groupby(["scenario", "setting", "family", "c"])["method"].nunique() == 2
    table = interval(pd.concat(by_family, names=["family"]).groupby(GROUP), overlaps(results))
    table = table.rename(columns={"mean": "delta"})
    table = table[table.index.droplevel(["metric", "test_set", "dataset"]).isin(has_both.index[has_both])].copy()
    table["p_holm"] = table.groupby(["metric", "test_set"])["p"].transform(holm)
    return table.reset_index()


def overlaps(results: Results) -> pd.Series:
    """Return each dataset's ratio of test to training rows if each seed splits them anew, and otherwise 0."""
    return pd.Series(
        {name: 0 if d["has_test_split"] else d["test_rows"] / d["rows"] for name, d in results.datasets.items()},
        dtype=float,
    )


def interval(groups: SeriesGroupBy, overlap: pd.Series | None = None) -> pd.DataFrame:
    """The mean of each group's seeds or datasets, with its 95% interval and the t-test of its being 0.

    Splits of the same rows are not independent. With their `overlap`, the variance is that of Nadeau & Bengio (2003).
    """
    table = pd.DataFrame({"seeds": groups.count(), "mean": groups.mean()})
    ratio = 0.0
    if overlap is not None:
        has_datasets = "dataset" in table.index.names
        ratio = overlap[table.index.get_level_values("dataset")].to_numpy() if has_datasets else overlap.mean()
    margin, p = t_test(table["mean"].to_numpy(), groups.std().to_numpy(), table["seeds"].to_numpy(), ratio)
    return table.assign(lower=table["mean"] - margin, upper=table["mean"] + margin, p=p)


def t_test(
    mean: np.ndarray, deviation: np.ndarray, count: np.ndarray, overlap: Any = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Half the width of each mean's 95% interval, and the p-value of its being 0."""
    count = np.maximum(count, 1)
    error = deviation / np.sqrt(count)
    error = np.where(error > 1e-9, error * np.sqrt(1 + count * overlap), np.nan)
    quantiles = stats.t.ppf(0.975, np.arange(count.max(initial=1)))
    return quantiles[count - 1] * error, 2 * stats.t.sf(np.abs(mean / error), count - 1)


def holm(p: pd.Series) -> pd.Series:
    """Holm's step-down adjustment. A missing p-value still counts as a test."""
    return pd.Series(holm_by_column(p.to_numpy(float)[:, None])[:, 0], p.index)


def holm_by_column(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p, axis=0)  # missing values come last
    steps = np.take_along_axis(p, order, axis=0) * np.arange(len(p), 0, -1)[:, None]
    return np.take_along_axis(np.maximum.accumulate(steps).clip(max=1), order.argsort(axis=0), axis=0)


def p_value(p: float) -> str:
    return "" if math.isnan(p) else f"{p:.2g}"


def spelled(mean: float, lower: float, upper: float) -> str:
    return number(mean, 1) if math.isnan(lower) else f"{number(mean, 1)} ({number(lower, 1)} to {number(upper, 1)})"
