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
from pulab.training.engines.autograd import with_made_up
from pulab.training.kernels import passes
from pulab.training.kernels.matrix import Matrix
from pulab.training.method import Mixture
from pulab.training.networks.mlp import has_papers_form, has_plain_form, types_of
from pulab.training.optimizers import Moments, descend


class Parameter:
    """A matrix of weights with its gradient, the optimiser's state, and the copy that products use."""

    def __init__(self, master: Tensor, dtype: torch.dtype = torch.float32) -> None:
        self.value = Matrix(master.to(dtype))
        self.gradient = Matrix(torch.zeros_like(master, dtype=dtype))
        self.moments = Moments.zeros(master.numel())
        self._weights = master.numpy()
        self._rounded = None if dtype == torch.float32 else self.value.array.ravel()

    def step(self, settings: Training, factor: float) -> None:
        descend(self._weights, self.gradient.array, self.moments, settings, factor, self._rounded)


class Buffers(NamedTuple):
    """One block's values for a batch, and the loss's gradient by each."""

    z: Matrix
    z_gradient: Matrix
    out: Matrix
    out_gradient: Matrix


class Normalised:
    """BatchNorm and ReLU."""

    def __init__(self, norm: Any) -> None:
        # The scales and shifts become rows of one matrix, which the module goes on sharing.
        affine = torch.stack([norm.weight.data, norm.bias.data])
        norm.weight.data, norm.bias.data = affine
        self.parameter = Parameter(affine)
        self._vectors = *affine.numpy(), norm.running_mean.numpy(), norm.running_var.numpy()
        self._used = np.empty_like(affine.numpy())
        self._smoothing = norm.momentum, norm.eps

    def forward(self, buffers: Buffers, training: bool) -> None:
        passes.activate(buffers.z.array, *self._vectors, training, *self._smoothing, self._used, buffers.out.array)

    def backward(self, buffers: Buffers) -> None:
        seen = buffers.out.array, buffers.z.array, self._vectors[0], self._used
        gradients = self.parameter.gradient.array, buffers.z_gradient.array
        passes.activate_backward(buffers.out_gradient.array, *seen, *gradients)


class Shifted:
    """A linear layer's bias, and ReLU."""

    def __init__(self, linear: Any) -> None:
        self.parameter = Parameter(linear.bias.data[None])

    def forward(self, buffers: Buffers, training: bool) -> None:
        passes.rectify(buffers.z.array, self.parameter.value.array, buffers.out.array)

    def backward(self, buffers: Buffers) -> None:
        gradients = self.parameter.gradient.array, buffers.z_gradient.array
        passes.rectify_backward(buffers.out_gradient.array, buffers.out.array, *gradients)


class Block:
    """A hidden layer: a product, and its activation."""

    def __init__(self, linear: Any, following: Any, dtype: torch.dtype, out_dtype: torch.dtype) -> None:
        self.dtypes = dtype, dtype, out_dtype, out_dtype
        self.weight = Parameter(linear.weight.data, dtype)
        self.activation = Normalised(following) if linear.bias is None else Shifted(linear)

    def allocate(self, rows: int) -> Buffers:
        units = len(self.weight.value.tensor)
        return Buffers(*(Matrix(torch.empty(units, rows, dtype=dtype)) for dtype in self.dtypes))

    def forward(self, x: Tensor, buffers: Buffers, training: bool) -> None:
        buffers.z.set_product(self.weight.value.tensor, x)
        self.activation.forward(buffers, training)

    def backward(self, x_transposed: Tensor, buffers: Buffers, x_gradient: Matrix | None) -> None:
        self.activation.backward(buffers)
        z_gradient = buffers.z_gradient
        self.weight.gradient.set_product(z_gradient.tensor, x_transposed)
        if x_gradient is not None:
            x_gradient.set_product(self.weight.value.transposed, z_gradient.tensor)


class FastEngine:
    def __init__(self, module: nn.Sequential, settings: Training, precision: Precision) -> None:
        layers: list[Any] = list(module)
        period = 3 if layers[0].bias is None else 2
        linears = layers[:-1:period]
        head = layers[-1]
        dtypes = types_of(linears[0].in_features, len(linears), precision)
        self.blocks = list(map(Block, linears, layers[1::period], dtypes, dtypes[1:]))
        # The last layer's weights and its bias become one row in the same way.
        row = torch.cat([head.weight.data, head.bias.data[None]], dim=1)
        head.weight.data = row[:, :-1]
        head.bias.data = row[0, -1:]
        self.head = Parameter(row)
        self._bias = row[0, -1:].numpy()
        self.parameters = [*(p for block in self.blocks for p in (block.weight, block.activation.parameter)), self.head]
        self._settings = settings
        self._arguments = module, settings, precision
        self._width = linears[0].in_features
        self._by_batch_size: dict[int, tuple[Matrix, list[Buffers]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the engine as its arguments and its optimiser's state.

        A pickle would part the arrays from the tensors whose memory they share, so the engine is built anew.
        """
        return FastEngine, self._arguments, [parameter.moments for parameter in self.parameters]

    def __setstate__(self, state: list[Moments]) -> None:
        for parameter, moments in zip(self.parameters, state, strict=True):
            parameter.moments = moments

    @staticmethod
    def supports(module: nn.Sequential) -> bool:
        """Whether `module` has the form of `build_mlp`, without dropout, on the CPU."""
        return (has_papers_form([*module]) or has_plain_form([*module])) and all(
            weight.is_cpu and weight.dtype == torch.float32 and weight.requires_grad for weight in module.parameters()
        )

    def forward(self, features: Tensor, rows: Tensor, mixture: Mixture | None = None) -> Tensor:
        positions = rows.numpy()
        if not mixture:
            passes.gather(features.numpy(), positions, self._inputs(len(positions)).array)
        elif isinstance(mixture.share, float) and mixture.partner.shape == rows.shape:
            partners = positions[mixture.partner.numpy()]
            passes.gather_and_mix(
                features.numpy(), positions, partners, mixture.share, self._inputs(2 * len(positions)).array
            )
        else:  # whatever else torch can make of a plug-in's mixture
            self._inputs(2 * len(positions)).tensor.copy_(with_made_up(features[rows], mixture))
        return self._score(training=True)

    def backward(self, score_gradient: Tensor) -> None:
        inputs, buffers = self._current
        last = buffers[-1]
        head = self.head
        passes.score_backward(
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
        for parameter in self.parameters:
            parameter.step(self._settings, factor)

    def predict(self, features: Tensor, rows: Tensor) -> Tensor:
        passes.gather(features.numpy(), rows.numpy(), self._inputs(len(rows)).array)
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
        return torch.from_numpy(passes.score(buffers[-1].out.array, self.head.value.array, self._bias))
