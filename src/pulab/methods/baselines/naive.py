"""A baseline: take every unlabeled row for a negative one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pulab.training.learner import loss_spec
from pulab.training.method import Batch, Differentiated, Method, cross_entropy, sigmoid

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor

    from pulab.core.settings import Training


def loss(scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    return cross_entropy(scores, batch.is_labeled).dot(batch.pooled)


def gradient(scores: np.ndarray, batch: Batch, settings: Training) -> np.ndarray:
    return (sigmoid(scores) - batch.is_labeled.numpy()) * batch.pooled.numpy()


NAIVE = Method("naive", Differentiated(loss, gradient), settings=())
SPEC = loss_spec(NAIVE, title="Naive", needs=(), has_forms=False)
