"""abs-PU (Hammoudeh & Lowd, 2020)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pulab.training.learner import loss_spec
from pulab.training.method import Batch, Method, class_risks

if TYPE_CHECKING:
    from torch import Tensor

    from pulab.core.settings import Training


def loss(scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    """R^L + |R^D − R^corr|. Unlike in nnPU, R^L keeps its gradient where the second term is negative."""
    positive, negative = class_risks(scores, batch, settings)
    return positive + negative.abs()


ABSPU = Method("abspu", loss, settings=("loss",))
SPEC = loss_spec(ABSPU, title="abs-PU", citation="Hammoudeh & Lowd (2020)", native=("cc",))
