"""The scores of a classifier on labelled test rows. In NumPy: importing scikit-learn costs a job a second."""

import numpy as np

from pulab.core.scoring import outranked

TEST_SETS = ("population", "resampled")


def evaluate(scores: np.ndarray, positive: np.ndarray) -> dict[str, float | None]:
    """A row is called positive where its score is ≥ 0. Precision is 0 if none is."""
    called = scores >= 0
    hits = int((called & positive).sum())
    calls = int(called.sum())
    positives = int(positive.sum())
    negatives = len(positive) - positives
    return {
        "accuracy": float((called == positive).mean()),
        "precision": hits / max(calls, 1),
        "recall": hits / positives,
        "f1": 2 * hits / (calls + positives),
        # A small resampled test set can lack negatives.
        "auc": None if not negatives else float(outranked(scores[positive], scores[~positive]).mean() / negatives),
    }
