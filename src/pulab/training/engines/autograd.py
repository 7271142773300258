"""The plain way to train a network: the reference, and the path for all that the other engines cannot train."""

from collections.abc import Iterable
from functools import cached_property

import torch
from torch import Tensor, nn

from pulab._support.runtime import Precision
from pulab.core.data import Shape
from pulab.core.settings import Training
from pulab.training.method import Mixture
from pulab.training.networks.augmentation import augment
from pulab.training.networks.network import Network


def optimizer_for(parameters: Iterable[nn.Parameter], settings: Training) -> torch.optim.Optimizer:
    weights = list(parameters)
    is_fused = weights[0].device.type in ("cpu", "cuda")
    if settings.optimizer == "sgd":
        return torch.optim.SGD(weights, settings.learning_rate, settings.momentum, weight_decay=settings.weight_decay)
    return torch.optim.Adam(weights, settings.learning_rate, weight_decay=settings.weight_decay, fused=is_fused)


def take_step(optimizer: torch.optim.Optimizer, factor: float) -> None:
    optimizer.param_groups[0]["lr"] = factor * optimizer.defaults["lr"]
    optimizer.step()


def augmented(x: Tensor, settings: Training, image_shape: Shape | None) -> Tensor:
    return x if settings.augmentation == "none" else augment(x, image_shape, strong=settings.augmentation == "strong")


def with_made_up(x: Tensor, mixture: Mixture) -> Tensor:
    return torch.cat([x, x[mixture.partner].lerp(x, mixture.share)])


class AutogradEngine:
    """Trains any `nn.Sequential` on any device."""

    def __init__(
        self, module: nn.Sequential, settings: Training, precision: Precision, image_shape: Shape | None = None
    ) -> None:
        self.module = module
        self.network = Network(module, precision)
        self.settings = settings
        self.image_shape = image_shape

    @cached_property
    def optimizer(self) -> torch.optim.Optimizer:
        """It takes seconds to import, and an engine that only predicts needs none."""
        return optimizer_for(self.module.parameters(), self.settings)

    def forward(self, features: Tensor, rows: Tensor, mixture: Mixture | None = None) -> Tensor:
        self.module.train()
        x = augmented(features[rows], self.settings, self.image_shape)
        self.scores = self.network(with_made_up(x, mixture) if mixture else x)
        return self.scores.detach()

    def backward(self, score_gradient: Tensor) -> None:
        self.optimizer.zero_grad()
        self.scores.backward(score_gradient)

    def step(self, factor: float = 1) -> None:
        take_step(self.optimizer, factor)

    def predict(self, features: Tensor, rows: Tensor) -> Tensor:
        return self.network.predict(features[rows])
