"""How methods, metrics and datasets are named for a reader."""

from collections.abc import Iterable

from pulab.core.learner import split_id
from pulab.study.forms import BUILT_IN
from pulab.study.paper import MARKS
from pulab.study.results import Results

METRIC_NAMES = {"accuracy": "Accuracy", "f1": "F1", "precision": "Precision", "recall": "Recall", "auc": "AUC"}
TEST_SET_NAMES = {"population": "population test set", "resampled": "resampled test set (the paper's)"}


def family_title(name: str) -> str:
    return BUILT_IN[name].title if name in BUILT_IN else name


def method_title(method_id: str) -> str:
    name, assumed = split_id(method_id)
    return family_title(name) + (f"_{assumed}" if assumed else "")


def families(method_ids: Iterable[str]) -> dict[str, dict[str, str]]:
    """The ids of each method's forms, by the scenario that they assume ("" for a bound)."""
    grouped: dict[str, dict[str, str]] = {}
    for method_id in method_ids:
        name, assumed = split_id(method_id)
        grouped.setdefault(family_title(name), {})[assumed or ""] = method_id
    return grouped


def marks_of(results: Results, dataset: str) -> list[str]:
    """In which ways its inputs are not the paper's."""
    return [mark for departure, mark in MARKS.items() if departure in results.datasets[dataset]["departures"]]


def dataset_title(results: Results, dataset: str, between: str = " ") -> str:
    title = results.datasets[dataset]["title"]
    marks = marks_of(results, dataset)
    return f"{title}{between}({', '.join(marks)})" if marks else str(title)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def dataset_count(results: Results) -> str:
    has_gaps = any(cell["dataset"] in results.datasets for cell in results.missing)
    count = counted(len(results.datasets), "dataset")
    return f"{count} (fewer where cells are missing)" if has_gaps else count
