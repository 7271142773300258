"""Estimate the population's share of positives from PU data. docs/classifier-details.md says when it errs.

Each estimator finds α, the share of positives among the unlabeled rows, most from cross-fitted logits of
P(labeled | x). None of them sees the scenario, which only turns α into the prior.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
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
from pulab.core.settings import PRIOR_ESTIMATORS, PriorEstimator
from pulab.errors import InputError, suggest
from pulab.estimation.crossfit import Folds
from pulab.estimation.ensemble import labeled_logits
from pulab.estimation.likelihood import HIGHEST_SHARE, LOWEST_SHARE, Histogram, Likelihood
from pulab.estimation.mixtures.dedpul import dedpul
from pulab.estimation.mixtures.km2 import km2
from pulab.estimation.mixtures.pulsnar import pulsnar
from pulab.estimation.mixtures.tice import tice
from pulab.estimation.quality import NORMAL_95, Estimate, has_signal
from pulab.estimation.threads import one_thread

RESAMPLES = 1000
HALVES = 12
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
    method: PriorEstimator
    share_interval: tuple[float, float] = (0, 1)  # that of `unlabeled_positive_share`
    histogram: Histogram | None = field(default=None, repr=False, compare=False)
    has_signal: bool = True  # without one, the estimate is only the middle of all possible priors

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
    method: PriorEstimator = "likelihood",
    random_state: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    features: Any = None,
) -> PriorEstimate:
    """Estimate the prior, with a 95% interval.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (rows, columns)
        The features.
    s : array of shape (rows,)
        1 for a labeled row; 0, -1 or False for an unlabeled one.
    scenario : "ss" or "cc"
        Whether the data is single-sample or case-control.
    method : "likelihood", "bbe", "elkan_noto", "dedpul", "km2", "tice" or "pulsnar"
        "likelihood" fits the level at which P(labeled | x) flattens out. "bbe" (Garg et al., 2021) counts the
        unlabeled rows among the highest scores, and errs upwards. "elkan_noto" (2008) needs separable classes.
        "dedpul" (Ivanov, 2020) compares the scores' densities. "km2" (Ramaswamy et al., 2016) and "tice"
        (Bekker & Davis, 2018) work on the columns themselves, which must be dense. So does "pulsnar" (Kumar & Lambert,
        2024), the only one for labels that favour some kinds of positives.
    random_state : int, optional
        The seed of the random choices.
    sample_weight, groups, times : array of shape (rows,), optional
        As in `PUClassifier.fit`.
    features : list of names or positions, optional
        The columns to use, as in `PUClassifier`.

    Returns
    -------
    PriorEstimate
        With `prior`, `interval`, `unlabeled_positive_share` and `label_frequency`. `is_open` says that the data
        cannot tell; `prior` is then only the middle of what they allow.

    Examples
    --------
    >>> from pulab import estimate_prior
    >>> X, s = [[row / 200] for row in range(200)], [0] * 100 + [0, 1] * 50  # half of the positives are labeled
    >>> round(float(estimate_prior(X, s, scenario="ss", random_state=0).prior), 1)
    0.5
    """
    check_scenario(scenario)
    if method not in PRIOR_ESTIMATORS:
        raise InputError(f"unknown method {method!r}; {suggest(method, PRIOR_ESTIMATORS)}")
    folds = Folds.read(X, s, random_state, sample_weight=sample_weight, groups=groups, times=times, features=features)
    return estimate_from_folds(folds, scenario, method)


def estimate_from_folds(
    folds: Folds, scenario: Scenario, method: PriorEstimator = "likelihood", scores: np.ndarray | None = None
) -> PriorEstimate:
    logits = labeled_logits(folds, scores)
    held = folds.held.scored(logits)
    histogram = Histogram.of(logits, held)
    rng = np.random.default_rng(folds.seed)
    with one_thread():
        found = OF_HISTOGRAMS[method](histogram, rng) if method in OF_HISTOGRAMS else _by_halves(method, folds, logits)
    shares = np.clip(found, LOWEST_SHARE, HIGHEST_SHARE)
    is_informed = has_signal(logits, held)
    if not is_informed:
        shares = np.array([0.5, LOWEST_SHARE, HIGHEST_SHARE])

    a = folds.data.labeled_share

    def priors_of(held_shares: np.ndarray) -> np.ndarray:
        held_priors = prior_from_share(held_shares, histogram.labeled_share, scenario)
        return prior_of_part(held_priors, histogram.labeled_share, a, scenario)

    prior, lower, upper = priors = priors_of(shares)
    share = Estimate(*share_from_prior(priors, a, scenario).tolist())
    if is_one_sample(scenario):  # the labeled share is itself a matter of chance
        margin = NORMAL_95 * (1 - share.value) * np.sqrt(a * (1 - a) / folds.data.size_for_shares)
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
        has_signal=is_informed,
    )


def share_by(method: str, folds: Folds, logits: np.ndarray) -> float:
    """α alone, for a study's `given_prior`. "estimated" is the likelihood's peak, wherever that lies."""
    histogram = Histogram.of(logits, folds.held.scored(logits))
    rng = np.random.default_rng(folds.seed)
    with one_thread():
        if method == "estimated":
            return Likelihood(histogram).peak
        if method in OF_HISTOGRAMS:
            share = OF_HISTOGRAMS[method](histogram, rng).value
        else:
            share = OF_ROWS[method](_rows_for(method, folds, logits), rng)
    return float(np.clip(share, LOWEST_SHARE, HIGHEST_SHARE))


def likelihood(histogram: Histogram, rng: np.random.Generator) -> Estimate:
    return Likelihood(histogram).estimate()


def bbe(histogram: Histogram, rng: np.random.Generator) -> Estimate:
    sizes = histogram.labeled.sum(), histogram.unlabeled.sum()

    def share(labeled: np.ndarray, unlabeled: np.ndarray) -> float:
        return best_bin(labeled.cumsum(), unlabeled.cumsum(), sizes)

    return _bootstrap(share, histogram, rng)


def elkan_noto(histogram: Histogram, rng: np.random.Generator) -> Estimate:
    """Estimate the share of positives as Elkan and Noto do. c is the mean of P(labeled | x) over the labeled rows."""
    a = histogram.labeled_share

    def share(labeled: np.ndarray, unlabeled: np.ndarray) -> float:
        c = labeled @ expit(histogram.logits)
        return a * (1 - c) / (c * (1 - a))

    return _bootstrap(share, histogram, rng)


def _bootstrap(
    share: Callable[[np.ndarray, np.ndarray], float], histogram: Histogram, rng: np.random.Generator
) -> Estimate:
    """Estimate the share of positives, with a bootstrap interval.

    `share` takes each kind's distribution over the bins.
    """

    def resampled(counts: np.ndarray) -> np.ndarray:
        rows = max(1, round(counts.sum()))
        return rng.multinomial(rows, counts / counts.sum(), RESAMPLES) / rows

    labeled = histogram.labeled
    unlabeled = histogram.unlabeled
    estimate = share(labeled / labeled.sum(), unlabeled / unlabeled.sum())
    draws = list(map(share, resampled(labeled), resampled(unlabeled)))
    lower, upper = np.quantile(draws, [0.025, 0.975])
    return Estimate(estimate, min(lower, estimate), max(upper, estimate))


class Rows(NamedTuple):
    values: np.ndarray  # what the estimator reads: logits, or columns
    labeled: np.ndarray
    blocks: np.ndarray  # as in `Folds`


def _rows_for(method: str, folds: Folds, logits: np.ndarray) -> Rows:
    """The held-out ones. A row is repeated as its weight asks."""
    if method != "dedpul" and not folds.inputs.dense.shape[1]:
        raise InputError(f"{method} needs dense columns; use another estimator", key="method")
    held = replace(folds.held, rows=np.arange(len(logits))).unweighted(folds.seed)
    values = logits if method == "dedpul" else folds.held.x[folds.held.rows]
    return Rows(values[held.rows], held.labeled, folds.blocks[folds.held.rows][held.rows])


def _by_halves(method: str, folds: Folds, logits: np.ndarray) -> Estimate:
    """Estimate the spread from random halves, since a bootstrap's duplicate rows would mislead these estimators."""
    rows = _rows_for(method, folds, logits)
    rng = np.random.default_rng(folds.seed)

    def of_a_half() -> float:
        sides = (rng.permutation(np.flatnonzero(side)) for side in (rows.labeled, ~rows.labeled))
        half = np.concatenate([side[: max(2, len(side) // 2)] for side in sides])
        return OF_ROWS[method](Rows(*(column[half] for column in rows)), rng)

    estimate = OF_ROWS[method](rows, rng)
    margin = stats.t.ppf(0.975, HALVES - 1) * np.std([of_a_half() for _ in range(HALVES)], ddof=1)
    margin *= np.sqrt(folds.held.effective_size / folds.held.scored(logits).effective_size)  # the halves part groups
    return Estimate(estimate, estimate - margin, estimate + margin)


OF_HISTOGRAMS = {"likelihood": likelihood, "bbe": bbe, "elkan_noto": elkan_noto}
OF_ROWS: dict[str, Callable[[Rows, np.random.Generator], float]] = {
    "dedpul": lambda rows, rng: dedpul(rows.values, rows.labeled),
    "km2": lambda rows, rng: km2(rows.values, rows.labeled, rng),
    "tice": lambda rows, rng: tice(rows.values, rows.labeled, rng),
    "pulsnar": lambda rows, rng: pulsnar(rows.values, rows.labeled, rows.blocks, rng),
}
