"""How many unlabeled rows are positive, and how many of those the highest scores hold."""

from typing import NamedTuple

import numpy as np

from pulab.core.data import PUData
from pulab.core.scenarios import population_rows
from pulab.estimation.priors import PriorEstimate
from pulab.estimation.quality import NORMAL_95, Estimate


class Top(NamedTuple):
    """What to expect of the rows with the highest scores."""

    rows: int
    precision: Estimate  # the share of them that is positive
    recall: Estimate  # the share of all the rows' positives that they hold


def hidden_positives(data: PUData, estimate: PriorEstimate | None) -> Estimate:
    """Even a known prior leaves the number in one sample to chance. With weights it is a sum of weights."""
    pool = data.weights[~data.labeled].sum()
    value = data.positive_share * pool
    if estimate:
        below, above = (pool * abs(end - data.positive_share) for end in estimate.share_interval)
        chance = np.sqrt(value * (1 - data.positive_share) * pool / data.effective_sizes[1])
    else:
        below = above = 0
        population = data.take(population_rows(data.labeled, data.scenario))
        rows = population.size_for_shares
        chance = population.weights.sum() * np.sqrt(data.prior * (1 - data.prior) / rows)
    below, above = np.hypot([below, above], NORMAL_95 * chance)
    return Estimate(float(value), float(max(0, value - below)), float(min(pool, value + above)))


def expected_in_top(probabilities: np.ndarray, rows: int, factors: tuple[float, float]) -> Top:
    """`factors` are how far the prior's interval reaches down and up. A probability is in proportion, until it is 1."""
    ordered = np.sort(probabilities[~np.isnan(probabilities)])[::-1]
    rows = min(rows, len(ordered))
    scaled = np.minimum(1, np.outer([1, *factors], ordered))
    found = scaled[:, :rows].sum(axis=1)
    precision = found / rows
    recall = found / np.fmax(scaled.sum(axis=1), 1e-300)
    return Top(rows, *(Estimate(*map(float, [ends[0], ends.min(), ends.max()])) for ends in (precision, recall)))
