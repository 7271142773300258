"""A classifier's performance from positive and unlabeled rows alone, given the prior.

Each is an estimate: it needs rows that the classifier was not trained on, and chance can put it outside [0, 1].
It is left unclipped, since clipping would tie the candidates of a search.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np

from pulab.core.checks import as_prior, check_labeled_share, labeled_share_noise
from pulab.core.indicators import as_labeled, as_weights
from pulab.core.scenarios import Scenario, check_scenario, population_rows, share_from_prior
from pulab.errors import InputError, listing, suggest

Metric = Literal["accuracy", "precision", "recall", "f1", "auc", "average_precision"]
OF_RANKINGS = ("auc", "average_precision")


class Rates(NamedTuple):
    """The shares that are called positive, as numbers or as arrays of them."""

    recall: Any  # of the labeled rows
    predicted: Any  # of the population
    prior: Any

    @classmethod
    def of(
        cls, labeled: np.ndarray, predicted: np.ndarray, scenario: Scenario, prior: float, weight: Any = None
    ) -> Self:
        sides = labeled, population_rows(labeled, scenario)
        if weight is None:
            recall, share = (predicted[side].mean() for side in sides)
        else:
            recall, share = (np.average(predicted[side], weights=weight[side]) for side in sides)
        return cls(recall, share, prior)

    @property
    def accuracy(self) -> Any:
        return 1 - self.prior - self.predicted + 2 * self.prior * self.recall

    @property
    def precision(self) -> Any:
        return self.prior * self.recall / np.where(self.predicted > 0, self.predicted, np.inf)

    @property
    def f1(self) -> Any:
        return 2 * self.prior * self.recall / (self.prior + self.predicted)


def pu_score(
    metric: Metric, s: Any, predicted: Any, *, scenario: Scenario, prior: float, sample_weight: Any = None
) -> float:
    """Estimate a score against the true classes.

    Parameters
    ----------
    metric : "accuracy", "precision", "recall", "f1", "auc" or "average_precision"
        The score to estimate.
    s : array of shape (rows,)
        1 for a labeled row; 0, -1 or False for an unlabeled one.
    predicted : array of shape (rows,)
        The predicted classes, coded in one of the same ways. For the last two, scores that are higher for positives.
    scenario : "ss" or "cc"
        Whether the data is single-sample or case-control.
    prior : float
        The population's share of positives.
    sample_weight : array of shape (rows,), optional
        How many rows of the population each stands for.

    Returns
    -------
    float
        The estimate. It is not clipped, so chance or a wrong prior can put it outside [0, 1].

    Examples
    --------
    >>> from pulab import pu_score
    >>> pu_score("accuracy", [1, 0, 0, 0], [1, 1, 0, 0], scenario="ss", prior=0.5)
    1.0
    """
    _check_terms(metric, scenario, prior)
    labeled = as_labeled(s)
    predicted = np.asarray(predicted)
    weight = as_weights(sample_weight, labeled)
    share = float(np.average(labeled, weights=weight))
    check_labeled_share(prior, share, scenario, labeled_share_noise(prior, len(labeled)))
    if predicted.shape != labeled.shape:
        raise InputError(f"predicted must have the shape of s, {labeled.shape}; got {predicted.shape}")
    if metric in OF_RANKINGS:
        if predicted.dtype.kind not in "biuf" or np.isnan(predicted).any():
            raise InputError("predicted must hold a number for every row")
        weights = np.ones(len(labeled)) if weight is None else weight
        if metric == "average_precision":
            return _average_precision(predicted.astype(float), labeled, weights, scenario, prior)
        placements = share_below(predicted[labeled], predicted[~labeled], weights[~labeled])
        return float(
            true_auc(np.average(placements, weights=weights[labeled]), share_from_prior(prior, share, scenario))
        )
    found = set(predicted.tolist())
    if not (found <= {0, 1} or found <= {-1, 1}):
        raise InputError(f"{metric} needs predicted classes: 1/0, 1/-1 or booleans; found {listing(found, 5)}")
    return float(getattr(Rates.of(labeled, predicted == 1, scenario, prior, weight), metric))


def pu_scorer(metric: Metric, *, scenario: Scenario, prior: float) -> Callable[..., float]:
    """Make a scikit-learn scorer from `pu_score`, for any classifier.

    Parameters
    ----------
    metric : "accuracy", "precision", "recall", "f1", "auc" or "average_precision"
        The score to estimate.
    scenario : "ss" or "cc"
        Whether the data is single-sample or case-control.
    prior : float
        The population's share of positives.

    Returns
    -------
    callable
        A value for `scoring=` in a search or a cross-validation.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from pulab import pu_scorer
    >>> X, s = [[row / 200] for row in range(200)], [0] * 100 + [0, 1] * 50  # half of the positives are labeled
    >>> scorer = pu_scorer("auc", scenario="ss", prior=0.5)
    >>> round(scorer(LogisticRegression().fit(X, s), X, s), 1)
    1.0
    """
    from sklearn.metrics import make_scorer

    _check_terms(metric, scenario, prior)
    response = ("decision_function", "predict_proba") if metric in OF_RANKINGS else "predict"
    return make_scorer(_score, response_method=response, metric=metric, scenario=scenario, prior=prior)


def share_below(scores: np.ndarray, others: np.ndarray, weights: np.ndarray, tie: float = 0.5) -> np.ndarray:
    """Return, for each score, the share of the others' weight below it. An equal score counts by `tie`."""
    order = np.argsort(others)
    shares = np.append(0, weights[order].cumsum()) / weights.sum()
    below, through = (shares[np.searchsorted(others[order], scores, side)] for side in ("left", "right"))
    return below + tie * (through - below)


def _average_precision(
    scores: np.ndarray, labeled: np.ndarray, weights: np.ndarray, scenario: Scenario, prior: float
) -> float:
    """The mean precision at the labeled rows' scores. Each is capped at 1, since the few highest rows are noisy."""
    sides = labeled, population_rows(labeled, scenario)
    recall, predicted = (1 - share_below(scores[labeled], scores[side], weights[side], tie=0) for side in sides)
    found = prior * recall
    return float(np.average(found / np.fmax(np.fmax(found, predicted), 1e-300), weights=weights[labeled]))


def true_auc(labeled_against_unlabeled: Any, positive_share: Any) -> Any:
    return (labeled_against_unlabeled - positive_share / 2) / (1 - positive_share)


def _score(
    s: Any, predicted: Any, *, metric: Metric, scenario: Scenario, prior: float, sample_weight: Any = None
) -> float:
    return pu_score(metric, s, predicted, scenario=scenario, prior=prior, sample_weight=sample_weight)


def _check_terms(metric: Metric, scenario: Scenario, prior: float) -> None:
    if metric not in get_args(Metric):
        raise InputError(f"unknown metric {metric!r}; {suggest(metric, get_args(Metric))}")
    check_scenario(scenario)
    as_prior(prior)
