"""Models that are fitted once for each fold, so that every row has a score from one that never saw it."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import log_expit, logsumexp

from pulab.estimation import linear, trees
from pulab.estimation.calibration import Calibration
from pulab.estimation.crossfit import Folds
from pulab.estimation.inputs import Inputs
from pulab.estimation.own import LiveModel, OwnModel
from pulab.estimation.threads import one_thread
from pulab.tables.preprocessing import ROWS_PER_CHUNK
from pulab.training.networks.frozen import FrozenMLP
from pulab.training.networks.trees import CategoryTrees, Trees

Model = linear.Linear | Trees | CategoryTrees | FrozenMLP | OwnModel | LiveModel
Members = dict[str, Sequence[Model]]  # by kind, a model for each fold
RANKERS: dict[str, Callable[[Folds], Sequence[Model]]] = {"linear": linear.cross_fit, "boosted": trees.cross_fit}


class Ensemble(NamedTuple):
    members: Members
    calibration: Calibration
    # The calibration is fitted to one fold's scores at a time. A saved model of format 1 applies it to their mean.
    averages: Literal["probabilities", "scores"] = "probabilities"

    def fold_logits(self, inputs: Inputs) -> np.ndarray:
        """A row for each fold."""
        scores = np.stack([[score(model, inputs) for model in models] for models in self.members.values()], axis=-1)
        if self.averages == "scores":
            scores = scores.mean(axis=0, keepdims=True)
        return np.array([self.calibration.logits(of_fold) for of_fold in scores])


def mean_logits(by_fold: np.ndarray) -> np.ndarray:
    """The logit of the mean probability. It stays exact near 0 and 1, where the ranking would else be lost."""
    return logsumexp(log_expit(by_fold), axis=0) - logsumexp(log_expit(-by_fold), axis=0)


def score(model: Model, inputs: Inputs) -> np.ndarray:
    if isinstance(model, linear.Linear | OwnModel):
        return model.score(inputs)
    chunks = [slice(start, start + ROWS_PER_CHUNK) for start in range(0, max(1, len(inputs.dense)), ROWS_PER_CHUNK)]
    if isinstance(model, CategoryTrees):
        return np.concatenate([model.score(inputs.dense[rows], inputs.wide[rows]) for rows in chunks])
    return np.concatenate([model.score(inputs.dense[rows]) for rows in chunks])


def held_out_scores(members: Members, folds: Folds, inputs: Inputs | None = None) -> np.ndarray:
    """A row for each held-out row, and a column for each kind of model. One that is held out again gets the mean."""
    sums = np.zeros((len(folds.blocks), len(members)))
    for fold, (_, held) in enumerate(folds.splits):
        held_inputs = (inputs or folds.inputs).take(held)
        sums[held] += np.column_stack([score(models[fold], held_inputs) for models in members.values()])
    return sums[folds.held.rows] / folds.times_held[folds.held.rows, None]


def held_out_by_kind(members: Members, folds: Folds) -> dict[str, np.ndarray]:
    with one_thread():
        return {kind: held_out_scores({kind: models}, folds)[:, 0] for kind, models in members.items()}


def rankers_for(folds: Folds) -> list[str]:
    """Choose the models to blend. Trees are slow and weak on embeddings."""
    return ["linear", "boosted"] if folds.is_table or folds.is_sparse else ["linear"]


def fit_rankers(kinds: Sequence[str], folds: Folds) -> Members:
    with one_thread():
        return {kind: RANKERS[kind](folds) for kind in kinds}


def labeled_logits(folds: Folds, scores: np.ndarray | None = None) -> np.ndarray:
    """The logit of P(labeled | x) for the held-out rows. It needs neither the prior nor the scenario.

    `scores` are their `held_out_scores`, if some models are fitted already.
    """
    with one_thread():
        scores = held_out_scores(fit_rankers(rankers_for(folds), folds), folds) if scores is None else scores
        return Calibration.of_labels(scores, folds.held).logits(scores)
