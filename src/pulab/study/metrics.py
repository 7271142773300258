"""The scores of a classifier on labelled test rows."""

from typing import Literal, get_args

import numpy as np

Metric = Literal["accuracy", "precision", "recall", "f1", "auc", "average_precision", "balanced_accuracy"]
METRICS: tuple[Metric, ...] = get_args(Metric)
TEST_SETS = ("population", "resampled")


def evaluate(scores: np.ndarray, positive: np.ndarray) -> dict[str, float | None]:
    """A row is predicted positive where its score is ≥ 0. Precision is 0 if none is."""
    from sklearn import metrics  # slow to import, and a job that reuses its runs does without it

    predicted = scores >= 0
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        positive, predicted, labels=[False, True], zero_division=0
    )
    has_negatives = not positive.all()  # a small resampled test set can lack them
    return {
        "accuracy": float(np.mean(predicted == positive)),
        "precision": float(precision[1]),
        "recall": float(recall[1]),
        "f1": float(f1[1]),
        "auc": float(metrics.roc_auc_score(positive, scores)) if has_negatives else None,
        "average_precision": float(metrics.average_precision_score(positive, scores)) if has_negatives else None,
        "balanced_accuracy": float(recall.mean()) if has_negatives else None,
    }
