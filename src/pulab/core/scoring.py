"""A classifier's quality from positive and unlabeled rows alone, given the prior.

Each is an estimate: it needs rows that the classifier was not trained on, and chance can put it outside [0, 1].
It is left unclipped, since clipping would tie the candidates of a search.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np

from pulab.core.checks import as_prior, check_labeled_share, labeled_share_noise
from pulab.core.indicators import as_labeled
from pulab.core.scenarios import Scenario, check_scenario, population_rows, share_from_prior
from pulab.errors import InputError, listing, suggest

Metric = Literal["accuracy", "precision", "recall", "f1", "auc"]
METRICS: tuple[Metric, ...] = get_args(Metric)


class Rates(NamedTuple):
    """The shares that are called positive, as numbers or as arrays of them."""

    recall: Any  # of the labeled rows
    predicted: Any  # of the population
    prior: Any

    @classmethod
    def of(cls, labeled: np.ndarray, predicted: np.ndarray, scenario: Scenario, prior: float) -> Self:
        return cls(predicted[labeled].mean(), predicted[population_rows(labeled, scenario)].mean(), prior)

    @property
    def accuracy(self) -> Any:
        return 1 - self.prior - self.predicted + 2 * self.prior * self.recall

    @property
    def precision(self) -> Any:
        return self.prior * self.recall / np.where(self.predicted > 0, self.predicted, np.inf)

    @property
    def f1(self) -> Any:
        return 2 * self.prior * self.recall / (self.prior + self.predicted)


def pu_score(metric: Metric, s: Any, predicted: Any, *, scenario: Scenario, prior: float) -> float:
    """Estimate a score against the true classes.

    Parameters
    ----------
    metric : "accuracy", "precision", "recall", "f1" or "auc"
    s : array of shape (rows,)
        1 for a labeled row; 0, -1 or False for an unlabeled one.
    predicted : array of shape (rows,)
        The predicted classes, coded in one of the same ways. For "auc", scores that are higher for positives.
    scenario : "ss" or "cc"
    prior : float
        The population's share of positives.

    Examples
    --------
    >>> pu_score("accuracy", [1, 0, 0, 0], [1, 1, 0, 0], scenario="ss", prior=0.5)
    1.0
    """
    _check_terms(metric, scenario, prior)
    labeled = as_labeled(s)
    predicted = np.asarray(predicted)
    check_labeled_share(prior, labeled, scenario, labeled_share_noise(prior, len(labeled)))
    if predicted.shape != labeled.shape:
        raise InputError(f"predicted must have the shape of s, {labeled.shape}; got {predicted.shape}")
    if metric == "auc":
        if predicted.dtype.kind not in "biuf" or np.isnan(predicted).any():
            raise InputError("predicted must hold a number for every row")
        separation = count_below(predicted[labeled], predicted[~labeled]).mean() / (~labeled).sum()
        return float(true_auc(separation, share_from_prior(prior, labeled.mean(), scenario)))
    found = set(predicted.tolist())
    if not (found <= {0, 1} or found <= {-1, 1}):
        raise InputError(f"{metric} needs predicted classes: 1/0, 1/-1 or booleans; found {listing(found, 5)}")
    return float(getattr(Rates.of(labeled, predicted == 1, scenario, prior), metric))


def pu_scorer(metric: Metric, *, scenario: Scenario, prior: float) -> Callable[..., float]:
    """`pu_score` as a `scoring=` argument of scikit-learn, for any classifier."""
    from sklearn.metrics import make_scorer

    _check_terms(metric, scenario, prior)
    response = ("decision_function", "predict_proba") if metric == "auc" else "predict"
    return make_scorer(_score, response_method=response, metric=metric, scenario=scenario, prior=prior)


def count_below(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each score, how many of the others lie below it. A tie counts half."""
    others = np.sort(others)
    return (others.searchsorted(scores) + others.searchsorted(scores, "right")) / 2


def true_auc(labeled_against_unlabeled: Any, positive_share: Any) -> Any:
    return (labeled_against_unlabeled - positive_share / 2) / (1 - positive_share)


def _score(s: Any, predicted: Any, *, metric: Metric, scenario: Scenario, prior: float) -> float:
    return pu_score(metric, s, predicted, scenario=scenario, prior=prior)


def _check_terms(metric: Metric, scenario: Scenario, prior: float) -> None:
    if metric not in METRICS:
        raise InputError(f"unknown metric {metric!r}; {suggest(metric, METRICS)}")
    check_scenario(scenario)
    as_prior(prior)
