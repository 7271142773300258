"""The paper's generator (its section 5), and how often the G-test rejects on its data."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize, special

from pulab.core.scenarios import Scenario, is_one_sample, unlabeled_mass
from pulab.inference import counting
from pulab.inference.gtest import statistic


@dataclass(frozen=True)
class Population:
    """The joint distribution of a feature and the class.

    Negatives take the lower half of the values and positives the upper; a share `noise` of rows takes any.
    """

    noise: float
    prior: float = 0.2
    values: int = 10

    @classmethod
    def with_information(cls, information: float, prior: float = 0.2) -> Self:
        return cls(optimize.brentq(lambda noise: cls(noise, prior).information - information, 0, 1), prior)

    @property
    def joint(self) -> np.ndarray:
        """p(y, x)."""
        halves = np.kron(np.eye(2), np.ones(self.values // 2))
        return np.array([[1 - self.prior], [self.prior]]) * (2 * (1 - self.noise) * halves + self.noise) / self.values

    @property
    def information(self) -> float:
        return float(statistic(self.joint)) / 2

    def observed(self, labeled_share: float | None = None, scenario: Scenario = "ss") -> np.ndarray:
        """p(s, x), or p(y, x) without a labeled share."""
        if labeled_share is None:
            return self.joint
        everyone = self.joint.sum(0)
        labeled = labeled_share * self.joint[1] / self.prior
        return np.stack([unlabeled_mass(everyone, labeled, labeled_share, scenario), labeled])

    def smallest_expected(self, n: int, labeled_share: float | None = None, scenario: Scenario = "ss") -> float:
        return float(counting.expected(n * self.observed(labeled_share, scenario)).min())

    def tables(self, n: int, labeled_share: float | None, scenario: Scenario, repeats: int) -> np.ndarray:
        """Draw the counts of many samples. Independent rows make a table multinomial."""
        cells = self.observed(labeled_share, scenario).clip(min=0)
        rng = np.random.default_rng(n)
        if is_one_sample(scenario):
            return rng.multinomial(n, cells.ravel(), repeats).reshape(repeats, *cells.shape)
        sizes = np.round(n * cells.sum(1)).astype(int)  # two independent samples of fixed sizes
        return rng.multinomial(sizes, cells / cells.sum(1, keepdims=True), (repeats, 2))

    def rejection_rate(
        self,
        n: int,
        alpha: float,
        labeled_share: float | None = None,
        scenario: Scenario = "ss",
        *,
        repeats: int = 20_000,
    ) -> float:
        """Simulate how often G(X;S) rejects, or G(X;Y) if no labeled share is given."""
        tables = self.tables(n, labeled_share, scenario, repeats)
        df = np.count_nonzero(tables.sum(1), axis=1) - 1
        return float((special.chdtrc(df, statistic(tables)) < alpha).mean())
