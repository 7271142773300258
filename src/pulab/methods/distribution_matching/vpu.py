"""Variational PU learning (Chen, Liu, Wang, Zhao & Wu, 2020). It needs no prior."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

from pydantic import Field

from pulab._support.schema import Number
from pulab.core.learner import Params, Range
from pulab.training.learner import loss_spec
from pulab.training.method import Batch, Method, Mixture, logistic_loss

if TYPE_CHECKING:
    from numpy.random import Generator
    from torch import Tensor

    from pulab.core.scenarios import Scenario
    from pulab.core.settings import Training

TINY = 1e-30


class Variational(Params):
    consistency_weight: Number = Field(default=0.03, ge=0)  # λ
    mixup_alpha: Number = Field(default=0.3, gt=0)  # μ follows Beta(α, α)


def mixup(batch: Batch, rng: Generator, params: Variational) -> Mixture:
    """Pair every row with a random labeled one."""
    labeled_first = batch.labeled.argsort(descending=True, stable=True)
    draws = batch.labeled.new_tensor(rng.random(len(batch.labeled))) * batch.is_labeled.sum()
    partner = labeled_first[draws.long().minimum(batch.is_labeled.sum() - 1)]  # float32 can round a draw up to 1
    return Mixture(partner, float(rng.beta(params.mixup_alpha, params.mixup_alpha)))


def schedule(progress: float) -> float:
    """The authors halve the rate after every 20 of their 50 epochs."""
    return 0.5 ** int(progress * 50 / 20)


def loss(scores: Tensor, batch: Batch, settings: Training, params: Variational) -> Tensor:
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
    return (variational + params.consistency_weight * consistency) * has_both


def threshold(scores: Tensor, is_labeled: Tensor, assumed: Scenario) -> Tensor:
    """Where p = Φ / max Φ reaches ½."""
    log_half = -logistic_loss(scores.max()) - math.log(2)
    return log_half - (-log_half.exp()).log1p()


def method(params: Variational) -> Method:
    mix = partial(mixup, params=params)
    return Method("vpu", partial(loss, params=params), settings=(), mix=mix, pace=schedule, threshold=threshold)


SPEC = loss_spec(
    method,
    title="VPU",
    citation="Chen, Liu, Wang, Zhao & Wu (2020)",
    native=("cc",),
    params=Variational,
    search={"consistency_weight": Range(1e-3, 1), "mixup_alpha": Range(0.1, 1)},
    needs=(),
    cost=2,
)
