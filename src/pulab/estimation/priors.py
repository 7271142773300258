"""Estimate the population's share of positives from PU data. docs/classifier.md says when this is biased.

Each estimator finds α, the share of positives among the unlabeled rows, from cross-fitted logits of P(labeled | x).
None of them sees the scenario, which only turns α into the prior.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit, ndtri

from pulab.core.folds import effective_rows
from pulab.core.scenarios import Scenario, check_scenario, label_frequency, prior_from_share
from pulab.errors import InputError, suggest
from pulab.estimation.crossfit import Sample
from pulab.estimation.ensemble import Model, labeled_logits, limited_threads
from pulab.tables.frames import read_sample

Estimator = Literal["likelihood", "bbe", "elkan_noto"]
SHARES = 1e-4, 0.99  # the range of α
BINS = 500
RESAMPLES = 1000
NORMAL_95 = 1.96
SLOPE_PENALTY = 0.15
BBE_DELTA = 0.1
BBE_GAMMA = 0.01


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
        counts = [np.bincount(bins, side) * effective_rows(groups[side]) / side.sum() for side in (labeled, ~labeled)]
        return cls(np.bincount(bins, logits) / np.bincount(bins), counts[0], counts[1], labeled.mean())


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
    return estimate_from_inputs(read_sample(X, s, random_state), scenario, method)


def estimate_from_inputs(
    sample: Sample,
    scenario: Scenario,
    method: Estimator = "likelihood",
    members: dict[str, Sequence[Model]] | None = None,
) -> PriorEstimate:
    histogram = Histogram.of(labeled_logits(sample, members), sample.labeled, sample.groups)
    with limited_threads(sample):
        shares = np.clip(ESTIMATORS[method](histogram, np.random.default_rng(sample.seed)), *SHARES)
    a = histogram.labeled_share
    prior, lower, upper = map(EstimatedPrior, prior_from_share(shares, a, scenario))
    if scenario == "ss":  # the labeled share is itself a matter of chance
        margin = NORMAL_95 * (1 - shares[0]) * np.sqrt(a * (1 - a) / len(sample.x))
        lower = EstimatedPrior(max(0, prior - np.hypot(prior - lower, margin)))
        upper = EstimatedPrior(min(1, prior + np.hypot(upper - prior, margin)))
    return PriorEstimate(
        prior, (lower, upper), float(shares[0]), float(label_frequency(shares[0], a)), scenario, method
    )


def likelihood(histogram: Histogram, rng: np.random.Generator) -> tuple[float, float, float]:
    """Fit P(labeled | z) = c·σ(slope·z + bias), with the interval of the profile likelihood.

    z is the normal score of a row's rank, with both kinds of row weighing the same. The logit itself would not do:
    where it is exact, c = 1 fits perfectly.
    """
    _, labeled, unlabeled, _ = histogram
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

    grid = expit(np.linspace(logit(SHARES[0]), logit(SHARES[1]), 40))
    for _ in range(2):
        best = int(np.argmin(list(map(misfit, grid))))
        share = grid[best]
        grid = np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], 31)
    limit = misfit(share) + NORMAL_95**2 / 2

    def end(bound: float) -> float:
        return bound if misfit(bound) <= limit else brentq(lambda x: misfit(x) - limit, share, bound, xtol=1e-4)

    return share, end(SHARES[0]), end(SHARES[1])


def bbe(histogram: Histogram, rng: np.random.Generator) -> tuple[float, float, float]:
    """q_U / q_L above the threshold that minimises its upper confidence bound."""
    slack = (1 + BBE_GAMMA) * sum(np.sqrt(np.log(4 / BBE_DELTA) / (2 * side.sum())) for side in histogram[1:3])

    def share(labeled: np.ndarray, unlabeled: np.ndarray) -> float:
        above_l = np.fmax(labeled.cumsum(), 1e-12)
        above_u = unlabeled.cumsum()
        best = np.argmin((above_u + slack) / above_l)
        return above_u[best] / above_l[best]

    return _bootstrap(share, histogram, rng)


def elkan_noto(histogram: Histogram, rng: np.random.Generator) -> tuple[float, float, float]:
    """c is the mean of P(labeled | x) over the labeled rows."""
    a = histogram.labeled_share

    def share(labeled: np.ndarray, unlabeled: np.ndarray) -> float:
        c = labeled @ expit(histogram.logits)
        return a * (1 - c) / (c * (1 - a))

    return _bootstrap(share, histogram, rng)


def _bootstrap(
    share: Callable[[np.ndarray, np.ndarray], float], histogram: Histogram, rng: np.random.Generator
) -> tuple[float, float, float]:
    """`share` takes each kind's distribution over the bins."""
    sides = [(max(1, round(counts.sum())), counts / counts.sum()) for counts in histogram[1:3]]
    estimate = share(sides[0][1], sides[1][1])
    draws = list(map(share, *(rng.multinomial(rows, shares, RESAMPLES) / rows for rows, shares in sides)))
    lower, upper = np.quantile(draws, [0.025, 0.975])
    return estimate, min(lower, estimate), max(upper, estimate)


ESTIMATORS = {"likelihood": likelihood, "bbe": bbe, "elkan_noto": elkan_noto}
