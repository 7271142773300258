"""Logistic regression of labeled against unlabeled rows. Its ranking is the true one in either scenario."""

import warnings
from typing import NamedTuple

import numpy as np

from pulab.estimation.crossfit import Folds

INVERSE_PENALTIES = np.logspace(0, 6, 10)  # scikit-learn's C, times the number of rows


class Linear(NamedTuple):
    weights: np.ndarray
    bias: np.ndarray

    def score(self, x: np.ndarray) -> np.ndarray:
        return x @ self.weights + self.bias


def cross_fit(folds: Folds) -> list[Linear]:
    """Weaken the penalty for as long as that lowers the loss on the held-out rows of all folds together."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    splits = folds.splits()
    x = folds.data.x
    labeled = folds.data.labeled
    regressions = [LogisticRegression(warm_start=True, tol=1e-3 * labeled.mean()) for _ in splits]
    best = []
    lowest = np.inf
    for inverse_penalty in INVERSE_PENALTIES:
        models = []
        loss = 0.0
        for regression, (train, held) in zip(regressions, splits, strict=True):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                regression.set_params(C=inverse_penalty / len(train)).fit(x[train], labeled[train])
            models.append(Linear(regression.coef_[0].astype(float), regression.intercept_.astype(float)))
            loss += np.logaddexp(0, np.where(labeled[held], -1, 1) * models[-1].score(x[held])).sum()
        if loss >= lowest:
            break
        best = models
        lowest = loss
    return best
