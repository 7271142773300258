"""Adam, AdamW and SGD: torch's own, which is the reference, and the same steps by the kernels on a CPU."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import torch
from torch import nn

from pulab.core.settings import Training
from pulab.training.kernels import passes


class Optimizer(Protocol):
    """The interface of an optimiser. A weight without a gradient is left alone, and the step does not count for it."""

    def zero_grad(self) -> None: ...

    def step(self, factor: float) -> None:
        """Take one step at `factor` times the learning rate."""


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
            kind = torch.optim.AdamW if settings.optimizer == "adamw" else torch.optim.Adam
            self._optimizer = kind(weights, rate, weight_decay=decay, fused=is_fused)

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

    @classmethod
    def zeros(cls, size: int) -> Self:
        return cls(*np.zeros((2, size), np.float32))


def descend(
    weights: np.ndarray,
    gradient: np.ndarray,
    moments: Moments,
    settings: Training,
    factor: float,
    rounded: np.ndarray | None = None,
) -> None:
    """Take one step of the settings' optimiser in place. `rounded` is a bf16 copy of the weights to refresh."""
    rate = factor * settings.learning_rate
    decay = settings.weight_decay
    moments.steps += 1
    if settings.optimizer == "sgd":
        passes.sgd(gradient, weights, moments.first, rounded, settings.momentum, rate, decay)
        return
    if settings.optimizer == "adamw":
        weights *= 1 - rate * decay
        decay = 0.0
    passes.adam(gradient, weights, moments.first, moments.second, rounded, moments.steps, rate, decay)


class TunedOptimizer:
    def __init__(self, weights: list[nn.Parameter], settings: Training) -> None:
        self._moments = {weight: Moments.zeros(weight.numel()) for weight in weights}
        self._settings = settings

    def zero_grad(self) -> None:
        for weight in self._moments:
            weight.grad = None

    @torch.no_grad()
    def step(self, factor: float) -> None:
        for weight, moments in self._moments.items():
            if weight.grad is not None:
                descend(weight.numpy(), weight.grad.numpy(), moments, self._settings, factor)
