"""What P3Mix-C and P3Mix-E share (Li, Li, Feng & Ouyang, 2022). The constants are PUBench's.

Every row of a balanced batch is mixed with a partner, and so is its target, which is 1 on L and 0 on U. An unlabeled
row near the boundary takes one of the labeled rows nearest to the boundary, and any other row takes one of the batch.

    mean_L BCE(s̃, t̃) + w_U·mean_U BCE(s̃, t̃) + w_H·mean H(s̃)

Neither the prior nor the scenario enters, so both variants are the same.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from pydantic import Field

from pulab._support.schema import Count, Number
from pulab.core.learner import Params, Range
from pulab.training.algorithms.algorithm import Algorithm, IndexedBatch
from pulab.training.method import cross_entropy, entropy

if TYPE_CHECKING:
    from torch import Tensor

    from pulab.training.algorithms.parts import Parts
    from pulab.training.algorithms.sample import Sample


LARGEST_SCORE = math.log(1e4 - 1)  # s̃ stays within 1e-4 of 0 and 1


class Mixing(Params):
    warm_up: Number = Field(default=0.1, ge=0, lt=1)  # the share of the epochs with random partners alone
    confidence: Number = Field(default=0.8, gt=0.5, lt=1)  # γ: a row is near the boundary if 1 − γ < s < γ
    unlabeled_weight: Number = Field(default=1, gt=0)  # w_U
    entropy_weight: Number = Field(default=0.1, ge=0)  # w_H
    pool: Count = 96


class Partners(NamedTuple):
    share: float  # of a row's own
    in_batch: Tensor
    is_from_pool: Tensor

    def mixed(self, values: Tensor) -> Tensor:
        """Targets or probabilities, which are 1 for a row of the pool."""
        return values[self.in_batch].masked_fill(self.is_from_pool, 1).lerp(values, self.share)


class P3Mix(Algorithm):
    pairs_batches = True

    def __init__(self, params: Mixing, parts: Parts) -> None:
        super().__init__(params, parts)
        self.warm_up = params.warm_up
        self.pool: Tensor | None = None  # after the warm-up

    def pace(self, progress: float) -> float:
        """Return the learning rate's factor.

        The rate is halved after every 20 epochs. Ours are stretched to 50, in which the warm-up has its 5.
        """
        return 0.5 ** int(progress * 50 / 20)

    def start_epoch(self, data: Sample, progress: float) -> None:
        if progress >= self.warm_up:
            labeled = data.is_labeled.nonzero()[:, 0]
            self.pool = labeled[data.scores(self.network.predict, labeled).abs().argsort()[: self.params.pool]]

    def loss(self, x: Tensor, batch: IndexedBatch) -> Tensor:
        import torch

        share = self.parts.rng.uniform()
        share = max(share, 1 - share)
        targets = batch.is_labeled.float()
        if self.pool is None:
            partners = Partners(share, torch.randperm(len(x), device=x.device), torch.zeros_like(batch.is_labeled))
            others = x.index_select(0, partners.in_batch)
        else:
            with torch.no_grad():  # in training mode, or BatchNorm would know only mixed rows, which vary less
                s = self.network(x).sigmoid()
            targets = self.corrected(targets, s)
            is_near = ~batch.is_labeled & ((s - 0.5).abs() < self.params.confidence - 0.5)
            partners = Partners(share, torch.randint(len(x), (len(x),), device=x.device), is_near)
            in_pool = len(x) + torch.randint(len(self.pool), (len(x),), device=x.device)
            others = torch.cat([x, self.parts.data.x(self.pool)]).index_select(
                0, in_pool.where(is_near, partners.in_batch)
            )
        scores = self.network(others.lerp_(x, share)).clamp(-LARGEST_SCORE, LARGEST_SCORE)
        weights = batch.labeled + self.params.unlabeled_weight * batch.unlabeled
        fit = cross_entropy(scores, partners.mixed(targets)).dot(weights)
        return fit + self.params.entropy_weight * entropy(scores).mean() + self.penalty(x, scores, partners)

    def corrected(self, targets: Tensor, s: Tensor) -> Tensor:
        return targets

    def penalty(self, x: Tensor, mixed_scores: Tensor, partners: Partners) -> Tensor | float:
        return 0


CITATION = "Li, Li, Feng & Ouyang (2022)"
SEARCH = {"unlabeled_weight": Range(0.3, 2), "confidence": Range(0.6, 0.95)}
