"""A model's quality against the true classes, estimated from held-out PU rows, with 95% intervals."""

from typing import NamedTuple

import numpy as np

from pulab.core.folds import effective_rows
from pulab.core.scenarios import Scenario, population_mean, share_from_prior
from pulab.core.scoring import Rates, count_below, true_auc

DRAWS = 4000


class Estimate(NamedTuple):
    value: float
    lower: float
    upper: float


def estimate_quality(
    logits: np.ndarray, labeled: np.ndarray, groups: np.ndarray, scenario: Scenario, prior: float
) -> dict[str, Estimate]:
    """The intervals take the prior as exact. All numbers are clipped to [0, 1], for display."""
    rng = np.random.default_rng(0)
    sides = (labeled, ~labeled)
    predicted = logits > 0
    sizes = [effective_rows(groups[side]) for side in sides]

    def plausible(share: float, rows: float) -> np.ndarray:  # Jeffreys' posterior
        return rng.beta(share * rows + 0.5, (1 - share) * rows + 0.5, DRAWS)

    recall, unlabeled = (plausible(predicted[side].mean(), rows) for side, rows in zip(sides, sizes, strict=True))
    share = plausible(labeled.mean(), len(labeled))
    point = Rates.of(labeled, predicted, scenario, prior)
    drawn = Rates(recall, population_mean(recall, unlabeled, share, scenario), prior)
    scores = {name: (getattr(point, name), getattr(drawn, name)) for name in ("accuracy", "precision", "recall", "f1")}

    # DeLong's variance.
    ranks = [count_below(logits[side], logits[~side]) / (~side).sum() for side in sides]
    separation = ranks[0].mean()
    error = np.sqrt(sum(r.var() / rows for r, rows in zip(ranks, sizes, strict=True)))
    scores["auc"] = (
        true_auc(separation, share_from_prior(prior, labeled.mean(), scenario)),
        true_auc(rng.normal(separation, error, DRAWS), share_from_prior(prior, share, scenario)),
    )

    def summary(value: float, draws: np.ndarray) -> Estimate:
        lower, upper = np.quantile(draws, [0.025, 0.975])
        return Estimate(*np.clip([value, min(lower, value), max(upper, value)], 0, 1).tolist())

    return {name: summary(*pair) for name, pair in scores.items()}
