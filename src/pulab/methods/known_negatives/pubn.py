"""PUbN (Hsieh, Niu & Sugiyama, 2019): learn from known negatives B that are of one kind only, which has the share ρ.

In the first half of the epochs, nnPU's step fits h(x) = P(positive or of B's kind | x). In the second, a new network
minimises, under the logistic loss and with o = [h > η]·(1 − h)/h,

    π·mean_L ℓ(g) + ρ·mean_B ℓ(−g) + mean_M [h ≤ η]·(1 − h)·ℓ(−g) + π·mean_L o·ℓ(−g) + ρ·mean_B o·ℓ(−g)

η is h's quantile τ·(1 − π − ρ) in M. Each half keeps its best epoch on a held-out fifth, by the authors' criteria.
Without known negatives it is their PUbN\\N. The ss variant is our adaptation.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from pydantic import Field

from pulab._support.schema import Number
from pulab.core.learner import VALIDATION_FOLDS, Params, Range
from pulab.training.algorithms.algorithm import Algorithm, IndexedBatch
from pulab.training.algorithms.learner import algorithm_spec
from pulab.training.method import logistic_loss, mean_weights

if TYPE_CHECKING:
    from torch import Tensor

    from pulab.training.algorithms.parts import Parts
    from pulab.training.algorithms.sample import Sample
    from pulab.training.networks.network import Network


class Division(Params):
    tau: Number = Field(default=0.7, gt=0, le=1)


class Weights(NamedTuple):
    """The weights of the risk's terms, for some rows."""

    positive: Tensor  # π·mean_L
    biased: Tensor  # ρ·mean_B
    population: Tensor  # mean_M

    @property
    def known(self) -> Tensor:
        return self.positive + self.biased


class PUbN(Algorithm):
    warm_up = 0.5

    def __init__(self, params: Division, parts: Parts) -> None:
        super().__init__(params, parts)
        self.rho = biased_share(parts.data)
        self.is_held = parts.data.hold_out(VALIDATION_FOLDS)
        self.h_network = parts.network()
        self.best_h = parts.ema(self.h_network, decay=0)
        self.best = parts.ema(self.network, decay=0)
        self.lowest = math.inf
        self.h: Tensor | None = None  # of each row, in the second half
        self.eta = math.nan

    @property
    def predictor(self) -> Network:
        return self.best

    def start_epoch(self, data: Sample, progress: float) -> Tensor:
        if progress >= self.warm_up and self.h is None:
            self.h = data.scores(self.best_h).sigmoid()
            unseen = max(0, 1 - data.prior - self.rho)
            self.eta = float(self.h[data.is_population & ~self.is_held].quantile(self.params.tau * unseen))
            self.lowest = math.inf
            self.parts.restart_optimizer()
        return ~self.is_held

    def loss(self, x: Tensor, batch: IndexedBatch) -> Tensor:
        biased = self.rho * mean_weights(self.parts.data.is_negative[batch.index])
        weights = Weights(batch.positive, biased, batch.population)
        if self.h is not None:
            return risk(self.network(x), weights, self.h[batch.index], self.eta)
        scores = self.h_network(x)
        known = logistic_loss(scores).dot(weights.known)
        unseen = logistic_loss(-scores).dot(weights.population - weights.known)
        settings = self.parts.settings
        return (-settings.gamma * unseen).where(unseen < -settings.beta, known + unseen)

    def end_epoch(self, data: Sample, progress: float) -> None:
        held = self.is_held
        labeled, negative, population = (
            mean_weights(mask[held]) for mask in (data.is_labeled, data.is_negative, data.is_population)
        )
        weights = Weights(data.prior * labeled, self.rho * negative, population)
        if self.h is None:
            misfit = squared_error(data.scores(self.h_network.predict, held).sigmoid(), weights)
        else:
            misfit = unbiased_risk(data.scores(self.network.predict, held).sigmoid(), weights)
        if misfit < self.lowest or self.lowest == math.inf:
            self.lowest = misfit
            (self.best_h if self.h is None else self.best).update()


def biased_share(data: Sample) -> float:
    """ρ. If nobody knows B's kind, "known to be negative" is a kind too, and the sample tells its share."""
    own = float(data.is_negative[data.is_population].float().mean())
    return own if not own or math.isnan(data.negative_reach) else data.negative_reach * (1 - data.prior)


def risk(scores: Tensor, weights: Weights, h: Tensor, eta: float) -> Tensor:
    unseen = (weights.population * (1 - h)).where(h <= eta, weights.known * (1 - h) / h)
    return logistic_loss(scores).dot(weights.positive) + logistic_loss(-scores).dot(weights.biased + unseen)


def squared_error(h: Tensor, weights: Weights) -> float:
    """Against the true h, up to a constant."""
    return float(h.square().dot(weights.population) - 2 * h.dot(weights.known))


def unbiased_risk(chances: Tensor, weights: Weights) -> float:
    """Return uPU's risk under the sigmoid loss, minus π."""
    return float(chances.dot(weights.population - 2 * weights.positive))


SPEC = algorithm_spec(
    PUbN,
    name="pubn",
    title="PUbN",
    citation="Hsieh, Niu & Sugiyama (2019)",
    native=("cc",),
    params=Division,
    search={"tau": Range(0.5, 0.9)},
    needs=("prior", "negatives"),
    settings=("beta", "gamma"),
    cost=2,
)
