"""Dist-PU (Zhao, Xu, Jiang, Wen & Huang, 2022): match the share of positives, then sharpen the scores."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from pulab.training.method import Batch, Method, Mixture, cross_entropy

if TYPE_CHECKING:
    from numpy.random import Generator
    from torch import Tensor

    from pulab.core.settings import Training

WARM_UP = 0.5  # of the epochs
LARGEST_SCORE = 10
MIXING = 6
WARM_UP_ENTROPY_WEIGHT = 0.002
FINAL_ENTROPY_WEIGHT = 0.004
MIXED_ENTROPY_WEIGHT = 0.04
MIXUP_WEIGHT = 5


def mix(batch: Batch, rng: Generator) -> Mixture | None:
    if batch.progress < WARM_UP:
        return None
    partner = batch.labeled.new_tensor(rng.random(len(batch.labeled))).argsort()
    return Mixture(partner, float(rng.beta(MIXING, MIXING)))


def pace(progress: float) -> float:
    """A cosine schedule in each phase, the second from a tenth of the rate."""
    start, done = (1, progress / WARM_UP) if progress < WARM_UP else (0.1, (progress - WARM_UP) / (1 - WARM_UP))
    return start * (1 + math.cos(math.pi * done)) / 2


def loss(scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    """mean_L (1 − s) + |mean_M s − π| / 2π with s = σ(g), plus the entropy of U, and after the warm-up mixup."""
    scores = scores.clamp(-LARGEST_SCORE, LARGEST_SCORE)
    s = scores.sigmoid()
    distribution = (1 - s).dot(batch.labeled) + (s - batch.prior).dot(batch.population).abs() / (2 * batch.prior)
    entropy = _entropy(scores).dot(batch.unlabeled)
    if not batch.mixture:
        return distribution + WARM_UP_ENTROPY_WEIGHT * entropy

    partner, share, mixed = batch.mixture
    assert mixed is not None
    mixed = mixed.clamp(-LARGEST_SCORE, LARGEST_SCORE)
    targets = s.detach().masked_fill(batch.is_labeled, 1)
    mixup = cross_entropy(mixed, share * targets + (1 - share) * targets[partner]).mean()
    ramp = 1 - math.cos(math.pi / 2 * (batch.progress - WARM_UP) / (1 - WARM_UP))
    entropies = FINAL_ENTROPY_WEIGHT * ramp * entropy + MIXED_ENTROPY_WEIGHT * _entropy(mixed).mean()
    return distribution + entropies + MIXUP_WEIGHT * mixup


def _entropy(scores: Tensor) -> Tensor:
    return cross_entropy(scores, scores.sigmoid())


DISTPU = Method("distpu", loss, settings=(), mix=mix, pace=pace)
