"""The chance that exactly k of a batch's unlabeled rows are positive, if each is so with the probability σ(g).

The usual recursion takes a step for each row. This gives the same at once, in two moves. Adding δ to every score
multiplies the chance of k by a known factor, and δ is chosen to make k the likeliest count. The chance of a count near
the likeliest is then a short Fourier sum of the count's characteristic function.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pulab.core.data import PUData
from pulab.training.method import Differentiated, Method, logistic_loss, sigmoid

if TYPE_CHECKING:
    from torch import Tensor

    from pulab.core.settings import Training


MARGIN = 20  # a score this far out is a certain class
GRID = 16
REFINEMENTS = 3


def log_chance_of_count(scores: Tensor, is_counted: Tensor, count: Tensor) -> Tensor:
    scores = scores.double()
    shift = _shift_to(scores.detach(), is_counted, count)
    shifted = scores + shift
    factor = (logistic_loss(-shifted) - logistic_loss(-scores)).dot(is_counted.double()) - shift * count
    return (_chance_near_the_mode(shifted.sigmoid() * is_counted, count).log() + factor).float()


def _shift_to(scores: Tensor, is_counted: Tensor, count: Tensor) -> Tensor:
    """About the δ at which the expected count is `count`. The result holds for any δ."""
    low = -scores.max() - MARGIN
    step = -scores.min() + MARGIN - low
    places = scores.new_ones(GRID).cumsum(0)
    for _ in range(REFINEMENTS):
        step = step / GRID
        expected = ((scores + (low + step * places)[:, None]).sigmoid() * is_counted).sum(1)
        low = low + step * (expected < count).sum()
    return low + step / 2


def _chance_near_the_mode(chances: Tensor, count: Tensor) -> Tensor:
    """Compute the chance of a count near the mode, by a Fourier sum.

    The sum has N = 2·pairs + 1 terms, and adds the chances of the counts that lie N away: under e⁻³⁰ (Hoeffding).
    """
    pairs = 2 * math.isqrt(len(chances)) + 3
    angles = chances.new_ones(pairs).cumsum(0) * (2 * math.pi / (2 * pairs + 1))
    # Each row's characteristic function, 1 − p + p·exp(iθ), which is never 0 since N is odd.
    real = 1 + chances * (angles.cos() - 1)[:, None]
    imaginary = chances * angles.sin()[:, None]
    size = ((real.square() + imaginary.square()).log().sum(1) / 2).exp()
    phase = imaginary.atan2(real).sum(1) - angles * count
    return (1 + 2 * size.dot(phase.cos())) / (2 * pairs + 1)


def misfit_gradient(scores: np.ndarray, is_counted: np.ndarray, count: int) -> np.ndarray:
    """Return the gradient of −`log_chance_of_count`: each row's P(positive) minus P(positive | the count)."""
    from pulab.methods.distribution_matching._posterior import chances_given_count  # Numba is slow to import

    counted = scores[is_counted]
    gradient = np.zeros_like(scores)
    gradient[is_counted] = sigmoid(counted) - chances_given_count(counted, count)
    return gradient


def with_positive_share(method: Method, data: PUData, settings: Training) -> Method:
    assert isinstance(method.loss, Differentiated)
    functions: list[Callable[..., Any]] = [method.loss.loss, method.loss.gradient]
    loss, gradient = (partial(function, positive_share=data.positive_share) for function in functions)
    return method._replace(loss=Differentiated(loss, gradient))
