"""uPU (du Plessis, Niu & Sugiyama, 2014): Eq. 16 and 18 of the paper."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pulab.training.learner import loss_spec
from pulab.training.method import Batch, Differentiated, Method, class_risks, torch_sigmoids

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor

    from pulab.core.settings import Training


def loss(scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    """The unbiased risk R^L + R^D − R^corr."""
    positive, negative = class_risks(scores, batch, settings)
    return positive + negative


def gradient(scores: np.ndarray, batch: Batch, settings: Training) -> np.ndarray:
    if_negative, if_positive = torch_sigmoids(scores)
    return (batch.negative.numpy() - batch.positive.numpy()) * if_negative * if_positive


LOSS = Differentiated(loss, gradient)
UPU = Method("upu", LOSS, settings=("loss",), versioned_loss=LOSS)
SPEC = loss_spec(UPU, title="uPU", citation="du Plessis, Niu & Sugiyama (2014)", native=("ss", "cc"))
