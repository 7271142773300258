"""Adam and SGD: torch's own, which is the reference, and the same steps by the kernels on a CPU."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import nn

from pulab.core.settings import Training
from pulab.training.kernels import passes


class Optimizer(Protocol):
    """A weight without a gradient is left alone, and the step does not count for it."""

    def zero_grad(self) -> None: ...

    def step(self, factor: float) -> None:
        """At `factor` times the learning rate."""


def optimizer_for(parameters: Iterable[nn.Parameter], settings: Training) -> Optimizer:
    weights = list(parameters)
    is_plain = all(w.is_cpu and w.dtype == torch.float32 and w.ndim in (1, 2) and w.is_contiguous() for w in weights)
    return TunedOptimizer(weights, settings) if is_plain else TorchOptimizer(weights, settings)


class TorchOptimizer:
    def __init__(self, weights: list[nn.Parameter], settings: Training) -> None:
        rate, decay = settings.learning_rate, settings.weight_decay
        is_fused = weights[0].device.type in ("cpu", "cuda")
        self._optimizer: torch.optim.Optimizer
        if settings.optimizer == "sgd":
            self._optimizer = torch.optim.SGD(weights, rate, settings.momentum, weight_decay=decay)
        else:
            self._optimizer = torch.optim.Adam(weights, rate, weight_decay=decay, fused=is_fused)

    def zero_grad(self) -> None:
        self._optimizer.zero_grad()

    def step(self, factor: float) -> None:
        self._optimizer.param_groups[0]["lr"] = factor * self._optimizer.defaults["lr"]
        self._optimizer.step()


@dataclass
class Moments:
    first: np.ndarray
    second: np.ndarray
    steps: int = 0


class TunedOptimizer:
    def __init__(self, weights: list[nn.Parameter], settings: Training) -> None:
        self._moments = {weight: Moments(*np.zeros((2, weight.numel()), np.float32)) for weight in weights}
        self._settings = settings

    def zero_grad(self) -> None:
        for weight in self._moments:
            weight.grad = None

    @torch.no_grad()
    def step(self, factor: float) -> None:
        settings = self._settings
        rates = factor * settings.learning_rate, settings.weight_decay
        for weight, moments in self._moments.items():
            if weight.grad is None:
                continue
            moments.steps += 1
            arrays = weight.grad.numpy(), weight.numpy(), moments.first
            if settings.optimizer == "adam":
                passes.adam(*arrays, moments.second, None, moments.steps, *rates)
            else:
                passes.sgd(*arrays, None, settings.momentum, *rates)
