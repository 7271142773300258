"""The fast path on a CPU: an explicit backward pass over reused buffers.

It trains the module of `build_mlp` in place, and computes what `AutogradNetwork` does.
Weights, Adam's state, BatchNorm's arithmetic and the last layer are fp32 in either precision.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pulab.training import kernels
from pulab.training.matrix import Matrix
from pulab.training.network import NARROW_INPUT
from pulab.training.settings import Precision, Training


class Parameter:
    """A module's parameter with its gradient, Adam's state, and the copy that products use."""

    def __init__(self, parameter: Tensor, dtype: torch.dtype = torch.float32) -> None:
        master = parameter.detach()
        self.value = Matrix(master.to(dtype))
        self.gradient = Matrix(torch.zeros_like(master, dtype=dtype))
        self._master = master.numpy().ravel()
        self._averages = np.zeros_like(self._master), np.zeros_like(self._master)
        self._rounded = None if dtype == torch.float32 else self.value.array.ravel()

    def update(self, step: int, learning_rate: float, weight_decay: float) -> None:
        gradient = self.gradient.array.ravel()
        kernels.adam(
            self._master, gradient, *self._averages, self._rounded, step, learning_rate, weight_decay
        )


@dataclass
class Buffers:
    """One block's values for a batch, and the loss's gradient by each."""

    z: Matrix
    z_gradient: Matrix
    output: Matrix
    output_gradient: Matrix


class Block:
    """Linear without bias, BatchNorm, ReLU."""

    def __init__(self, linear: Any, norm: Any, dtype: torch.dtype, output_dtype: torch.dtype) -> None:
        self.dtype, self.output_dtype = dtype, output_dtype
        self.weight = Parameter(linear.weight, dtype)
        self.scale, self.shift = Parameter(norm.weight), Parameter(norm.bias)
        self._transposed = self.weight.value.tensor.T
        self._affine = self.scale.value.array, self.shift.value.array
        self._running = norm.running_mean.numpy(), norm.running_var.numpy()
        self._moments = np.empty_like(self._running[0]), np.empty_like(self._running[0])
        self._batches_seen = norm.num_batches_tracked.numpy()
        self._momentum, self._eps = norm.momentum, norm.eps

    def allocate(self, rows: int) -> Buffers:
        dtypes = self.dtype, self.dtype, self.output_dtype, self.output_dtype
        return Buffers(*(Matrix(torch.empty(rows, len(self._running[0]), dtype=dtype)) for dtype in dtypes))

    def forward(self, x: Tensor, buffers: Buffers, training: bool) -> Tensor:
        buffers.z.set_product(x, self._transposed)
        moments = self._moments
        if training:
            kernels.measure(buffers.z.array, *moments, *self._running, self._momentum, self._eps)
            self._batches_seen += 1
        else:
            moments = self._running[0], 1 / np.sqrt(self._running[1] + self._eps)
        kernels.activate(buffers.z.array, *moments, *self._affine, buffers.output.array)
        return buffers.output.tensor

    def backward(self, x: Tensor, buffers: Buffers, x_gradient: Matrix | None) -> None:
        kernels.activate_backward(
            buffers.output_gradient.array,
            buffers.output.array,
            buffers.z.array,
            *self._moments,
            self.scale.value.array,
            self.scale.gradient.array,
            self.shift.gradient.array,
            buffers.z_gradient.array,
        )
        self.weight.gradient.set_product(buffers.z_gradient.tensor.T, x)
        if x_gradient is not None:
            x_gradient.set_product(buffers.z_gradient.tensor, self.weight.value.tensor)


class FastNetwork:
    def __init__(self, module: nn.Sequential, settings: Training, precision: Precision) -> None:
        layers: list[Any] = list(module)
        linears, norms, head = layers[:-1:3], layers[1::3], layers[-1]
        low = torch.bfloat16 if precision == "bf16" else torch.float32
        first = torch.float32 if linears[0].in_features <= NARROW_INPUT else low
        dtypes = [first, *[low] * (len(linears) - 1), torch.float32]
        self.blocks = list(map(Block, linears, norms, dtypes, dtypes[1:]))
        self.head_weight, self.head_bias = Parameter(head.weight[0]), Parameter(head.bias)
        # In the order of `module.parameters()`.
        self.parameters = [p for block in self.blocks for p in (block.weight, block.scale, block.shift)]
        self.parameters += [self.head_weight, self.head_bias]
        self._rates = settings.learning_rate, settings.weight_decay
        self._steps = 0
        self._by_batch_size: dict[int, tuple[Matrix, list[Buffers]]] = {}

    @staticmethod
    def supports(module: nn.Sequential) -> bool:
        """Whether `module` has the form of `build_mlp`, with any widths and depth, on the CPU."""
        layers: list[Any] = list(module)
        form = [nn.Linear, nn.BatchNorm1d, nn.ReLU] * max(1, len(layers) // 3) + [nn.Linear]
        return (
            [type(layer) for layer in layers] == form
            and all(linear.bias is None for linear in layers[:-1:3])
            and all(norm.affine and norm.track_running_stats and norm.momentum for norm in layers[1::3])
            and layers[-1].bias is not None
            and all(p.is_cpu and p.dtype == torch.float32 and p.requires_grad for p in module.parameters())
        )

    def forward(self, features: Tensor, rows: Tensor) -> Tensor:
        return self._score(features, rows, training=True)

    def backward(self, score_gradient: Tensor) -> None:
        x, buffers = self._current
        torch.mv(buffers[-1].output.tensor.T, score_gradient, out=self.head_weight.gradient.tensor)
        torch.sum(score_gradient, 0, keepdim=True, out=self.head_bias.gradient.tensor)
        torch.outer(score_gradient, self.head_weight.value.tensor, out=buffers[-1].output_gradient.tensor)
        for i in range(len(self.blocks) - 1, 0, -1):
            self.blocks[i].backward(buffers[i - 1].output.tensor, buffers[i], buffers[i - 1].output_gradient)
        self.blocks[0].backward(x.tensor, buffers[0], None)

    def step(self) -> None:
        self._steps += 1
        for parameter in self.parameters:
            parameter.update(self._steps, *self._rates)

    def predict(self, features: Tensor, rows: Tensor) -> Tensor:
        return self._score(features, rows, training=False)

    def _score(self, features: Tensor, rows: Tensor, training: bool) -> Tensor:
        size = rows.shape[0]
        if size not in self._by_batch_size:
            inputs = Matrix(torch.empty(size, features.shape[1], dtype=self.blocks[0].dtype))
            self._by_batch_size[size] = inputs, [block.allocate(size) for block in self.blocks]
        inputs, buffers = self._current = self._by_batch_size[size]
        kernels.gather(features.numpy(), rows.numpy(), inputs.array)
        x = inputs.tensor
        for block, block_buffers in zip(self.blocks, buffers, strict=True):
            x = block.forward(x, block_buffers, training)
        return torch.addmv(self.head_bias.value.tensor, x, self.head_weight.value.tensor)
