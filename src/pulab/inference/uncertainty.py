"""A prior that is not known exactly, and the distribution of sizes that follows from it."""

import math
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np
from scipy import special

from pulab.errors import InputError

POINTS = 10_000


@runtime_checkable
class Belief(Protocol):
    """A distribution of the prior: `Beta`, or a frozen distribution of scipy.stats."""

    def ppf(self, q: np.ndarray, /) -> np.ndarray: ...


Uncertain = Belief | tuple[float, float]


@dataclass(frozen=True)
class Beta:
    """An uncertain class prior, as a Beta distribution.

    Attributes
    ----------
    a, b : float
        About how many positives and negatives were seen in a random sample.

    Examples
    --------
    >>> from pulab.inference import Beta, power
    >>> round(power(w=0.1, df=1, n=5000, prior=Beta(8, 32), labeled_share=0.05, scenario="ss"), 2)
    0.88
    """

    a: float
    b: float

    def __post_init__(self) -> None:
        if not (0 < self.a < math.inf and 0 < self.b < math.inf):
            raise InputError(f"a Beta distribution needs a > 0 and b > 0, got {self.a} and {self.b}")

    def ppf(self, q: np.ndarray, /) -> np.ndarray:
        return special.betaincinv(self.a, self.b, q).clip(1e-12, 1 - 1e-12)


def is_uncertain(prior: object) -> bool:
    return isinstance(prior, Belief | tuple | list)


def priors_of(prior: float | Uncertain) -> np.ndarray:
    """Equally likely priors: evenly spaced quantiles, so the answer holds no sampling noise."""
    levels = (np.arange(POINTS) + 0.5) / POINTS
    if isinstance(prior, Belief):
        priors = np.asarray(prior.ppf(levels))
    elif isinstance(prior, tuple | list):
        if len(prior) != 2 or not 0 <= prior[0] <= prior[1] <= 1:
            raise InputError(f"a range of priors is (low, high) with 0 ≤ low ≤ high ≤ 1, got {prior}")
        priors = prior[0] + levels * (prior[1] - prior[0])
    else:
        priors = np.array([prior], float)
    if not ((priors > 0) & (priors < 1)).all():
        raise InputError(f"prior must lie between 0 and 1, got {prior}")
    return priors


@dataclass(frozen=True)
class SizeDistribution:
    """The size needed under each of many equally likely priors. It is infinite where no size is enough."""

    priors: np.ndarray = field(repr=False)
    sizes: np.ndarray = field(repr=False)
    ruled_out: float = 0.0  # the share of the belief that the labeled share contradicts, left out here

    def quantile(self, q: float) -> float:
        """The size that is enough with probability q."""
        if not 0 <= q <= 1:
            raise InputError(f"q must lie between 0 and 1, got {q}")
        size = np.quantile(self.sizes, q, method="inverted_cdf")
        return int(size) if np.isfinite(size) else math.inf

    @property
    def median(self) -> float:
        return self.quantile(0.5)

    @property
    def unreachable(self) -> float:
        return float(np.isinf(self.sizes).mean())

    def __repr__(self) -> str:
        return f"SizeDistribution(median={self.median}, 90% from {self.quantile(0.05)} to {self.quantile(0.95)})"
