"""P3Mix-E (Li, Li, Feng & Ouyang, 2022): the loss of _p3mix.py, held to what the network learnt early.

It adds w_E·mean log(1 − q̃·s̃ − (1 − q̃)(1 − s̃)), where q is a teacher's s of the unmixed rows, mixed as the targets are.
The teacher is updated once an epoch, so it is about the mean of the epochs' weights.
"""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING

from pydantic import Field

from pulab._support.schema import Number
from pulab.core.learner import Range
from pulab.methods.mixup._p3mix import CITATION, SEARCH, Mixing, P3Mix, Partners
from pulab.training.algorithms.learner import algorithm_spec

if TYPE_CHECKING:
    from torch import Tensor

    from pulab.training.algorithms.parts import Parts
    from pulab.training.algorithms.sample import Sample


LARGEST_DECAY = 0.997


class EarlyLearning(Mixing):
    confidence: Number = Field(default=0.85, gt=0.5, lt=1)
    entropy_weight: Number = Field(default=0.5, ge=0)
    early_weight: Number = Field(default=5, ge=0)  # w_E


class P3MixE(P3Mix):
    def __init__(self, params: EarlyLearning, parts: Parts) -> None:
        super().__init__(params, parts)
        # No `Teacher`, since it normalises by the batch: the network's statistics do not fit a mean of weights.
        self.teacher = copy.deepcopy(self.network).requires_grad_(False)
        self.updates = 0

    def penalty(self, x: Tensor, mixed_scores: Tensor, partners: Partners) -> Tensor:
        q = partners.mixed(self.teacher(x).sigmoid())
        s = mixed_scores.sigmoid()
        return self.params.early_weight * (q * (1 - s) + (1 - q) * s).log().mean()

    def end_epoch(self, data: Sample, progress: float) -> None:
        self.updates += 1
        for mean, weights in zip(self.teacher.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(weights.detach(), max(1 - LARGEST_DECAY, 1 / self.updates))


SPEC = algorithm_spec(
    P3MixE,
    name="p3mix_e",
    version=2,
    title="P3Mix-E",
    citation=CITATION,
    native=("cc",),
    params=EarlyLearning,
    search={**SEARCH, "early_weight": Range(0.5, 5)},
    needs=(),
    settings=(),
    cost=5,
)
