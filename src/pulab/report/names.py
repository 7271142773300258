"""How methods, metrics and datasets are named for a reader."""

from collections.abc import Iterable, Mapping

import pandas as pd

from pulab.core.learner import split_id
from pulab.encoders.settings import PIXELS
from pulab.report.remembering import remembered
from pulab.study.config.known import BUILT_IN
from pulab.study.paper import LOSSY, MARKS, SUBSTITUTE, is_comparable
from pulab.study.storage.results import Results

METRIC_NAMES = {
    "accuracy": "Accuracy",
    "f1": "F1",
    "precision": "Precision",
    "recall": "Recall",
    "auc": "AUC",
    "average_precision": "Average precision",
    "balanced_accuracy": "Balanced accuracy",
}
FOOTNOTE_MARKS = {SUBSTITUTE: "ᵃ", LOSSY: "ᵇ"}
OWN_MARK = "⋆"
OURS = " (ours)"
FOOTNOTES = {"ᵃ": "Substitute encoder (stand-in)", "ᵇ": "Lossy copy of the data", OWN_MARK: "Added by this study"}
TEST_SET_NAMES = {"population": "population test set", "resampled": "resampled test set (the paper's)"}


@remembered
def metrics_of(results: Results) -> dict[str, str]:
    """Older runs lack the last two."""
    is_known = results.runs[list(METRIC_NAMES)].notna().any()
    return {metric: name for metric, name in METRIC_NAMES.items() if is_known[metric] or not is_known.any()}


def in_a_sentence(metric: str) -> str:
    name = METRIC_NAMES[metric]
    return name if name.isupper() else name.lower()


def family_title(results: Results, name: str) -> str:
    return _title(results, name) + OURS * (name == results.ours)


def _title(results: Results, name: str) -> str:
    """Return a method's title. A plug-in's title is made distinct from all others, since tables group by it."""
    if name not in results.titles:
        return BUILT_IN[name].title if name in BUILT_IN else name
    title = results.titles[name] or name
    others = {**{other: spec.title for other, spec in BUILT_IN.items()}, **results.titles}
    is_taken = any(title in (other, theirs) for other, theirs in others.items() if other != name)
    return f"{title} ({name})" if is_taken else title


def method_title(results: Results, method_id: str) -> str:
    name, assumed = split_id(method_id)
    return _title(results, name) + (f"_{assumed}" if assumed else "")


def families(results: Results, method_ids: Iterable[str]) -> dict[str, dict[str, str]]:
    """The ids of each method's variants, by the scenario that they assume ("" if they assume none)."""
    grouped: dict[str, dict[str, str]] = {}
    for method_id in method_ids:
        name, assumed = split_id(method_id)
        grouped.setdefault(family_title(results, name), {})[assumed or ""] = method_id
    return grouped


def frequency(c: float) -> str:
    return f"{c:g}" if c else "–"


def at_frequency(c: float) -> str:
    """Describe a label frequency. c is 0 where the labels were counted or observed."""
    return f"c = {c:g}" if c else "the given labels"


def marked_departures(results: Results, dataset: str) -> list[str]:
    """List the ways in which a dataset's inputs differ from the paper's.

    Raw pixels are a substitute for its encoder only in runs that are compared with the paper's.
    """
    about = results.datasets[dataset]
    departures = [departure for departure in MARKS if departure in about["departures"]]
    if SUBSTITUTE in departures and not is_comparable(about["departures"]) and about["encoder"]["model"] == PIXELS:
        departures.remove(SUBSTITUTE)
    return departures


def dataset_title(results: Results, dataset: str) -> str:
    title = results.datasets[dataset]["title"]
    marks = [MARKS[departure] for departure in marked_departures(results, dataset)]
    return f"{title} ({', '.join(marks)})" if marks else str(title)


def own_datasets(results: Results) -> list[str]:
    """Return the datasets that a study with `from_record` trained beside the recorded ones."""
    record = results.config.get("from_record")
    return [name for name in results.datasets if name not in record["datasets"]] if record else []


def footnote_marks(results: Results, dataset: str) -> list[str]:
    marks = [FOOTNOTE_MARKS[departure] for departure in marked_departures(results, dataset)]
    return marks + [OWN_MARK] * (dataset in own_datasets(results))


def marked_title(results: Results, dataset: str) -> str:
    """Return a dataset's title with its footnote marks, for print."""
    return f"{results.datasets[dataset]['title']}{''.join(footnote_marks(results, dataset))}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def in_words(names: Iterable[str], none: str = "none") -> str:
    *first, last = list(names) or [none]
    return f"{', '.join(first)} and {last}" if first else last


def counted_datasets(counts: Mapping[str, int]) -> str:
    """Write the datasets' numbers by scenario. Observed labels come in one scenario, so the numbers can differ."""
    if len(set(counts.values())) == 1:
        return counted(max(counts.values()), "dataset")
    return " and ".join(f"{count} {scenario}" for scenario, count in counts.items()) + " datasets"


def dataset_count(results: Results, counts: Mapping[str, int] | None = None) -> str:
    has_missing = any(cell["dataset"] in results.datasets for cell in results.missing)
    count = counted_datasets(counts) if counts else counted(len(results.datasets), "dataset")
    return f"{count} (fewer where cells are missing)" if has_missing else count


def seed_count(runs: pd.DataFrame) -> str:
    fewest, most = runs.groupby("dataset")["seed"].nunique().agg(["min", "max"])
    return f"{fewest} to {most} seeds" if fewest < most else counted(most, "seed")


def has_leaderboard(results: Results) -> bool:
    """Whether there are several methods or settings to compare."""
    return len(results.settings) > 1 or len(families(results, results.runs["method"].unique())) > 1
