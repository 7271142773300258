"""The paper's network on a CPU as one node of autograd's graph, computed by the fast engine's kernels.

An algorithm may call, copy or change its network as it likes: whatever the kernels do not cover takes torch's layers.
"""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm, linear

from pulab._support.runtime import Precision
from pulab.training.kernels import passes
from pulab.training.kernels.matrix import array_of, empty, product_of
from pulab.training.networks.mlp import has_papers_form, types_of


class Seen(NamedTuple):
    """What a block's backward pass needs of its forward pass. Activations have a row for each unit."""

    x: Tensor
    weight: Tensor
    z: np.ndarray
    out: np.ndarray
    used: np.ndarray


class Tuned:
    """Views of a module's tensors, as the kernels take them."""

    def __init__(self, layers: list[Any], precision: Precision) -> None:
        self.layers = layers  # while they live, no other has their ids
        self.norms = layers[1::3]
        self.weights = [weight for layer in layers for weight in layer.parameters()]
        self._types = types_of(layers[0].in_features, len(self.norms), precision)
        self._matrices = [layer.weight.detach() for layer in layers[:-1:3]]
        self._vectors = [_arrays(norm.weight, norm.bias, norm.running_mean, norm.running_var) for norm in self.norms]
        self._head = _arrays(layers[-1].weight, layers[-1].bias)

    def covers_mode(self, x: Tensor) -> bool:
        """Check whether the compiled passes support the current mode and batch.

        There is no backward pass for evaluation mode, and torch explains why one row is too few to train on.
        """
        modes = {norm.training for norm in self.norms}
        return (modes == {True} and len(x) > 1) or (modes == {False} and not torch.is_grad_enabled())

    def __call__(self, x: Tensor, with_head: bool) -> Tensor:
        """The scores or the hidden features, in the module's mode."""
        if not self.norms[0].training:
            return self.forward(x, with_head, training=False)[0]
        return _Node.apply(self, with_head, x, *(self.weights if with_head else self.weights[:-2]))

    def forward(self, x: Tensor, with_head: bool, training: bool) -> tuple[Tensor, list[Seen]]:
        hidden = _as(x, self._types[0]).T
        seen = []
        for matrix, vectors, norm, dtype in zip(
            self._matrices, self._vectors, self.norms, self._types[1:], strict=True
        ):
            weight = _as(matrix, hidden.dtype)
            z = array_of(product_of(weight, hidden))
            out, array = empty(z.shape, dtype)
            used = np.empty((2, len(z)), np.float32)
            passes.activate(z, *vectors, training, norm.momentum, norm.eps, used, array)
            seen.append(Seen(hidden, weight, z, array, used))
            hidden = out
        if with_head:
            return torch.from_numpy(passes.score(array, *self._head)), seen
        return hidden.T.clone(memory_format=torch.contiguous_format).float(), seen

    def backward(self, gradient: Tensor, with_head: bool, seen: list[Seen]) -> list[Tensor]:
        """Return the gradient with respect to each of `weights`."""
        gradients = []
        if with_head:
            last = seen[-1].out
            upstream = np.empty_like(last)
            by_head = np.empty((1, len(last) + 1), np.float32)
            passes.score_backward(np.ascontiguousarray(gradient.numpy()), last, self._head[0], by_head, upstream)
            gradients = [torch.from_numpy(by_head[:, :-1]), torch.from_numpy(by_head[0, -1:])]
        else:
            upstream = array_of(_as(gradient.T, self._types[-1]).contiguous())
        for block, (scales, *_) in zip(reversed(seen), reversed(self._vectors), strict=True):
            by_z, array = empty(block.z.shape, block.weight.dtype)
            by_norm = np.empty_like(block.used)
            passes.activate_backward(upstream, block.out, block.z, scales, block.used, by_norm, array)
            gradients[:0] = _as(product_of(by_z, block.x.T), torch.float32), *map(torch.from_numpy, by_norm)
            if block is not seen[0]:
                upstream = array_of(product_of(block.weight.T, by_z))
        return gradients

    def plainly(self, x: Tensor, with_head: bool) -> Tensor:
        """A training pass that can be differentiated twice. The running statistics stay as they are."""
        for depth, norm in enumerate(self.norms):
            matrix, scales, shifts = self.weights[3 * depth : 3 * depth + 3]
            x = batch_norm(linear(x, matrix), None, None, scales, shifts, training=True, eps=norm.eps).relu()
        return linear(x, *self.weights[-2:])[:, 0] if with_head else x


class _Node(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tuned: Tuned, with_head: bool, x: Tensor, *weights: Tensor) -> Tensor:
        ctx.save_for_backward(x, *weights)  # so that autograd notices a change in place
        result, seen = tuned.forward(x, with_head, training=True)
        ctx.kept = tuned, with_head, seen
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        tuned, with_head, seen = ctx.kept
        x, *weights = ctx.saved_tensors
        if not torch.is_grad_enabled():
            return None, None, None, *tuned.backward(gradient, with_head, seen)
        trained = [weight for weight in weights if weight.requires_grad]
        found = iter(torch.autograd.grad(tuned.plainly(x, with_head), trained, gradient, create_graph=True))
        return None, None, None, *(next(found) if weight.requires_grad else None for weight in weights)


# By module, its state when it was last seen, and its views. They lie apart from it, since a copy needs its own.
_known: WeakKeyDictionary[nn.Sequential, tuple[list[Any], Tuned | None]] = WeakKeyDictionary()


def tuned_for(module: nn.Sequential, x: Tensor, precision: Precision) -> Tuned | None:
    if torch._C._are_functorch_transforms_active() or torch.is_autocast_enabled("cpu"):
        return None
    if not (x.is_cpu and x.ndim == 2 and x.dtype == torch.float32) or x.requires_grad:
        return None
    state = _state(module)
    last_state, tuned = _known.get(module, (None, None))
    if state != last_state:
        is_plain = all(w.is_cpu and w.dtype == torch.float32 and w.is_contiguous() for w in module.parameters())
        is_covered = is_plain and has_papers_form([*module]) and not any(map(_has_hooks, module))
        tuned = Tuned([*module], precision) if is_covered else None
        _known[module] = state, tuned
    return tuned


def _state(module: nn.Sequential) -> list[Any]:
    """Return a value that changes when a layer, a tensor or its memory is replaced. torch's public lists are slow."""
    state: list[Any] = []
    for layer in module:
        state += id(layer), _has_hooks(layer)
        for tensor in (*layer._parameters.values(), *layer._buffers.values()):
            if tensor is not None:
                state += id(tensor), tensor.data_ptr()
    return state


def _has_hooks(layer: nn.Module) -> bool:
    return bool(layer._forward_hooks or layer._forward_pre_hooks or layer._backward_hooks)


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().numpy() for tensor in tensors]


def _as(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    return tensor if tensor.dtype == dtype else tensor.to(dtype)
