"""Imbalanced nnPU (Su, Chen & Xu, 2021): nnPU as if the classes were equally large."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import Field

from pulab._support.schema import Number
from pulab.core.learner import Params, Range
from pulab.training.learner import loss_spec
from pulab.training.method import Batch, Differentiated, Method, class_risk_gradients, class_risks

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor

    from pulab.core.settings import Training


class Imbalanced(Params):
    target_prior: Number = Field(default=0.5, gt=0, lt=1)  # π′


def _reweighted(negative: Any, prior: float, params: Imbalanced) -> Any:
    return negative * (1 - params.target_prior) / (1 - prior)


def takes_surrogate(negative: Tensor, prior: float, settings: Training, params: Imbalanced) -> Tensor:
    return _reweighted(negative, prior, params) < -settings.beta


def loss(scores: Tensor, batch: Batch, settings: Training, params: Imbalanced) -> Tensor:
    """nnPU's step on (π′/π) R^L and (1 − π′)/(1 − π) · (R^D − R^corr)."""
    positive, negative = class_risks(scores, batch, settings)
    surrogate = takes_surrogate(negative, batch.prior, settings, params)
    positive = positive * params.target_prior / batch.prior
    negative = _reweighted(negative, batch.prior, params)
    return (-settings.gamma * negative).where(surrogate, positive + negative)


def gradient(scores: np.ndarray, batch: Batch, settings: Training, params: Imbalanced) -> np.ndarray:
    positive, negative, negative_risk = class_risk_gradients(scores, batch)
    negative = _reweighted(negative, batch.prior, params)
    if _reweighted(negative_risk, batch.prior, params) < -settings.beta:
        return -settings.gamma * negative
    return positive * (params.target_prior / batch.prior) + negative


def method(params: Imbalanced) -> Method:
    surrogate = partial(takes_surrogate, params=params)
    with_gradient = Differentiated(partial(loss, params=params), partial(gradient, params=params))
    return Method("imbalanced_nnpu", with_gradient, takes_surrogate=surrogate)


SPEC = loss_spec(
    method,
    title="Imbalanced nnPU",
    citation="Su, Chen & Xu (2021)",
    native=("cc",),
    params=Imbalanced,
    search={"target_prior": Range(0.3, 0.7)},
)
