"""A paper's main table: methods by datasets."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pulab._support.text_tables import Table, number
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report import gaps
from pulab.report.names import METRIC_NAMES, at_frequency, dataset_title, family_title, seed_count
from pulab.report.notes import notes
from pulab.report.paired import LEVEL, holm, interval, overlaps
from pulab.report.ranking.scores import incomplete_note, mean_ranks, on_common_samples, right_forms, strict_mean
from pulab.report.ranking.systems import DEVELOPED, developed_on
from pulab.study.storage.results import Results

MOST_COLUMNS = 13  # that LaTeX scales to a page's width


def main_tables(results: Results, metric: str) -> Iterator[tuple[str, Table]]:
    """One for each scenario and c. Each setting of a sweep is a group of rows, compared among themselves."""
    for (scenario, c), runs in right_forms(results, metric).groupby(["scenario", "c"], sort=False):
        datasets = [name for name in results.datasets if name in set(runs["dataset"])]
        has_sweep = bool(results.settings[0])
        stubs = 1 + has_sweep
        rows: list[list[str]] = []
        bold = []
        for setting, at_setting in runs.groupby("setting", sort=False):
            for cells, best in _lines(results, at_setting, datasets):
                bold += [(len(rows), stubs + column) for column in best]
                rows.append([setting, *cells] if has_sweep else cells)
        header = ["Setting", "Method"][-stubs:] + [dataset_title(results, name) for name in datasets] + ["Mean rank"]
        caption = _caption(results, runs, f"{METRIC_NAMES[metric]} in percent on {SCENARIO_NAMES[scenario]} data", c)
        yield f"{metric}_{scenario}_{c:g}", Table(caption, header, rows, stubs, has_sweep, bold, MOST_COLUMNS)


def against(runs: pd.DataFrame, reference: str, overlap: pd.Series) -> pd.DataFrame:
    """By method and dataset, the t-test of its difference from the reference, paired by seed.

    Holm's correction covers the methods on one dataset.
    """
    theirs = runs[runs["family"] == reference][["dataset", "seed", "score"]]
    pairs = runs[runs["family"] != reference].merge(theirs, on=["dataset", "seed"], suffixes=("", "_reference"))
    tests = interval((pairs["score"] - pairs["score_reference"]).groupby([pairs["family"], pairs["dataset"]]), overlap)
    return tests.assign(p_holm=tests.groupby("dataset")["p"].transform(holm))


def _lines(results: Results, runs: pd.DataFrame, datasets: list[str]) -> Iterator[tuple[list[str], list[int]]]:
    """Each method's cells, and the datasets' columns in which it is best. Systems and bounds come last."""
    in_view = developed_on(results)
    keys = ["family", "dataset"]
    means = strict_mean(runs, keys)
    deviations = runs.groupby(keys)["score"].std()
    has_failed = (runs["status"] != "ok").groupby([runs[key] for key in keys]).any()
    tests = against(runs, family_title(results, results.reference), overlaps(results))
    signs = np.sign(tests["mean"]).where(tests["p_holm"] < LEVEL)

    def cell(key: tuple[str, str]) -> str:
        if np.isnan(means.get(key, np.nan)):
            return gaps.MARK if has_failed.get(key) else ""
        spread = "" if np.isnan(deviations[key]) else f" ± {number(deviations[key], 1)}"
        mark = DEVELOPED if key[1] in in_view.get(key[0], ()) else ""
        return number(means[key], 1) + spread + mark + {1: " ↑", -1: " ↓"}.get(signs.get(key), "")

    ranked = runs[~runs["is_apart"]]
    best = strict_mean(ranked, keys).round(9).groupby("dataset").max()
    complete = on_common_samples(runs).query("not is_apart")
    ranks = mean_ranks(strict_mean(complete, keys).unstack()).reindex(ranked["family"].unique())
    for family in [*ranks.sort_values(kind="stable").index, *runs["family"][runs["is_apart"]].unique()]:
        of_family = [np.round(means.get((family, name), np.nan), 9) for name in datasets]
        is_best = [family in ranks and mean == best.get(name) for name, mean in zip(datasets, of_family, strict=True)]
        cells = [family, *(cell((family, name)) for name in datasets), number(ranks.get(family, np.nan), 1)]
        yield cells, np.flatnonzero(is_best).tolist()


def _caption(results: Results, runs: pd.DataFrame, subject: str, c: float) -> str:
    has_spread = runs["seed"].nunique() > 1
    cells = f"mean ± standard deviation of {seed_count(runs)}" if has_spread else seed_count(runs)
    caption = f"{subject} at {at_frequency(c)}: {cells}, each method in the form for this scenario."
    caption += " The best is in bold."
    if has_spread:
        caption += (
            f" ↑ and ↓ mark a difference from {family_title(results, results.reference)} at the {LEVEL:.0%} level, "
            "by a t-test that is paired by seed, with Holm's correction within each dataset, and Nadeau and Bengio's "
            "where the seeds cut the split."
        )
    if runs["is_apart"].any():
        caption += f" {'Systems and bounds' if runs['is_system'].any() else 'Bounds'} are neither ranked nor bold."
    if developed_on(results):
        caption += f" {DEVELOPED} It was developed with this dataset in view."
    if (runs["status"] != "ok").any():
        caption += f" {gaps.MARK} A run failed, so the method has no mean and ranks last there."
    return caption + incomplete_note(runs) + notes(results)
