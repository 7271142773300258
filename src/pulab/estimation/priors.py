"""Estimate the population's share of positives from PU data. docs/classifier.md says when this is biased.

Each estimator finds α, the share of positives among the unlabeled rows, from cross-fitted logits of P(labeled | x).
None of them sees the scenario, which only turns α into the prior.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from scipy.special import expit

from pulab.core.best_bin import best_bin
from pulab.core.checks import as_prior
from pulab.core.scenarios import (
    Scenario,
    check_scenario,
    is_one_sample,
    label_frequency,
    prior_from_share,
    prior_of_part,
    share_from_prior,
)
from pulab.errors import InputError, suggest
from pulab.estimation.crossfit import Folds
from pulab.estimation.ensemble import Members, labeled_logits, limited_threads
from pulab.estimation.likelihood import HIGHEST_SHARE, LOWEST_SHARE, Histogram, Likelihood
from pulab.estimation.quality import NORMAL_95, Estimate, has_signal

Estimator = Literal["likelihood", "bbe", "elkan_noto"]
RESAMPLES = 1000
# The data cannot tell the prior if its interval is wider than the first, or α's ends are further apart than the second.
WIDEST_INTERVAL = 0.3
LARGEST_RATIO = 8


class EstimatedPrior(float):
    """A number that remembers that it was estimated, so that `diagnose_scenario` can refuse it."""


@dataclass(frozen=True)
class PriorEstimate:
    prior: float
    interval: tuple[float, float]  # 95%. It does not cover the bias from overlapping classes or biased labels.
    unlabeled_positive_share: float
    label_frequency: float
    scenario: Scenario
    method: Estimator
    share_interval: tuple[float, float] = (0, 1)  # that of `unlabeled_positive_share`
    histogram: Histogram | None = field(default=None, repr=False, compare=False)

    @property
    def is_open(self) -> bool:
        """Whether the data cannot tell."""
        lower, upper = self.share_interval
        return self.interval[1] - self.interval[0] > WIDEST_INTERVAL or upper > LARGEST_RATIO * lower


def as_outside_prior(prior: Any) -> float:
    if isinstance(prior, EstimatedPrior | PriorEstimate) or (isinstance(prior, str) and prior == "auto"):
        raise InputError(
            "a prior estimated from the same data only confirms what it assumed: the scenario, and random labels. "
            "If it was estimated from other data whose scenario you know, pass it as a plain float"
        )
    return as_prior(prior)


def estimate_prior(
    X: Any,
    s: Any,
    *,
    scenario: Scenario,
    method: Estimator = "likelihood",
    random_state: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
) -> PriorEstimate:
    """Estimate the prior, with a 95% interval.

    Parameters
    ----------
    X : array or data frame of shape (rows, columns)
    s : array of shape (rows,)
        1 for a labeled row; 0, -1 or False for an unlabeled one.
    scenario : "ss" or "cc"
    method : "likelihood", "bbe" or "elkan_noto"
        "likelihood" fits the level at which P(labeled | x) flattens out. "bbe" (Garg et al., 2021) counts the
        unlabeled rows among the highest scores, and errs upwards. "elkan_noto" (2008) needs separable classes.
    random_state : int, optional
    sample_weight, groups : arrays of shape (rows,), optional
        As in `PUClassifier.fit`.

    Returns
    -------
    PriorEstimate
        With `prior`, `interval`, `unlabeled_positive_share` and `label_frequency`. `is_open` says that the data
        cannot tell; `prior` is then only the middle of what they allow.
    """
    check_scenario(scenario)
    if method not in ESTIMATORS:
        raise InputError(f"unknown method {method!r}; {suggest(method, ESTIMATORS)}")
    return estimate_from_folds(Folds.read(X, s, random_state, sample_weight, groups), scenario, method)


def estimate_from_folds(
    folds: Folds, scenario: Scenario, method: Estimator = "likelihood", members: Members | None = None
) -> PriorEstimate:
    logits = labeled_logits(folds, members)
    histogram = Histogram.of(logits, folds.held)
    with limited_threads(folds):
        shares = np.clip(ESTIMATORS[method](histogram, np.random.default_rng(folds.seed)), LOWEST_SHARE, HIGHEST_SHARE)
    if not has_signal(logits, folds.held):
        shares = np.array([0.5, LOWEST_SHARE, HIGHEST_SHARE])

    a = folds.data.labeled_share

    def priors_of(held_shares: np.ndarray) -> np.ndarray:
        held_priors = prior_from_share(held_shares, histogram.labeled_share, scenario)
        return prior_of_part(held_priors, histogram.labeled_share, a, scenario)

    prior, lower, upper = priors = priors_of(shares)
    share = Estimate(*share_from_prior(priors, a, scenario).tolist())
    if is_one_sample(scenario):  # the labeled share is itself a matter of chance
        margin = NORMAL_95 * (1 - share.value) * np.sqrt(a * (1 - a) / len(folds.blocks))
        lower = max(0, prior - np.hypot(prior - lower, margin))
        upper = min(1, prior + np.hypot(upper - prior, margin))
    return PriorEstimate(
        prior=EstimatedPrior(prior),
        interval=(EstimatedPrior(lower), EstimatedPrior(upper)),
        unlabeled_positive_share=share.value,
        label_frequency=float(label_frequency(share.value, a)),
        scenario=scenario,
        method=method,
        share_interval=(share.lower, share.upper),
        histogram=histogram,
    )


def likeliest_share(folds: Folds) -> float:
    """α at the likelihood's peak, wherever that lies. A study's `given_prior: estimated` is defined by it."""
    histogram = Histogram.of(labeled_logits(folds), folds.held)
    with limited_threads(folds):
        return Likelihood(histogram).peak


def likelihood(histogram: Histogram, rng: np.random.Generator) -> Estimate:
    return Likelihood(histogram).estimate()


def bbe(histogram: Histogram, rng: np.random.Generator) -> Estimate:
    sizes = histogram.labeled.sum(), histogram.unlabeled.sum()

    def share(labeled: np.ndarray, unlabeled: np.ndarray) -> float:
        return best_bin(labeled.cumsum(), unlabeled.cumsum(), sizes)

    return _bootstrap(share, histogram, rng)


def elkan_noto(histogram: Histogram, rng: np.random.Generator) -> Estimate:
    """c is the mean of P(labeled | x) over the labeled rows."""
    a = histogram.labeled_share

    def share(labeled: np.ndarray, unlabeled: np.ndarray) -> float:
        c = labeled @ expit(histogram.logits)
        return a * (1 - c) / (c * (1 - a))

    return _bootstrap(share, histogram, rng)


def _bootstrap(
    share: Callable[[np.ndarray, np.ndarray], float], histogram: Histogram, rng: np.random.Generator
) -> Estimate:
    """`share` takes each kind's distribution over the bins."""

    def resampled(counts: np.ndarray) -> np.ndarray:
        rows = max(1, round(counts.sum()))
        return rng.multinomial(rows, counts / counts.sum(), RESAMPLES) / rows

    labeled = histogram.labeled
    unlabeled = histogram.unlabeled
    estimate = share(labeled / labeled.sum(), unlabeled / unlabeled.sum())
    draws = list(map(share, resampled(labeled), resampled(unlabeled)))
    lower, upper = np.quantile(draws, [0.025, 0.975])
    return Estimate(estimate, min(lower, estimate), max(upper, estimate))


ESTIMATORS = {"likelihood": likelihood, "bbe": bbe, "elkan_noto": elkan_noto}
