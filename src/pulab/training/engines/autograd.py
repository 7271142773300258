"""The plain way to train a network: the reference, and the path for one run on CUDA."""

from functools import cached_property

import torch
from torch import Tensor, nn

from pulab._support.runtime import Precision
from pulab.core.settings import Training
from pulab.training.method import Mixture

# Inputs up to this wide enter the first layer in fp32 under bf16 too. Each of a few tabular columns
# matters, and 8 bits cannot tell the ordinary values of a heavy-tailed column apart.
NARROW_INPUT = 128


def with_made_up(x: Tensor, mixture: Mixture) -> Tensor:
    return torch.cat([x, x[mixture.partner].lerp(x, mixture.share)])


class AutogradEngine:
    """Trains any `nn.Sequential` on any device."""

    def __init__(self, module: nn.Sequential, settings: Training, precision: Precision) -> None:
        self.module = module
        self.layers = list(module)
        self.precision = precision
        self.settings = settings

    @cached_property
    def optimizer(self) -> torch.optim.Adam:
        """It takes seconds to import, and an engine that only predicts needs none."""
        return torch.optim.Adam(
            self.module.parameters(),
            lr=self.settings.learning_rate,
            weight_decay=self.settings.weight_decay,
            fused=next(self.module.parameters()).device.type in ("cpu", "cuda"),
        )

    def forward(self, features: Tensor, rows: Tensor, mixture: Mixture | None = None) -> Tensor:
        self.module.train()
        self.scores = self._score(with_made_up(features[rows], mixture) if mixture else features[rows])
        return self.scores.detach()

    def backward(self, score_gradient: Tensor) -> None:
        self.optimizer.zero_grad()
        self.scores.backward(score_gradient)

    def step(self, factor: float = 1) -> None:
        self.optimizer.param_groups[0]["lr"] = factor * self.optimizer.defaults["lr"]
        self.optimizer.step()

    @torch.no_grad()
    def predict(self, features: Tensor, rows: Tensor) -> Tensor:
        self.module.eval()
        return self._score(features[rows])

    def _score(self, x: Tensor) -> Tensor:
        if self.precision == "fp32":
            return self.module(x).squeeze(1)
        *body, head = self.layers
        if body and x.shape[1] <= NARROW_INPUT:
            x = body.pop(0)(x)
        with torch.autocast(x.device.type, torch.bfloat16):
            for layer in body:
                x = layer(x)
        return head(x.float()).squeeze(1)
