"""How methods, metrics and datasets are named for a reader."""

from collections.abc import Iterable

from pulab.methods import METHODS
from pulab.study.results import Results

METRIC_NAMES = {"accuracy": "Accuracy", "f1": "F1", "precision": "Precision", "recall": "Recall", "auc": "AUC"}
TEST_SET_NAMES = {"population": "population test set", "resampled": "resampled test set (the paper's)"}


def method_title(method_id: str) -> str:
    method, assumed = METHODS[method_id]
    return f"{method.title}_{assumed}"


def families(method_ids: Iterable[str]) -> dict[str, dict[str, str]]:
    """The ids of each method's forms, by the scenario that they assume."""
    grouped: dict[str, dict[str, str]] = {}
    for method_id in method_ids:
        method, assumed = METHODS[method_id]
        grouped.setdefault(method.title, {})[assumed] = method_id
    return grouped


def is_stand_in(results: Results, dataset: str) -> bool:
    return "stand-in encoder" in results.datasets[dataset]["departures"]


def dataset_title(results: Results, dataset: str) -> str:
    return results.datasets[dataset]["title"] + (" (stand-in)" if is_stand_in(results, dataset) else "")
