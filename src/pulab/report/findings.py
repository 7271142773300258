"""A study's answer in a few sentences, and the summary that ends a run of the workflow."""

import pandas as pd

from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report import gaps
from pulab.report.names import at_frequency, counted, dataset_title, families, marks_of
from pulab.report.tables import metric_table
from pulab.study.results import Results

LEVEL = 0.05


def scenario_findings(results: Results, deltas: pd.DataFrame) -> list[str]:
    """What the right scenario is worth in accuracy, to the first method at the first setting.

    Stand-ins and lossy copies count only in a study that has nothing else.
    """
    setting = results.settings[0]
    paired = [title for title, forms in families(results, results.runs["method"].unique()).items() if len(forms) == 2]
    deltas = deltas[(deltas["setting"] == setting) & deltas["family"].isin(paired[:1])]
    real = [name for name in results.datasets if not marks_of(results, name)] or list(results.datasets)
    deltas = deltas[(deltas["metric"] == "accuracy") & deltas["dataset"].isin(real)].dropna(subset="delta")
    if deltas.empty:
        return ["No method has results in both its forms, so there is no Δ to report."]
    sentences = []
    for (family, scenario), both in deltas.sort_values("scenario", ascending=False).groupby(
        ["family", "scenario"], sort=False
    ):
        population = both[both["test_set"] == "population"]
        averaged = _at_the_ends(population)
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


def _at_the_ends(deltas: pd.DataFrame) -> pd.DataFrame:
    """Δ by dataset at the lowest and the highest c. A dataset that lacks one is left out, so that the means compare."""
    table = deltas.pivot(index="dataset", columns="c", values="delta")
    ends = table[sorted({table.columns.min(), table.columns.max()})]
    return ends.dropna() if len(ends.dropna()) else ends.iloc[:, -1:].dropna()


def cautions(results: Results) -> list[str]:
    warnings = [f"Warning: {name}: {text}." for name, d in results.datasets.items() for text in d["warnings"]]
    return gaps.sentences(results) + warnings


def summary(results: Results) -> str:
    tables = (
        f"Accuracy in percent on {SCENARIO_NAMES[scenario]} data (population test set; Δ = right − wrong scenario)\n"
        + metric_table(results, "accuracy", scenario, "population").text()
        for scenario in results.runs["scenario"].unique()
    )
    return "\n\n".join([*tables, *cautions(results)])
