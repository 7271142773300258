"""Dist-PU (Zhao, Xu, Jiang, Wen & Huang, 2022): match the share of positives, then sharpen the scores."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from pulab._support.schema import Number
from pulab.core.learner import Params, Range
from pulab.training.learner import loss_spec
from pulab.training.method import Batch, Differentiated, Method, Mixture, as_tensor, cross_entropy, entropy, sigmoid

if TYPE_CHECKING:
    from numpy.random import Generator
    from torch import Tensor

    from pulab.core.settings import Training

WARM_UP = 0.5  # of the epochs
LARGEST_SCORE = 10


class Distribution(Params):
    warm_up_entropy_weight: Number = Field(default=0.002, ge=0)
    final_entropy_weight: Number = Field(default=0.004, ge=0)
    mixed_entropy_weight: Number = Field(default=0.04, ge=0)
    mixup_weight: Number = Field(default=5, ge=0)
    mixup_alpha: Number = Field(default=6, gt=0)  # mixup's λ follows Beta(α, α)


def mixup(batch: Batch, rng: Generator, params: Distribution) -> Mixture | None:
    if batch.progress < WARM_UP:
        return None
    partner = rng.random(len(batch.labeled)).astype(np.float32).argsort(kind="stable")
    return Mixture(as_tensor(partner), float(rng.beta(params.mixup_alpha, params.mixup_alpha)))


def schedule(progress: float) -> float:
    """Return the learning rate's factor. It falls along a cosine from 1 to 0, and then from 0.1 to 0.07."""
    if progress < WARM_UP:
        return (1 + math.cos(math.pi * (progress / WARM_UP))) / 2
    return 0.07 + 0.03 * (1 + math.cos(math.pi * ((progress - WARM_UP) / (1 - WARM_UP)))) / 2


def loss(scores: Tensor, batch: Batch, settings: Training, params: Distribution) -> Tensor:
    """mean_L (1 − s) + |mean_M s − π| / 2π with s = σ(g), plus the entropy of U, and after the warm-up mixup."""
    scores = scores.clamp(-LARGEST_SCORE, LARGEST_SCORE)
    s = scores.sigmoid()
    distribution = (1 - s).dot(batch.labeled) + (s - batch.prior).dot(batch.population).abs() / (2 * batch.prior)
    own_entropy = _entropy_weight(batch, params) * entropy(scores).dot(batch.unlabeled)
    if not batch.mixture:
        return distribution + own_entropy

    mixture = batch.mixture
    assert mixture.scores is not None
    mixed = mixture.scores.clamp(-LARGEST_SCORE, LARGEST_SCORE)
    targets = s.detach().masked_fill(batch.is_labeled, 1)
    mixed_targets = mixture.share * targets + (1 - mixture.share) * targets[mixture.partner]
    consistency = cross_entropy(mixed, mixed_targets).mean()
    entropies = own_entropy + params.mixed_entropy_weight * entropy(mixed).mean()
    return distribution + entropies + params.mixup_weight * consistency


def gradient(all_scores: np.ndarray, batch: Batch, settings: Training, params: Distribution) -> np.ndarray:
    """Return the loss's gradient by the scores. The entropy's derivative is −g·s·(1 − s)."""
    population = batch.population.numpy()
    rows = len(population)
    scores = all_scores.clip(-LARGEST_SCORE, LARGEST_SCORE)
    s = sigmoid(scores)
    slope = s * (1 - s)
    side = float(np.sign((s[:rows] - batch.prior) @ population))
    distribution = side / (2 * batch.prior) * population - batch.labeled.numpy()
    own_entropy = _entropy_weight(batch, params) * scores[:rows] * batch.unlabeled.numpy()
    parts = [(distribution - own_entropy) * slope[:rows]]
    if batch.mixture:
        share = batch.mixture.share
        targets = np.where(batch.is_labeled.numpy(), 1, s[:rows])
        mixed_targets = share * targets + (1 - share) * targets[batch.mixture.partner.numpy()]
        mixed_entropy = params.mixed_entropy_weight * scores[rows:] * slope[rows:]
        parts.append((params.mixup_weight * (s[rows:] - mixed_targets) - mixed_entropy) / rows)
    return np.concatenate(parts) * (scores == all_scores)


def _entropy_weight(batch: Batch, params: Distribution) -> float:
    if not batch.mixture:
        return params.warm_up_entropy_weight
    return params.final_entropy_weight * (1 - math.cos(math.pi / 2 * (batch.progress - WARM_UP) / (1 - WARM_UP)))


def method(params: Distribution) -> Method:
    mix = partial(mixup, params=params)
    with_gradient = Differentiated(partial(loss, params=params), partial(gradient, params=params), covers_mixture=True)
    return Method("distpu", with_gradient, settings=(), mix=mix, pace=schedule)


SPEC = loss_spec(
    method,
    version=2,
    title="Dist-PU",
    citation="Zhao, Xu, Jiang, Wen & Huang (2022)",
    native=("cc",),
    params=Distribution,
    search={
        "final_entropy_weight": Range(1e-3, 0.1),
        "mixed_entropy_weight": Range(3e-3, 0.3),
        "mixup_weight": Range(0.5, 10),
        "mixup_alpha": Range(0.1, 10),
    },
    cost=1.5,
)
