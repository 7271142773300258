"""The scores of a classifier on labelled test rows. In NumPy: importing scikit-learn costs a job a second."""

import numpy as np

METRICS = ("accuracy", "precision", "recall", "f1", "auc")
TEST_SETS = ("population", "resampled")


def evaluate(scores: np.ndarray, positive: np.ndarray) -> dict[str, float | None]:
    """A row is called positive where its score is ≥ 0. Precision is 0 if none is."""
    called = scores >= 0
    hits, calls, positives = int((called & positive).sum()), int(called.sum()), int(positive.sum())
    return {
        "accuracy": float((called == positive).mean()),
        "precision": hits / max(calls, 1),
        "recall": hits / positives,
        "f1": 2 * hits / (calls + positives),
        "auc": _auc(scores[positive], np.sort(scores[~positive])),
    }


def _auc(positives: np.ndarray, sorted_negatives: np.ndarray) -> float | None:
    if not len(sorted_negatives):  # a small resampled test set can lack them
        return None
    below, up_to = sorted_negatives.searchsorted(positives), sorted_negatives.searchsorted(positives, "right")
    return float((below + up_to).mean() / 2 / len(sorted_negatives))
