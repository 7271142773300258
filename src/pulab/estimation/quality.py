"""A model's performance against the true classes, estimated from held-out PU rows, with 95% intervals."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from pulab.core.data import PUData
from pulab.core.scenarios import population_mean, share_from_prior
from pulab.core.scoring import Rates, share_below, true_auc

METRIC_NAMES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1", "auc": "AUC"}
DRAWS = 4000
NORMAL_95 = 1.96
# In standard errors of the AUC. Held-out scores vary more than independent ones, and the models are chosen on them.
SIGNAL = 3.2


class Estimate(NamedTuple):
    value: float
    lower: float
    upper: float


def has_signal(scores: np.ndarray, held: PUData) -> bool:
    """Whether the labeled rows rank above the unlabeled ones by more than chance."""
    separation = held.mean(_placements(scores, held), held.labeled)
    ranks = share_below(scores, scores, held.weights)  # ties lessen their spread
    error = np.sqrt(ranks.var() * sum(1 / rows for rows in held.effective_sizes))
    return bool(separation - 0.5 > SIGNAL * error)


def label_auc(scores: np.ndarray, held: PUData) -> Estimate:
    """Return the AUC of labeled against unlabeled rows. It needs no assumption, and hidden positives lower it."""
    value, error = _separation(scores, held)
    return Estimate(value, max(0, value - NORMAL_95 * error), min(1, value + NORMAL_95 * error))


def estimate_quality(
    logits: np.ndarray, held: PUData, prior_interval: tuple[float, float] | None = None
) -> dict[str, Estimate]:
    """Estimate the metrics from held-out PU rows. Without `prior_interval`, the prior is taken as exact.

    An estimate is never clipped, and its interval leaves [0, 1] only as far as the data do.
    """
    rng = np.random.default_rng(0)
    sides = (held.labeled, ~held.labeled)
    sizes = held.effective_sizes
    predicted = logits > 0

    def plausible(share: float, rows: float) -> np.ndarray:  # Jeffreys' posterior
        return rng.beta(share * rows + 0.5, (1 - share) * rows + 0.5, DRAWS)

    recall, unlabeled = (plausible(held.mean(predicted, side), rows) for side, rows in zip(sides, sizes, strict=True))
    share = plausible(held.labeled_share, held.size_for_shares)
    errors = rng.normal(size=DRAWS)
    prior = _plausible_priors(held.prior, prior_interval, rng) if prior_interval else held.prior
    point = Rates.of(held.labeled, predicted, held.scenario, held.prior, held.weight)
    drawn = Rates(recall, population_mean(recall, unlabeled, share, held.scenario), prior)
    scores = {name: (getattr(point, name), getattr(drawn, name)) for name in ("accuracy", "precision", "recall", "f1")}

    separation, error = _separation(logits, held)
    scores["auc"] = (
        true_auc(separation, held.positive_share),
        true_auc(separation + error * errors, share_from_prior(prior, share, held.scenario)),
    )
    return {name: _summary(float(value), draws) for name, (value, draws) in scores.items()}


def impossible(quality: Mapping[str, Sequence[float]]) -> list[str]:
    """The estimates whose whole interval lies outside [0, 1]."""
    return [name for name, (_, lower, upper) in quality.items() if lower > 1 or upper < 0]


def _separation(scores: np.ndarray, held: PUData) -> tuple[float, float]:
    """Return the AUC of labeled against unlabeled rows, and DeLong's standard error."""
    placements = _placements(scores, held)
    sides = zip((held.labeled, ~held.labeled), held.effective_sizes, strict=True)
    return held.mean(placements, held.labeled), float(np.sqrt(sum(placements[side].var() / n for side, n in sides)))


def _placements(scores: np.ndarray, held: PUData) -> np.ndarray:
    """Return, for each row, the share of the other kind's rows that score below it."""
    placements = np.empty(len(scores))
    for side in (held.labeled, ~held.labeled):
        placements[side] = share_below(scores[side], scores[~side], held.weights[~side])
    return placements


def _plausible_priors(prior: float, interval: tuple[float, float], rng: np.random.Generator) -> np.ndarray:
    """Normal in the logit, with its own spread on each side."""
    middle, lower, upper = logit(np.clip([prior, *interval], 1e-9, 1 - 1e-9))
    errors = rng.normal(size=DRAWS) / NORMAL_95
    return expit(middle + errors * np.where(errors < 0, middle - lower, upper - middle))


def _summary(value: float, draws: np.ndarray) -> Estimate:
    lower, upper = np.quantile(draws, [0.025, 0.975]).tolist()
    if lower <= 1 and upper >= 0:
        lower, upper = max(0, lower), min(1, upper)
    return Estimate(value, min(lower, value), max(upper, value))
