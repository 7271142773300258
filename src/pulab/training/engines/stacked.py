"""Many networks of `build_mlp` as one: every tensor has a leading axis for the run.

It is written in plain torch operations, and computes for each run what `AutogradEngine` does. No operation mixes runs,
so one that diverges leaves the others alone. The modules are trained in place.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm

from pulab._support.runtime import Precision
from pulab.training.networks.mlp import NARROW_INPUT

# torch's defaults
FIRST_DECAY = 0.9
SECOND_DECAY = 0.999
ADAM_EPS = 1e-8


class AdamStep(NamedTuple):
    """A column with a value for each run. The last three are 0 for a run that has no batch in this step."""

    correction: Tensor
    step_size: Tensor
    first_rate: Tensor
    second_rate: Tensor


class StackedNorm:
    """One layer's BatchNorm. A unit of a run is a channel."""

    def __init__(self, norms: Sequence[Any]) -> None:
        self.mean = torch.stack([norm.running_mean for norm in norms])
        self.variance = torch.stack([norm.running_var for norm in norms])
        for norm, mean, variance in zip(norms, self.mean, self.variance, strict=True):
            norm.running_mean = mean
            norm.running_var = variance
        self.momentum = norms[0].momentum
        self.eps = norms[0].eps

    def __call__(self, z: Tensor, scale: Tensor, shift: Tensor, is_real: Tensor | None) -> Tensor:
        """Normalise each run's batch. `z` has the axes (run, unit, row)."""
        if is_real is not None:
            return self._masked(z.float(), scale, shift, is_real[:, None]).to(z.dtype)
        channels = z.view(1, -1, z.shape[2])
        vectors = (values.flatten() for values in (self.mean, self.variance, scale, shift))
        return batch_norm(channels, *vectors, True, self.momentum, self.eps).view(z.shape)  # type: ignore[call-arg,arg-type]

    def _masked(self, z: Tensor, scale: Tensor, shift: Tensor, is_real: Tensor) -> Tensor:
        rows = is_real.sum(2)
        mean = z.where(is_real, 0).sum(2) / rows.clamp(min=1)
        centred = (z - mean[..., None]).where(is_real, 0)
        squares = centred.square().sum(2)
        with torch.no_grad():
            momentum = self.momentum * (rows > 0)
            self.mean.lerp_(mean, momentum)
            self.variance.lerp_(squares / (rows - 1).clamp(min=1), momentum)
        gain = scale * (squares / rows.clamp(min=1) + self.eps).rsqrt()
        return shift[..., None].addcmul(centred, gain[..., None])


def _product(left: Tensor, right: Tensor) -> Tensor:
    """Multiply with `torch.bmm`, unless that or its gradient would be an outer product.

    On a GPU torch hands those to Triton, which fails on a machine without gcc and Python's headers.
    """
    if 1 in (*left.shape[1:], right.shape[2]):
        return (left[..., None] * right[:, None]).sum(2)
    return torch.bmm(left, right)


class StackedEngine:
    """Trains several networks as one batched computation.

    The modules have the same hidden widths. One with fewer inputs gets columns of zeros, which stay zeros.
    """

    def __init__(self, modules: Sequence[nn.Sequential], weight_decay: float, precision: Precision) -> None:
        widest = max(modules, key=lambda module: next(module.parameters()).shape[1])
        self.shapes = [parameter.shape for parameter in widest.parameters()]
        weights = next(widest.parameters()).new_zeros(len(modules), sum(shape.numel() for shape in self.shapes))
        layers = self._unpack(weights)
        for run, module in enumerate(modules):
            for parameter, layer in zip(module.parameters(), layers, strict=True):
                parameter.data = layer[run, ..., : parameter.shape[-1]].copy_(parameter.data)
        self.weights = weights.detach().requires_grad_()
        self.norms = [StackedNorm(norms) for norms in zip(*(list(module)[1::3] for module in modules), strict=True)]
        self.first_moment = torch.zeros_like(weights)
        self.second_moment = torch.zeros_like(weights)
        self.steps_taken = np.zeros(len(modules), int)
        self.weight_decay = weight_decay
        self.dtype = torch.bfloat16 if precision == "bf16" else torch.float32

    def forward(self, x: Tensor, is_real: Tensor | None) -> Tensor:
        """Score `x`, of the axes (run, row, feature), as training batches. `is_real` is None if no row is padding."""
        *body, head, bias = self._unpack(self.weights)
        hidden = x.mT
        for depth, norm in enumerate(self.norms):
            weight, scale, shift = body[3 * depth : 3 * depth + 3]
            dtype = torch.float32 if depth == 0 and x.shape[2] <= NARROW_INPUT else self.dtype
            z = _product(weight.to(dtype), hidden.to(dtype))
            hidden = norm(z, scale, shift, is_real).relu()
        self.scores = _product(head, hidden.float())[:, 0] + bias
        return self.scores.detach()

    def backward(self, score_gradient: Tensor) -> None:
        """Compute the weights' gradient from that of the scores, which is 0 for padding."""
        (self.gradient,) = torch.autograd.grad(self.scores, self.weights, score_gradient)

    def plan_steps(self, learning_rates: np.ndarray, has_batch: np.ndarray) -> list[AdamStep]:
        """An epoch's steps. `has_batch` has the axes (step, run), and each run counts only its own steps."""
        number = np.maximum(1, self.steps_taken + has_batch.cumsum(axis=0))
        self.steps_taken += has_batch.sum(axis=0)
        columns = [
            1 / np.sqrt(1 - SECOND_DECAY**number),
            has_batch * learning_rates / (1 - FIRST_DECAY**number),
            has_batch * (1 - FIRST_DECAY),
            has_batch * (1 - SECOND_DECAY),
        ]
        table = torch.from_numpy(np.stack(columns, axis=1)[..., None]).float().to(self.weights.device)
        return [AdamStep(*step) for step in table]

    @torch.no_grad()
    def step(self, adam: AdamStep) -> None:
        """Take one step of Adam for all runs.

        The gradient's memory is used again and again, since a wide network's step is bound by memory.
        """
        gradient = self.gradient.add_(self.weights, alpha=self.weight_decay)
        self.first_moment.lerp_(gradient, adam.first_rate)
        self.second_moment.lerp_(gradient.square_(), adam.second_rate)
        # step_size · m / (√v · correction + ε), with both sides of the fraction divided by the correction
        denominator = torch.sqrt(self.second_moment, out=gradient).add_(ADAM_EPS / adam.correction)
        direction = torch.div(self.first_moment, denominator, out=gradient)
        self.weights.addcmul_(direction, adam.step_size / adam.correction, value=-1)

    def _unpack(self, weights: Tensor) -> list[Tensor]:
        parts = weights.split([shape.numel() for shape in self.shapes], dim=1)
        return [part.view(-1, *shape) for part, shape in zip(parts, self.shapes, strict=True)]
