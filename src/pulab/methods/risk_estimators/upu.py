"""uPU (du Plessis, Niu & Sugiyama, 2014): Eq. 16 and 18 of the paper."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pulab.training.learner import loss_spec
from pulab.training.method import Batch, Method, class_risks

if TYPE_CHECKING:
    from torch import Tensor

    from pulab.core.settings import Training


def loss(scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    """The unbiased risk R^L + R^D − R^corr."""
    positive, negative = class_risks(scores, batch, settings)
    return positive + negative


def gradient(scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    return (batch.negative - batch.positive) * scores.sigmoid() * (-scores).sigmoid()


UPU = Method("upu", loss, gradient, settings=("loss",))
SPEC = loss_spec(UPU, title="uPU", citation="du Plessis, Niu & Sugiyama (2014)", native=("ss", "cc"))
