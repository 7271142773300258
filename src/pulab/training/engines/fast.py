"""The fast path on a CPU: an explicit backward pass over reused buffers.

It trains the module of `build_mlp` in place, and computes what `AutogradEngine` does.
Weights, the optimiser's state, BatchNorm's arithmetic and the last layer are fp32 in either precision.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pulab._support.runtime import Precision
from pulab.core.settings import Training
from pulab.training.engines import kernels
from pulab.training.engines.autograd import with_made_up
from pulab.training.engines.matrix import Matrix
from pulab.training.method import Mixture
from pulab.training.networks.network import NARROW_INPUT

FEW_INPUTS = 16  # a call of oneDNN costs more than such a layer's product


class Parameter:
    """A matrix of weights with its gradient, the optimiser's state, and the copy that products use."""

    def __init__(self, master: Tensor, dtype: torch.dtype = torch.float32) -> None:
        self.value = Matrix(master.to(dtype))
        self.gradient = Matrix(torch.zeros_like(master, dtype=dtype))
        flat = master.numpy().ravel()
        rounded = None if dtype == torch.float32 else self.value.array.ravel()
        self._state = flat, np.zeros_like(flat), np.zeros_like(flat), rounded

    def adam(self, step: int, learning_rate: float, weight_decay: float) -> None:
        kernels.adam(self.gradient.array, *self._state, step, learning_rate, weight_decay)

    def sgd(self, momentum: float, learning_rate: float, weight_decay: float) -> None:
        weights, velocity, _, rounded = self._state
        kernels.sgd(self.gradient.array, weights, velocity, rounded, momentum, learning_rate, weight_decay)


class Buffers(NamedTuple):
    """One block's values for a batch, and the loss's gradient by each."""

    z: Matrix
    z_gradient: Matrix
    out: Matrix
    out_gradient: Matrix


class Block:
    """Linear without bias, BatchNorm, ReLU."""

    def __init__(self, linear: Any, norm: Any, dtype: torch.dtype, out_dtype: torch.dtype) -> None:
        self.dtypes = dtype, dtype, out_dtype, out_dtype
        self.weight = Parameter(linear.weight.data, dtype)
        # BatchNorm's vectors become rows of two matrices, which the module goes on sharing.
        affine = torch.stack([norm.weight.data, norm.bias.data])
        statistics = torch.stack([norm.running_mean, norm.running_var] * 2)
        norm.weight.data, norm.bias.data = affine
        norm.running_mean, norm.running_var = statistics[:2]
        self.norm = Parameter(affine)
        self._has_few_inputs = linear.in_features <= FEW_INPUTS
        self._statistics = statistics.numpy()
        self._smoothing = norm.momentum, norm.eps

    def allocate(self, rows: int) -> Buffers:
        units = len(self.weight.value.tensor)
        return Buffers(*(Matrix(torch.empty(units, rows, dtype=dtype)) for dtype in self.dtypes))

    def forward(self, x: Tensor, buffers: Buffers, training: bool) -> None:
        if self._has_few_inputs:
            torch.mm(self.weight.value.tensor, x, out=buffers.z.tensor)
        else:
            buffers.z.set_product(self.weight.value.tensor, x)
        z = buffers.z.array
        out = buffers.out.array
        kernels.activate(z, self.norm.value.array, self._statistics, training, *self._smoothing, out)

    def backward(self, x_transposed: Tensor, buffers: Buffers, x_gradient: Matrix | None) -> None:
        z_gradient = buffers.z_gradient
        seen = buffers.out.array, buffers.z.array, self.norm.value.array, self._statistics
        kernels.activate_backward(buffers.out_gradient.array, *seen, self.norm.gradient.array, z_gradient.array)
        self.weight.gradient.set_product(z_gradient.tensor, x_transposed)
        if x_gradient is not None:
            x_gradient.set_product(self.weight.value.transposed, z_gradient.tensor)


class FastEngine:
    def __init__(self, module: nn.Sequential, settings: Training, precision: Precision) -> None:
        layers: list[Any] = list(module)
        linears = layers[:-1:3]
        norms = layers[1::3]
        head = layers[-1]
        low = torch.bfloat16 if precision == "bf16" else torch.float32
        first = torch.float32 if linears[0].in_features <= NARROW_INPUT else low
        dtypes = [first, *[low] * len(linears)]
        self.blocks = list(map(Block, linears, norms, dtypes, dtypes[1:]))
        # The last layer's weights and its bias become one row in the same way.
        row = torch.cat([head.weight.data, head.bias.data[None]], dim=1)
        head.weight.data = row[:, :-1]
        head.bias.data = row[0, -1:]
        self.head = Parameter(row)
        self.parameters = [*(p for block in self.blocks for p in (block.weight, block.norm)), self.head]
        self._settings = settings
        self._width = linears[0].in_features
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

    def forward(self, features: Tensor, rows: Tensor, mixture: Mixture | None = None) -> Tensor:
        positions = rows.numpy()
        if not mixture:
            kernels.gather(features.numpy(), positions, self._inputs(len(positions)).array)
        elif isinstance(mixture.share, float) and mixture.partner.shape == rows.shape:
            partners = positions[mixture.partner.numpy()]
            kernels.gather_and_mix(
                features.numpy(), positions, partners, mixture.share, self._inputs(2 * len(positions)).array
            )
        else:  # whatever else torch can make of a plug-in's mixture
            self._inputs(2 * len(positions)).tensor.copy_(with_made_up(features[rows], mixture))
        return self._score(training=True)

    def backward(self, score_gradient: Tensor) -> None:
        inputs, buffers = self._current
        last = buffers[-1]
        head = self.head
        kernels.score_backward(
            score_gradient.numpy(),
            last.out.array,
            head.value.array,
            head.gradient.array,
            last.out_gradient.array,
        )
        for i in range(len(self.blocks) - 1, 0, -1):
            self.blocks[i].backward(buffers[i - 1].out.transposed, buffers[i], buffers[i - 1].out_gradient)
        self.blocks[0].backward(inputs.tensor, buffers[0], None)

    def step(self, factor: float = 1) -> None:
        self._steps += 1
        settings = self._settings
        rate = factor * settings.learning_rate
        for parameter in self.parameters:
            if settings.optimizer == "adam":
                parameter.adam(self._steps, rate, settings.weight_decay)
            else:
                parameter.sgd(settings.momentum, rate, settings.weight_decay)

    def predict(self, features: Tensor, rows: Tensor) -> Tensor:
        kernels.gather(features.numpy(), rows.numpy(), self._inputs(len(rows)).array)
        return self._score(training=False)

    def _inputs(self, size: int) -> Matrix:
        """Begin a batch of this size."""
        if size not in self._by_batch_size:
            inputs = Matrix(torch.empty(size, self._width, dtype=self.blocks[0].dtypes[0]))
            self._by_batch_size[size] = inputs, [block.allocate(size) for block in self.blocks]
        self._current = self._by_batch_size[size]
        return self._current[0]

    def _score(self, training: bool) -> Tensor:
        inputs, buffers = self._current
        x = inputs.transposed
        for block, block_buffers in zip(self.blocks, buffers, strict=True):
            block.forward(x, block_buffers, training)
            x = block_buffers.out.tensor
        return torch.from_numpy(kernels.score(buffers[-1].out.array, self.head.value.array))
