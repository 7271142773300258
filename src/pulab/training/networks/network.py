"""A module as an algorithm sees it, and its moving average."""

import copy
from contextlib import nullcontext
from typing import Self

import torch
from torch import Tensor, nn

from pulab._support.runtime import Precision
from pulab.training.networks.mlp import NARROW_INPUT
from pulab.training.networks.tuned import tuned_for


class Network(nn.Module):
    """A network that gives each row a score. `network(x)` equals `network.head(network.features(x))`.

    An algorithm gets one from `Parts.network`.

    Parameters
    ----------
    layers : torch.nn.Sequential
        The layers, of which the last is linear with one output.
    precision : "fp32" or "bf16"
        The floating-point format of the hidden layers.

    Examples
    --------
    >>> import torch
    >>> from pulab.methods import Network
    >>> network = Network(torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.Linear(8, 1)), "fp32")
    >>> network(torch.zeros(5, 3)).shape, network.width
    (torch.Size([5]), 8)
    """

    def __init__(self, layers: nn.Sequential, precision: Precision) -> None:
        super().__init__()
        self.layers = layers
        self.precision = precision

    @property
    def width(self) -> int:
        """The number of hidden features."""
        return self.layers[-1].in_features  # type: ignore[return-value]

    def features(self, x: Tensor) -> Tensor:
        *body, _ = self.layers
        if body and x.shape[1] <= NARROW_INPUT:
            x = body.pop(0)(x)
        with torch.autocast(x.device.type, torch.bfloat16) if self.precision == "bf16" else nullcontext():
            for layer in body:
                x = layer(x)
        return x.float()

    def head(self, features: Tensor) -> Tensor:
        return self.layers[-1](features).squeeze(1)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.features(x))

    @torch.no_grad()
    def predict(self, x: Tensor) -> Tensor:
        """Score rows in evaluation mode and without a gradient, as is needed to choose or weight rows."""
        was_training = self.training
        scores = self.eval()(x)
        self.train(was_training)
        return scores


class TunedNetwork(Network):
    """A network that takes the compiled passes wherever they give the same: for the paper's network on a CPU."""

    def features(self, x: Tensor) -> Tensor:
        tuned = tuned_for(self.layers, x, self.precision)
        return tuned(x, with_head=False) if tuned and tuned.covers_mode(x) else super().features(x)

    def forward(self, x: Tensor) -> Tensor:
        tuned = tuned_for(self.layers, x, self.precision)
        return tuned(x, with_head=True) if tuned and tuned.covers_mode(x) else super().forward(x)

    def predict(self, x: Tensor) -> Tensor:
        tuned = tuned_for(self.layers, x, self.precision)
        return tuned.forward(x, with_head=True, training=False)[0] if tuned else super().predict(x)


class Teacher(TunedNetwork):
    """An exponential moving average of a network's weights. It is never trained, and always in evaluation mode.

    Parameters
    ----------
    student : Network
        The network to follow.
    decay : float
        The share of its own weights that it keeps at each `update`.

    Examples
    --------
    >>> from pulab.methods import Algorithm
    >>> class MeanTeacher(Algorithm):
    ...     def __init__(self, params, parts):
    ...         super().__init__(params, parts)
    ...         self.teacher = parts.ema(self.network, decay=0.99)
    ...     def after_step(self):
    ...         self.teacher.update()
    """

    def __init__(self, student: Network, decay: float) -> None:
        super().__init__(copy.deepcopy(student.layers).requires_grad_(False).eval(), student.precision)
        self.decay = decay
        self._weights: tuple[list[Tensor], list[Tensor]] = [*self.parameters()], [*student.parameters()]
        self._statistics = [*self.buffers()], [*student.buffers()]

    def train(self, mode: bool = True) -> Self:
        return super().train(False)

    @torch.no_grad()
    def update(self, decay: float | None = None) -> None:
        """teacher ← decay · teacher + (1 − decay) · student. BatchNorm's statistics are copied."""
        torch._foreach_lerp_(*self._weights, 1 - (self.decay if decay is None else decay))
        for ours, theirs in zip(*self._statistics, strict=True):
            ours.copy_(theirs)
