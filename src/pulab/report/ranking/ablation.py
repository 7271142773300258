"""The variants of our method against the full one. All other tables leave the variants out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pulab._support.text_tables import Table
from pulab.core.learner import split_id
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report import incomplete
from pulab.report.names import METRIC_NAMES, at_frequency, dataset_title, family_title, in_words, seed_count
from pulab.report.notes import notes
from pulab.report.paired import holm, interval, overlaps, p_value, spelled
from pulab.report.ranking.datasets import ENDS, OVER_DATASETS, over_datasets
from pulab.report.ranking.main_table import Rivals, arrows_note, datasets_of, group_of, lines
from pulab.report.ranking.scores import right_variants, strict_means
from pulab.report.remembering import remembered
from pulab.study.storage.results import Results

FILE = "tables/ablation"


@remembered
def without_variants(results: Results) -> Results:
    """Drop the ablation's variants. If only those have finished so far they stay, as a sweep's settings would."""
    variants = results.variants
    if not variants or set(results.settings) <= set(variants):
        return results
    runs, curves, trials = (t[~t["setting"].isin(variants)] for t in (results.runs, results.curves, results.trials))
    origins = results.origins[results.origins["key"].isin(runs["key"])]
    missing = [cell for cell in results.missing if cell["setting"] not in variants]
    return replace(results, runs=runs, curves=curves, trials=trials, origins=origins, missing=missing)


@remembered
def variant_runs(results: Results) -> pd.DataFrame:
    """Return our method's runs in the right scenario, with each variant as a `family` of its own."""
    runs = right_variants(results)
    ours = [method for method in runs["method"].unique() if split_id(method).name == results.ours]
    runs = runs[runs["method"].isin(ours) & runs["setting"].isin(["", *results.variants])]
    return runs.assign(family=runs["setting"].where(runs["setting"] != "", runs["family"]))


def has_ablation(results: Results) -> bool:
    """Check that the full method and a variant both have runs. An unfinished study may lack either."""
    settings = set(variant_runs(results)["setting"]) if results.variants else set()
    return "" in settings and len(settings) > 1


@remembered
def changes(results: Results) -> pd.DataFrame:
    """Return each variant's score minus the full method's, with its interval and its t-test.

    The units are the datasets or, where there is only one, the seeds.
    """
    group = _group(results)
    names = group.methods[1:]
    if len(group.datasets) > 1:
        means = group.means(results.metric)
        tests = over_datasets(pd.DataFrame(means[1:] - means[0], names))
    else:
        scores = group.scores(results.metric)[:, 0]
        by_seed = pd.Series((scores[1:] - scores[0]).ravel(), np.repeat(names, scores.shape[1]))
        tests = interval(by_seed.groupby(level=0, sort=False), overlaps(results)[group.datasets])
        tests = tests.where(tests.pop("seeds") == scores.shape[1], axis=0)
    return tests.assign(p_holm=holm(tests["p"]))


@remembered
def ablation_table(results: Results) -> Table:
    group = _group(results)
    full = group.methods[0]
    by_name = {line.method: line for line in lines(results, group, results.metric, full)}
    tests = changes(results)
    has_several = len(group.datasets) > 1
    rows = []
    for name in group.methods:
        test = ["", ""] if name == full else [spelled(*tests.loc[name, ENDS]), p_value(tests.loc[name, "p_holm"])]
        rows.append([name, *by_name[name].cells, *[by_name[name].mean] * has_several, *test])
    titles = [dataset_title(results, name) for name in group.datasets]
    return Table(
        _caption(results, group),
        header=["Variant", *titles, *["Mean"] * has_several, "Change", "p (Holm)"],
        rows=rows,
        bold=[(row, 1 + column) for row, name in enumerate(group.methods) for column in by_name[name].best],
        breaks=[1],
    )


@remembered
def _group(results: Results) -> Rivals:
    """Collect the scores of the full method and its variants.

    The full method comes first. A seed's score is its mean over the scenarios and c, if it has them all.
    """
    runs = variant_runs(results)
    runs = runs.assign(has_failed=runs["status"] != "ok").sort_values(
        "setting", key=lambda names: names != "", kind="stable"
    )
    seeds = runs.groupby(["family", "dataset", "seed"], sort=False)
    counts = seeds.size()
    is_whole = counts == counts.groupby("dataset").transform("max")
    means = strict_means(seeds[results.metric]).where(is_whole).to_frame()
    means["status"] = np.where(seeds["has_failed"].any(), "failed", "ok")
    means = means.reset_index().assign(setting="", scenario="", c=0, score=0, is_apart=False, is_system=False)
    return group_of(results, means.assign(unit=means["dataset"]), datasets_of(results, runs))


def _caption(results: Results, group: Rivals) -> str:
    runs = variant_runs(results)
    scenarios = in_words(SCENARIO_NAMES[scenario] for scenario in runs["scenario"].unique())
    frequencies = in_words(map(at_frequency, sorted(runs["c"].unique())))
    has_spread = runs["seed"].nunique() > 1
    caption = (
        f"Ablation of {family_title(results, str(results.ours))}. {METRIC_NAMES[results.metric]} in percent, averaged "
        f"over {scenarios} data at {frequencies}: {'mean ± standard deviation of ' * has_spread}{seed_count(runs)}. "
        f"The best is in bold.{arrows_note('the full method') * has_spread} The change is the variant minus the full "
        "method, in points, and Holm's correction of its p-value covers the variants. "
    )
    caption += OVER_DATASETS if len(group.datasets) > 1 else "In brackets, 95% t intervals over the seeds."
    if group.has_failed.any():
        caption += f" {incomplete.MARK} A run failed, so the variant has no mean there."
    return caption + notes(results)
