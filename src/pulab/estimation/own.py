"""The members of an ensemble that are the user's code: a scikit-learn classifier, or a method's scoring function."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from pulab.core.learner import Scorer
from pulab.estimation.crossfit import Folds
from pulab.estimation.inputs import Inputs
from pulab.tables.frames import take_rows

SMALLEST_PROBABILITY = 1e-6


class OwnModel(NamedTuple):
    estimator: Any

    def score(self, inputs: Inputs) -> np.ndarray:
        if hasattr(self.estimator, "decision_function"):
            return np.ravel(self.estimator.decision_function(inputs.own)).astype(float)
        p = np.asarray(self.estimator.predict_proba(inputs.own), float)[:, 1]
        return logit(p.clip(SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY))


class LiveModel(NamedTuple):
    """What a method trained and cannot export."""

    scorer: Scorer
    scale: float

    def score(self, x: np.ndarray) -> np.ndarray:
        return self.scale * np.asarray(self.scorer(x), float)


def cross_fit(estimator: Any, folds: Folds) -> list[OwnModel]:
    """An estimator that takes no weights, such as a pipeline, gets each row as often as its weight says."""
    models = []
    for rows, _ in folds.splits:
        train = folds.part(rows)
        model = _seeded(clone(estimator), folds.seed)
        weights = {}
        if train.weight is not None and has_fit_parameter(model, "sample_weight"):
            weights = {"sample_weight": train.weight}
        else:
            train = train.unweighted(folds.seed)
        model.fit(take_rows(folds.inputs.own, train.rows), train.labeled.astype(int), **weights)
        models.append(OwnModel(model))
    return models


def _seeded(estimator: Any, seed: int) -> Any:
    unset = [name for name, value in estimator.get_params().items() if name.endswith("random_state") and value is None]
    return estimator.set_params(**dict.fromkeys(unset, seed))
