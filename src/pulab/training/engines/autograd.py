"""The paper's network, and the plain way to train it: the reference, and the path for CUDA."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Protocol

import torch
from torch import Tensor, nn

from pulab.core.settings import Precision, Training

# Inputs up to this wide enter the first layer in fp32 under bf16 too. Each of a few tabular columns
# matters, and 8 bits cannot tell the ordinary values of a heavy-tailed column apart.
NARROW_INPUT = 128


def build_mlp(features: int, hidden: Sequence[int], seed: int) -> nn.Sequential:
    """(Linear without bias, BatchNorm, ReLU) for each hidden width, then Linear to one score."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise([features, *hidden]):
            layers += [nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()]
        return nn.Sequential(*layers, nn.Linear(hidden[-1], 1))


class Network(Protocol):
    """A module with its optimiser. It knows nothing of the loss."""

    def forward(self, features: Tensor, rows: Tensor) -> Tensor:
        """Score `features[rows]` as one training batch. The scores carry no autograd history."""

    def backward(self, score_gradient: Tensor) -> None:
        """Turn the loss's gradient by the last batch's scores into gradients by the parameters."""

    def step(self, pace: float = 1) -> None:
        """Take one Adam step, at `pace` times the learning rate."""

    def predict(self, features: Tensor, rows: Tensor) -> Tensor:
        """Score `features[rows]` with BatchNorm's running statistics."""


class AutogradNetwork:
    """Trains any `nn.Sequential` on any device."""

    def __init__(self, module: nn.Sequential, settings: Training, precision: Precision) -> None:
        self.module = module
        self.layers = list(module)
        self.precision = precision
        self.optimizer = torch.optim.Adam(
            module.parameters(),
            lr=settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=next(module.parameters()).device.type in ("cpu", "cuda"),
        )

    def forward(self, features: Tensor, rows: Tensor) -> Tensor:
        self.module.train()
        self.scores = self._score(features[rows])
        return self.scores.detach()

    def backward(self, score_gradient: Tensor) -> None:
        self.optimizer.zero_grad()
        self.scores.backward(score_gradient)

    def step(self, pace: float = 1) -> None:
        self.optimizer.param_groups[0]["lr"] = pace * self.optimizer.defaults["lr"]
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
