"""abs-PU (Hammoudeh & Lowd, 2020)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pulab.training.learner import loss_spec
from pulab.training.method import Batch, Differentiated, Method, class_risk_gradients, class_risks

if TYPE_CHECKING:
    from torch import Tensor

    from pulab.core.settings import Training


def loss(scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    """R^L + |R^D − R^corr|. Unlike in nnPU, R^L keeps its gradient where the second term is negative."""
    positive, negative = class_risks(scores, batch, settings)
    return positive + negative.abs()


def gradient(scores: np.ndarray, batch: Batch, settings: Training) -> np.ndarray:
    positive, negative, negative_risk = class_risk_gradients(scores, batch)
    return positive + float(np.sign(negative_risk)) * negative


ABSPU = Method("abspu", Differentiated(loss, gradient), settings=("loss",))
SPEC = loss_spec(ABSPU, title="abs-PU", citation="Hammoudeh & Lowd (2020)", native=("cc",))
