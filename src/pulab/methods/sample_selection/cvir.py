"""CVIR (Garg, Wu, Smola, Balakrishnan & Lipton, 2021): leave out the unlabeled rows that look most positive."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pulab.training.learner import loss_spec
from pulab.training.method import Batch, Differentiated, Method, logistic_loss, sigmoid

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor

    from pulab.core.settings import Training


def choose(scores: Tensor, positive_share: float) -> Tensor:
    return scores.argsort(stable=True)[: max(1, round(len(scores) * (1 - positive_share)))]


def loss(scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    """π mean_L ℓ(g) + (1 − π) mean_U′ ℓ(−g) under the logistic loss, with the weights of Wang et al. (2026)."""
    return logistic_loss(scores).dot(batch.positive) + (1 - batch.prior) * logistic_loss(-scores).dot(batch.unlabeled)


def gradient(scores: np.ndarray, batch: Batch, settings: Training) -> np.ndarray:
    return (1 - batch.prior) * sigmoid(scores) * batch.unlabeled.numpy() - sigmoid(-scores) * batch.positive.numpy()


CVIR = Method("cvir", Differentiated(loss, gradient), settings=(), choose=choose)
SPEC = loss_spec(CVIR, title="CVIR", citation="Garg, Wu, Smola, Balakrishnan & Lipton (2021)", native=("cc",))
