"""Parts of methods beside the numbers that their authors' own code gives on the same input."""

import numpy as np
import pytest
import torch
from test_formulas import algorithm, loss, read

from pulab.methods.registry import SPECS
from pulab.methods.sample_selection.robust_pu import easiness
from pulab.methods.sample_selection.tedn import estimate_share


def test_puldas_steps_have_the_losses_and_gradients_of_its_authors():
    """github.com/jiangyangby/PULDA at 7b3dcad, with its default constants. The steps share their running means."""
    theirs = [(2.424412, 0.006579, -0.009147), (6.056473, 0.05421, -0.017905), (5.905947, 0.051593, 0.01885)]
    pulda = algorithm("pulda")
    for (column, factor), expected in zip([(0, 1), (1, 1), (0, -2)], theirs, strict=True):
        read(pulda.network, column, factor)
        value = loss(pulda)
        (gradient,) = torch.autograd.grad(value, pulda.network.layers[-1].weight)
        assert [value.item(), *gradient[0].tolist()] == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("distance, theirs", [(5, 0.29994), (2, 0.33447), (1, 0.41324)])
def test_bbe_gives_its_authors_estimate(distance, theirs):
    """github.com/acmi-lab/PU_learning at 5e5e350. The true share is 0.3."""
    g = np.random.default_rng(0).normal(distance * (np.arange(20_000) < 8000 + 0.3 * 12_000))
    assert estimate_share(torch.tensor(g), torch.arange(20_000) < 8000) == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize(
    "number, theirs",
    [
        (2, [0.0020166, 0.10641, 0.79484, 0.1732, 0.015574, 1.5672e-05]),
        (7, [0.26894, 0.62246, 0.95257, 0.68335, 0.40501, 0.090488]),
    ],
)
def test_robust_pu_weighs_rows_as_its_authors_do(number, theirs):
    """github.com/woriazzc/Robust-PU at 34d950f: Welsch weights under its linear schedule, given pulab's parameters."""
    weights = easiness(torch.tensor([-1, 0.5, 3] * 2), torch.arange(6) < 3, number, SPECS["robust_pu"].params())
    assert weights.tolist() == pytest.approx(theirs, rel=1e-4)
