"""Imbalanced nnPU (Su, Chen & Xu, 2021): nnPU as if the classes were equally large."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pulab.training.method import Batch, Method, class_risks

if TYPE_CHECKING:
    from torch import Tensor

    from pulab.core.settings import Training

TARGET_PRIOR = 0.5


def _reweighted(negative: Tensor, prior: float) -> Tensor:
    return negative * (1 - TARGET_PRIOR) / (1 - prior)


def takes_surrogate(negative: Tensor, prior: float, settings: Training) -> Tensor:
    return _reweighted(negative, prior) < -settings.beta


def loss(scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    """nnPU's step on (π′/π) R^L and (1 − π′)/(1 − π) · (R^D − R^corr)."""
    positive, negative = class_risks(scores, batch, settings)
    surrogate = takes_surrogate(negative, batch.prior, settings)
    negative = _reweighted(negative, batch.prior)
    return (-settings.gamma * negative).where(surrogate, positive * TARGET_PRIOR / batch.prior + negative)


IMBALANCED_NNPU = Method("imbalanced_nnpu", loss, takes_surrogate=takes_surrogate)
