"""A study's answer in a few sentences, and the summary that ends a run of the workflow."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report import incomplete
from pulab.report.names import (
    at_frequency,
    counted,
    dataset_title,
    families,
    in_a_sentence,
    marked_departures,
    method_title,
)
from pulab.report.paired import LEVEL
from pulab.report.ranking import ablation, datasets
from pulab.report.tables import metric_table
from pulab.study.storage.results import Results

MOST_METHODS = 2  # whose means by dataset and c a terminal shows


def leading_deltas(results: Results, deltas: pd.DataFrame) -> pd.DataFrame:
    """Return the first method's Δ in accuracy at the first setting, single-sample data first.

    Substitute encoders and lossy copies count only in a study that has nothing else.
    """
    setting = results.settings[0]
    paired = [
        title for title, variants in families(results, results.runs["method"].unique()).items() if len(variants) == 2
    ]
    deltas = deltas[(deltas["setting"] == setting) & deltas["family"].isin(paired[:1])]
    real = [name for name in results.datasets if not marked_departures(results, name)] or list(results.datasets)
    deltas = deltas[(deltas["metric"] == "accuracy") & deltas["dataset"].isin(real)].dropna(subset="delta")
    return deltas.sort_values("scenario", ascending=False)


def scenario_findings(results: Results, deltas: pd.DataFrame) -> list[str]:
    """What the right scenario is worth."""
    setting = results.settings[0]
    sentences = []
    for (family, scenario), both in leading_deltas(results, deltas).groupby(["family", "scenario"], sort=False):
        population = both[both["test_set"] == "population"]
        averaged = at_the_ends(population)
        by_c = averaged.mean()
        ends = " and ".join(f"{mean:+z.1f} at {at_frequency(c)}" for c, mean in by_c.items())
        largest = population.loc[population["delta"].idxmax()]
        significant = population["delta"][population["p_holm"] < LEVEL]
        sentences.append(
            f"On {SCENARIO_NAMES[scenario]} data{setting and f' at {setting}'}, assuming the right scenario changes "
            f"{family}'s accuracy by {ends} "
            f"(points, mean of {counted(len(averaged), 'dataset')}, population test set). The highest Δ "
            f"is {largest['delta']:+z.1f}, on {dataset_title(results, largest['dataset'])} "
            f"at {at_frequency(largest['c'])}. "
            f"After Holm's correction, {(significant > 0).sum()} of {len(population)} Δ are significantly positive "
            f"and {(significant < 0).sum()} negative."
        )
        if scenario == "cc":
            c = by_c.index.max()
            by_dataset = both[(both["test_set"] == "resampled") & (both["c"] == c)].set_index("dataset")["delta"]
            resampled = by_dataset[averaged.index].mean()
            sentences.append(
                f"The paper resamples the case-control test set too, which raises its share of positives. Scored that "
                f"way, {family}'s mean Δ at {at_frequency(c)} is {resampled:+z.1f} points instead of {by_c[c]:+z.1f}."
            )
    return sentences


def at_the_ends(deltas: pd.DataFrame) -> pd.DataFrame:
    """Δ by dataset at the lowest and the highest c. A dataset that lacks one is left out, so that the means compare."""
    table = deltas.pivot(index="dataset", columns="c", values="delta")
    ends = table[sorted({table.columns.min(), table.columns.max()})]
    return ends.dropna() if len(ends.dropna()) else ends.iloc[:, -1:].dropna()


def origin(results: Results) -> list[str]:
    """Say which datasets a study with `from_record` took from the record."""
    record = results.config.get("from_record")
    if not record:
        return []
    taken = results.datasets.keys() & record["datasets"]
    trained = [dataset_title(results, name) for name in results.datasets if name not in taken]
    sentence = f"Taken from the record {record['name']!r}: {counted(len(taken), 'dataset')}."
    return [f"{sentence} Trained in this study: {', '.join(trained) or 'none'}."]


def warnings(results: Results) -> list[str]:
    return [f"Warning: {name}: {text}." for name, d in results.datasets.items() for text in d["warnings"]]


def cautions(results: Results) -> list[str]:
    return origin(results) + incomplete.sentences(results) + warnings(results)


def means(results: Results) -> Iterator[str]:
    """Describe a study of one variant of one method, which has nothing to compare."""
    metric = results.metric
    runs = results.runs[results.runs["test_set"] == "population"].dropna(subset=metric)
    for (scenario, method), part in runs.groupby(["scenario", "method"], sort=False):
        by_c = (f"{100 * mean:.1f} at {at_frequency(c)}" for c, mean in part.groupby("c")[metric].mean().items())
        subject = f"the mean {in_a_sentence(metric)} of {method_title(results, method)}"
        yield f"On {SCENARIO_NAMES[scenario]} data, {subject} is {', '.join(by_c)}."


def write_summary(results: Results, file: Path) -> None:
    file.write_text(summary(results) + "\n", encoding="utf-8")


def summary(whole: Results) -> str:
    parts = _main_tables(ablation.without_variants(whole))
    if ablation.has_ablation(whole):
        table = ablation.ablation_table(whole)
        parts.append(f"{table.caption}\n{table.text()}")
    return "\n\n".join([*parts, *cautions(whole)])


def _main_tables(results: Results) -> list[str]:
    contests = [contest for contest in datasets.standings(results) if len(contest.ranks) > MOST_METHODS]
    if contests:
        table = datasets.standings_table(results, contests)
        return [f"{table.caption}\n{table.text()}"]
    return [
        f"Accuracy in percent on {SCENARIO_NAMES[scenario]} data (population test set; Δ = right − wrong scenario)\n"
        + metric_table(results, "accuracy", scenario, "population").text()
        for scenario in results.runs["scenario"].unique()
    ]
