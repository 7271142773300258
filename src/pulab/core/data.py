"""The one type of a PU sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pulab.core.folds import effective_rows, hold_out
from pulab.core.scenarios import Scenario, check_scenario, population_rows, share_from_prior
from pulab.core.scoring import Rates, share_below

Shape = tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class PUData:
    """A PU sample, as a learner gets it.

    Attributes
    ----------
    x : array of shape (all rows, columns)
        The sample is `x[rows]`. `x` can be a mapped file of gigabytes, which many samples share.
    rows, labeled, groups : arrays with an entry for each row of the sample
        Its place in `x`, whether it is labeled, and a number that its copies share.
    assumed : "ss" or "cc"
        The scenario that the method is to assume.
    prior : float
        π, the population's share of positives.
    """

    x: np.ndarray
    rows: np.ndarray
    labeled: np.ndarray
    groups: np.ndarray
    weight: np.ndarray | None = None  # for each of `rows`. A learner gets none.
    categorical: Sequence[int] = ()  # the columns of `x` that hold codes of categories
    image_shape: Shape | None = None  # (channels, height, width), if the columns are raw pixels from 0 to 1
    # A learner is given both. They are unknown while the prior is estimated or the scenario diagnosed.
    assumed: Scenario | None = None
    prior: float = math.nan

    def __post_init__(self) -> None:
        if self.assumed is not None:
            check_scenario(self.assumed)

    @property
    def scenario(self) -> Scenario:
        """The assumed one, for code that cannot do without."""
        return check_scenario(self.assumed)

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.rows)) if self.weight is None else self.weight

    @property
    def relative_weight(self) -> np.ndarray | None:
        """With a mean of 1, so that a penalty does not depend on the weights' unit."""
        return None if self.weight is None else self.weight / self.weight.mean()

    @property
    def labeled_share(self) -> float:
        return float(np.average(self.labeled, weights=self.weight))

    @property
    def effective_sizes(self) -> tuple[float, float]:
        """What the labeled and the unlabeled rows are worth in independent rows."""
        labeled, unlabeled = (effective_rows(self.groups[s], self.weights[s]) for s in (self.labeled, ~self.labeled))
        return labeled, unlabeled

    def mean(self, values: np.ndarray, chosen: np.ndarray) -> float:
        return float(np.average(values[chosen], weights=self.weights[chosen]))

    @property
    def population(self) -> np.ndarray:
        """Those of `rows` that the assumed scenario takes for a sample of the population."""
        return self.rows[population_rows(self.labeled, self.scenario)]

    @property
    def positive_share(self) -> float:
        """α, the share of positives among the unlabeled rows that the prior and the assumed scenario imply."""
        return float(share_from_prior(self.prior, self.labeled_share, self.scenario))

    def take(self, chosen: np.ndarray) -> Self:
        weight = None if self.weight is None else self.weight[chosen]
        return replace(
            self, rows=self.rows[chosen], labeled=self.labeled[chosen], groups=self.groups[chosen], weight=weight
        )

    def unweighted(self, seed: int) -> Self:
        """As many rows of no weight, in which each occurs in proportion to its weight, rounded up or down by chance."""
        if self.weight is None:
            return self
        offset = np.random.default_rng(seed).random()
        chosen = []
        for side in map(np.flatnonzero, (self.labeled, ~self.labeled)):
            ends = self.weight[side].cumsum()
            count = max(1, round(ends[-1] / self.weight.mean()))
            chosen.append(side[ends.searchsorted((offset + np.arange(count)) * ends[-1] / count)])
        return replace(self.take(np.sort(np.concatenate(chosen))), weight=None)

    def split(self, folds: int, seed: int) -> tuple[Self, Self]:
        """All but one of `folds` folds, and that one."""
        is_held = hold_out(self.groups, self.labeled, folds, np.random.default_rng([seed, folds]))
        return self.take(~is_held), self.take(is_held)

    def accuracy(self, scores: np.ndarray) -> float:
        """The PU estimate of the accuracy of these rows' scores, which call a row positive from 0."""
        return Rates.of(self.labeled, scores >= 0, self.scenario, self.prior).accuracy

    def separation(self, scores: np.ndarray) -> float:
        """The AUC of labeled against unlabeled rows. It needs neither the prior nor the scenario."""
        placements = share_below(scores[self.labeled], scores[~self.labeled], self.weights[~self.labeled])
        return float(np.average(placements, weights=self.weights[self.labeled]))
