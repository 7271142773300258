"""Variational PU learning (Chen, Liu, Wang, Zhao & Wu, 2020). It needs no prior."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from pulab.training.method import Batch, Method, Mixture, logistic_loss

if TYPE_CHECKING:
    from numpy.random import Generator
    from torch import Tensor

    from pulab.core.scenarios import Scenario
    from pulab.core.settings import Training

CONSISTENCY_WEIGHT = 0.03
MIXING = 0.3
TINY = 1e-30


def mix(batch: Batch, rng: Generator) -> Mixture:
    """Pair every row with a random labeled one."""
    labeled_first = batch.labeled.argsort(descending=True, stable=True)
    draws = batch.labeled.new_tensor(rng.random(len(batch.labeled))) * batch.is_labeled.sum()
    partner = labeled_first[draws.long().minimum(batch.is_labeled.sum() - 1)]  # float32 can round a draw up to 1
    return Mixture(partner, float(rng.beta(MIXING, MIXING)))


def pace(progress: float) -> float:
    """The authors halve the rate after every 20 of their 50 epochs."""
    return 0.5 ** int(progress * 50 / 20)


def loss(scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    """log mean_M Φ − mean_L log Φ + λ mean_M (log t − log Φ(x̃))², with Φ = σ(g) and t = μ Φ(x) + 1 − μ."""
    assert batch.mixture and batch.mixture.scores is not None
    share = batch.mixture.share
    mixed_scores = batch.mixture.scores
    phi = scores.sigmoid()
    variational = (phi.dot(batch.population) + TINY).log() + logistic_loss(scores).dot(batch.labeled)
    log_target = (share * phi + (1 - share) + TINY).log()
    consistency = (log_target + logistic_loss(mixed_scores)).square().dot(batch.population)
    # Either mean of the first term alone would only move Φ's arbitrary scale, without end.
    has_both = batch.is_labeled.any() & batch.population.any()
    return (variational + CONSISTENCY_WEIGHT * consistency) * has_both


def threshold(scores: Tensor, is_labeled: Tensor, assumed: Scenario) -> Tensor:
    """Where p = Φ / max Φ reaches ½."""
    log_half = -logistic_loss(scores.max()) - math.log(2)
    return log_half - (-log_half.exp()).log1p()


VPU = Method("vpu", loss, settings=(), mix=mix, pace=pace, threshold=threshold)
