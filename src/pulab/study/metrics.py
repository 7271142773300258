"""The scores of a classifier on labelled test rows."""

from typing import Literal, get_args

import numpy as np

Metric = Literal["accuracy", "precision", "recall", "f1", "auc", "average_precision", "balanced_accuracy"]
METRICS: tuple[Metric, ...] = get_args(Metric)
TEST_SETS = ("population", "resampled")
# The metrics that depend on the threshold, each with its name where that is the prior's.
AT_PRIOR = {name: f"{name}_at_prior" for name in ("accuracy", "precision", "recall", "f1", "balanced_accuracy")}
STORED = (*METRICS, *AT_PRIOR.values())


def evaluate(scores: np.ndarray, positive: np.ndarray) -> dict[str, float | None]:
    """Compute all metrics from scores. A row is predicted positive where its score is ≥ 0."""
    return of_predictions(scores >= 0, positive) | _of_ranking(scores, positive)


def _of_ranking(scores: np.ndarray, positive: np.ndarray) -> dict[str, float | None]:
    """Compute the AUC and the average precision as scikit-learn does. Its checks cost a tenth of a small run."""
    if positive.all() or not positive.any():  # a small resampled test set can lack a class
        return {"auc": None, "average_precision": None}
    _, rank = np.unique(-scores, return_inverse=True)  # from the top, and equal for ties
    rows = np.bincount(rank)
    positives = np.bincount(rank, positive)
    negatives = rows - positives
    hits = positives.cumsum()
    return {
        "auc": float((negatives * (hits - positives / 2)).sum() / (hits[-1] * negatives.sum())),
        "average_precision": float((positives * hits / rows.cumsum()).sum() / hits[-1]),
    }


def of_predictions(predicted: np.ndarray, positive: np.ndarray) -> dict[str, float | None]:
    """Compute the metrics that depend on the threshold. Precision is 0 if no row is predicted positive."""
    positive = positive.astype(bool)
    hits = (predicted & positive).sum()
    recall = hits / max(1, positive.sum())
    return {
        "accuracy": float(np.mean(predicted == positive)),
        "precision": float(hits / max(1, predicted.sum())),
        "recall": float(recall),
        "f1": float(2 * hits / max(1, predicted.sum() + positive.sum())),
        "balanced_accuracy": None if positive.all() else float((recall + np.mean(~predicted[~positive])) / 2),
    }


def prior_cut(scores: np.ndarray, prior: float) -> float:
    """The threshold that calls the share of `scores` positive which, with their ties, is nearest to the prior."""
    values, counts = np.unique(scores.astype(float), return_counts=True)
    cuts = np.r_[values[0], (values[:-1] + values[1:]) / 2, np.nextafter(values[-1], np.inf)]
    shares = 1 - np.r_[0, counts.cumsum()] / len(scores)
    return float(cuts[np.abs(shares - prior).argmin()])
