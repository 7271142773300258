"""The scores of a classifier on labelled test rows."""

import numpy as np

TEST_SETS = ("population", "resampled")


def evaluate(scores: np.ndarray, positive: np.ndarray) -> dict[str, float | None]:
    """A row is predicted positive where its score is ≥ 0. Precision is 0 if none is."""
    from sklearn import metrics  # slow to import, and a job that reuses its runs does without it

    predicted = scores >= 0
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        positive, predicted, average="binary", zero_division=0
    )
    return {
        "accuracy": float(metrics.accuracy_score(positive, predicted)),
        "precision": float(precision),
        "recall": float(recall),
        "f1": float(f1),
        # A small resampled test set can lack negatives.
        "auc": None if positive.all() else float(metrics.roc_auc_score(positive, scores)),
    }
