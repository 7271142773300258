"""KM2, TIcE and DEDPUL, against mixtures whose share of positives is known and against a general solver."""

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.metrics.pairwise import rbf_kernel
from support import pu_gaussians

from pulab import estimate_prior
from pulab.estimation.mixtures.dedpul import dedpul
from pulab.estimation.mixtures.km2 import distances, km2
from pulab.estimation.mixtures.tice import tice


def mixture(share, labeled=1000, unlabeled=3000):
    """The positives lie six standard deviations above the negatives in the first of two columns."""
    rng = np.random.default_rng(0)
    is_labeled = np.arange(labeled + unlabeled) < labeled
    is_positive = np.arange(labeled + unlabeled) < labeled + share * unlabeled
    return rng.normal(size=(len(is_labeled), 2)) + np.outer(is_positive, [6, 0]), is_labeled, rng


@pytest.mark.parametrize("share", [0.1, 0.4, 0.7])
def test_km2_and_dedpul_find_the_share_of_separable_classes(share):
    x, labeled, rng = mixture(share)
    assert km2(x, labeled, rng) == pytest.approx(share, abs=0.06)
    assert dedpul(x[:, 0] - 6, labeled) == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize("share", [0.1, 0.4, 0.7])
def test_tice_bounds_c_from_below_by_about_chebyshevs_margin(share):
    x, labeled, rng = mixture(share)
    c, found = (1000 / (1000 + 3000 * own) for own in (share, tice(x, labeled, rng)))
    # The best region has at least a quarter of the positives that a fold is tested on.
    doubt, rows = 1 / (1 + 0.004 * 3200), 0.8 * 1000 / c / 4
    assert 0 < c - found < np.sqrt(c * (1 - c) * (1 - doubt) / doubt / rows)


def test_km2s_distances_are_those_of_a_general_solver():
    rng = np.random.default_rng(0)
    kernel = rbf_kernel(rng.normal(size=(12, 3)), gamma=0.5)
    targets = rng.normal(0, 0.3, (4, 12))
    targets += (1 - targets.sum(axis=1, keepdims=True)) / 12

    def solved(target):
        simplex = {"bounds": [(0, 1)] * 12, "constraints": {"type": "eq", "fun": lambda weights: weights.sum() - 1}}
        return minimize(lambda w: (w - target) @ kernel @ (w - target), np.full(12, 1 / 12), tol=1e-12, **simplex).fun

    assert distances(kernel, targets) == pytest.approx(np.sqrt(list(map(solved, targets))), rel=1e-3)


@pytest.mark.parametrize(
    "method, scenario, errors, samples",
    [("km2", "ss", (-0.04, 0.04), 1), ("dedpul", "cc", (-0.03, 0.03), 3), ("tice", "ss", (-0.04, 0.07), 1)],
)
def test_estimate_prior_offers_them_with_an_interval(method, scenario, errors, samples):
    """TIcE's bound on c tends to err high."""
    found = []
    for seed in range(samples):
        data = pu_gaussians(scenario, rows=1500, distance=7, seed=seed)
        estimate = estimate_prior(data.x, data.s, scenario=scenario, method=method, random_state=0)
        found.append(estimate.prior - (data.y.mean() if scenario == "ss" else data.y[data.s == 0].mean()))
        assert estimate.interval[0] < estimate.prior < estimate.interval[1] < estimate.interval[0] + 0.25
    assert errors[0] < np.mean(found) < errors[1]
