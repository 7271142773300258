"""The plain way to train a network: the reference, and the path for all that the other engines cannot train."""

from functools import cached_property

import torch
from torch import Tensor, nn

from pulab._support.runtime import Precision
from pulab.core.data import Shape
from pulab.core.learner import Augmentation
from pulab.core.settings import Training
from pulab.training.method import Mixture
from pulab.training.networks.augmentation import augmented
from pulab.training.networks.network import Network
from pulab.training.optimizers import TorchOptimizer


def with_made_up(x: Tensor, mixture: Mixture) -> Tensor:
    return torch.cat([x, x[mixture.partner].lerp(x, mixture.share)])


class AutogradEngine:
    """Trains any `nn.Sequential` on any device."""

    def __init__(
        self,
        module: nn.Sequential,
        settings: Training,
        precision: Precision,
        image_shape: Shape | None = None,
        augmentation: Augmentation | None = None,
    ) -> None:
        self.module = module
        self.network = Network(module, precision)
        self.settings = settings
        self.image_shape = image_shape
        self.augmentation = augmentation

    @cached_property
    def optimizer(self) -> TorchOptimizer:
        """Make the optimiser on first use. It takes seconds to import, and an engine that only predicts needs none."""
        return TorchOptimizer([*self.module.parameters()], self.settings)

    def forward(self, features: Tensor, rows: Tensor, mixture: Mixture | None = None) -> Tensor:
        self.module.train()
        x = augmented(features.index_select(0, rows), self.settings, self.image_shape, self.augmentation)
        self.scores = self.network(with_made_up(x, mixture) if mixture else x)
        return self.scores.detach()

    def backward(self, score_gradient: Tensor) -> None:
        self.optimizer.zero_grad()
        self.scores.backward(score_gradient)

    def step(self, factor: float = 1) -> None:
        self.optimizer.step(factor)

    def predict(self, features: Tensor, rows: Tensor) -> Tensor:
        return self.network.predict(features[rows])
