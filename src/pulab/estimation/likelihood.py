"""The likelihood of α, the share of positives among the unlabeled rows: the level at which P(labeled | x) flattens."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit, ndtri

from pulab.core.data import PUData
from pulab.core.scenarios import label_frequency
from pulab.estimation.quality import NORMAL_95, Estimate

LOWEST_SHARE = 1e-4  # the range of α
HIGHEST_SHARE = 0.99
GRID = expit(np.linspace(logit(LOWEST_SHARE), logit(HIGHEST_SHARE), 40))
BINS = 500
SLOPE_PENALTY = 0.15
# The scores are themselves estimated, and the sigmoid is not their exact shape. So the likelihood is tempered.
DISPERSION = 2


class Histogram(NamedTuple):
    """The rows of each kind by their logit, from the highest down, counted as independent rows."""

    logits: np.ndarray
    labeled: np.ndarray
    unlabeled: np.ndarray
    labeled_share: float

    @classmethod
    def of(cls, logits: np.ndarray, data: PUData) -> Self:
        sides = data.labeled, ~data.labeled
        edges = [np.quantile(logits[side], np.linspace(0, 1, BINS // 2), method="lower") for side in sides]
        _, bins = np.unique(-np.unique(edges).searchsorted(logits, "right"), return_inverse=True)
        labeled, unlabeled = (
            np.bincount(bins, side * data.weights) * rows / data.weights[side].sum()
            for side, rows in zip(sides, data.effective_sizes, strict=True)
        )
        return cls(np.bincount(bins, logits) / np.bincount(bins), labeled, unlabeled, data.labeled_share)


class Likelihood:
    """The likelihood of P(labeled | z) = c·σ(slope·z + bias), at the best slope and bias for each α.

    z is the normal score of a row's rank, with both kinds of row weighing the same. The logit itself would not do:
    where it is exact, c = 1 fits perfectly.
    """

    def __init__(self, histogram: Histogram) -> None:
        self.labeled = histogram.labeled
        self.unlabeled = histogram.unlabeled
        self.labeled_share = self.labeled.sum() / (self.labeled + self.unlabeled).sum()
        weight = (self.labeled / self.labeled.sum() + self.unlabeled / self.unlabeled.sum()) / 2
        self.z = -ndtri(weight.cumsum() - weight / 2)

    def misfit(self, share: float) -> float:
        c = label_frequency(share, self.labeled_share)

        def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
            slope, bias = line
            t = slope * self.z + bias
            p = expit(t)
            value = self.labeled @ (np.logaddexp(0, -t) - np.log(c)) - self.unlabeled @ np.log1p(-c * p)
            by_t = (1 - p) * (self.unlabeled * c * p / (1 - c * p) - self.labeled)
            return value + SLOPE_PENALTY * slope**2, np.array([by_t @ self.z + 2 * SLOPE_PENALTY * slope, by_t.sum()])

        return minimize(loss, [2, 0], jac=True, bounds=[(0, None), (None, None)], tol=1e-12).fun

    @cached_property
    def on_grid(self) -> np.ndarray:
        return np.array(list(map(self.misfit, GRID)))

    @cached_property
    def peak(self) -> float:
        best = int(self.on_grid.argmin())
        nearby = np.linspace(GRID[max(best - 1, 0)], GRID[min(best + 1, len(GRID) - 1)], 31)
        return float(min(nearby, key=self.misfit))

    def relative(self, shares: np.ndarray) -> np.ndarray:
        """The tempered likelihood, as a share of its peak."""
        return np.exp((self.misfit(self.peak) - np.array(list(map(self.misfit, shares)))) / DISPERSION)

    def estimate(self) -> Estimate:
        """The peak, unless the likelihood is flat up to an end of the range: there chance decides where it peaks."""
        limit = self.misfit(self.peak) + DISPERSION * NORMAL_95**2 / 2

        def end(bound: float) -> float:
            if self.misfit(bound) <= limit:
                return bound
            return brentq(lambda share: self.misfit(share) - limit, self.peak, bound, xtol=1e-6)

        lower, upper = end(LOWEST_SHARE), end(HIGHEST_SHARE)
        is_open = lower == LOWEST_SHARE or upper == HIGHEST_SHARE
        return Estimate(self._median(lower, upper) if is_open else self.peak, lower, upper)

    def _median(self, lower: float, upper: float) -> float:
        """Return the posterior median under Jeffreys' prior for a share, which is uniform in the arcsine angle."""
        angles = np.linspace(np.arcsin(lower**0.5), np.arcsin(upper**0.5), 61)
        mass = self.relative(np.sin(angles) ** 2)
        return float(np.sin(np.interp(mass.sum() / 2, mass.cumsum() - mass / 2, angles)) ** 2)
