"""Estimate the population's share of positives from PU data. docs/classifier.md says when this is biased.

Each estimator finds α, the share of positives among the unlabeled rows, from cross-fitted logits of P(labeled | x).
None of them sees the scenario, which only turns α into the prior.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit, ndtri

from pulab.core.best_bin import best_bin
from pulab.core.folds import effective_rows
from pulab.core.scenarios import Scenario, check_scenario, is_one_sample, label_frequency, prior_from_share
from pulab.errors import InputError, suggest
from pulab.estimation.crossfit import Folds
from pulab.estimation.ensemble import Members, labeled_logits, limited_threads
from pulab.estimation.quality import Estimate

Estimator = Literal["likelihood", "bbe", "elkan_noto"]
LOWEST_SHARE = 1e-4  # the range of α
HIGHEST_SHARE = 0.99
BINS = 500
RESAMPLES = 1000
NORMAL_95 = 1.96
SLOPE_PENALTY = 0.15


class EstimatedPrior(float):
    """A number that remembers that it was estimated, so that `diagnose_scenario` can refuse it."""


@dataclass(frozen=True)
class PriorEstimate:
    prior: float
    interval: tuple[float, float]  # 95%, for chance alone: it does not cover the estimator's bias
    unlabeled_positive_share: float
    label_frequency: float
    scenario: Scenario
    method: Estimator


class Histogram(NamedTuple):
    """The rows of each kind by their logit, from the highest down, counted as independent rows."""

    logits: np.ndarray
    labeled: np.ndarray
    unlabeled: np.ndarray
    labeled_share: float

    @classmethod
    def of(cls, logits: np.ndarray, labeled: np.ndarray, groups: np.ndarray) -> Self:
        edges = [
            np.quantile(logits[side], np.linspace(0, 1, BINS // 2), method="lower") for side in (labeled, ~labeled)
        ]
        _, bins = np.unique(-np.unique(edges).searchsorted(logits, "right"), return_inverse=True)

        def counts(side: np.ndarray) -> np.ndarray:
            return np.bincount(bins, side) * effective_rows(groups[side]) / side.sum()

        return cls(
            logits=np.bincount(bins, logits) / np.bincount(bins),
            labeled=counts(labeled),
            unlabeled=counts(~labeled),
            labeled_share=labeled.mean(),
        )


def estimate_prior(
    X: Any, s: Any, *, scenario: Scenario, method: Estimator = "likelihood", random_state: Any = None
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

    Returns
    -------
    An object with `prior`, `interval`, `unlabeled_positive_share` and `label_frequency`.
    """
    check_scenario(scenario)
    if method not in ESTIMATORS:
        raise InputError(f"unknown method {method!r}; {suggest(method, ESTIMATORS)}")
    return estimate_from_folds(Folds.read(X, s, random_state), scenario, method)


def estimate_from_folds(
    folds: Folds, scenario: Scenario, method: Estimator = "likelihood", members: Members | None = None
) -> PriorEstimate:
    data = folds.data
    histogram = Histogram.of(labeled_logits(folds, members), data.labeled, data.groups)
    with limited_threads(folds):
        shares = np.clip(ESTIMATORS[method](histogram, np.random.default_rng(folds.seed)), LOWEST_SHARE, HIGHEST_SHARE)
    share = Estimate(*shares)
    a = histogram.labeled_share
    prior, lower, upper = prior_from_share(shares, a, scenario)
    if is_one_sample(scenario):  # the labeled share is itself a matter of chance
        margin = NORMAL_95 * (1 - share.value) * np.sqrt(a * (1 - a) / len(data.rows))
        lower = max(0, prior - np.hypot(prior - lower, margin))
        upper = min(1, prior + np.hypot(upper - prior, margin))
    return PriorEstimate(
        prior=EstimatedPrior(prior),
        interval=(EstimatedPrior(lower), EstimatedPrior(upper)),
        unlabeled_positive_share=float(share.value),
        label_frequency=float(label_frequency(share.value, a)),
        scenario=scenario,
        method=method,
    )


def likelihood(histogram: Histogram, rng: np.random.Generator) -> Estimate:
    """Fit P(labeled | z) = c·σ(slope·z + bias), with the interval of the profile likelihood.

    z is the normal score of a row's rank, with both kinds of row weighing the same. The logit itself would not do:
    where it is exact, c = 1 fits perfectly.
    """
    labeled = histogram.labeled
    unlabeled = histogram.unlabeled
    a = labeled.sum() / (labeled + unlabeled).sum()
    weight = (labeled / labeled.sum() + unlabeled / unlabeled.sum()) / 2
    z = -ndtri(weight.cumsum() - weight / 2)

    def misfit(share: float) -> float:
        c = label_frequency(share, a)

        def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
            t = line[0] * z + line[1]
            p = expit(t)
            value = labeled @ (np.logaddexp(0, -t) - np.log(c)) - unlabeled @ np.log1p(-c * p)
            by_t = (1 - p) * (unlabeled * c * p / (1 - c * p) - labeled)
            return value + SLOPE_PENALTY * line[0] ** 2, np.array([by_t @ z + 2 * SLOPE_PENALTY * line[0], by_t.sum()])

        return minimize(loss, [2, 0], jac=True, bounds=[(0, None), (None, None)], tol=1e-12).fun

    grid = expit(np.linspace(logit(LOWEST_SHARE), logit(HIGHEST_SHARE), 40))
    for _ in range(2):
        best = int(np.argmin(list(map(misfit, grid))))
        share = grid[best]
        grid = np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], 31)
    limit = misfit(share) + NORMAL_95**2 / 2

    def end(bound: float) -> float:
        return bound if misfit(bound) <= limit else brentq(lambda x: misfit(x) - limit, share, bound, xtol=1e-4)

    return Estimate(share, lower=end(LOWEST_SHARE), upper=end(HIGHEST_SHARE))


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
