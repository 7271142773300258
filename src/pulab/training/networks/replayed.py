"""A convolutional network's training pass on a GPU as two CUDA graphs, so that the host launches no single layers.

An algorithm may call, copy or change its network as it likes: whatever a graph does not cover takes torch's layers.
"""

import gc
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call

from pulab.training.networks.changes import has_hooks, state_of
from pulab.training.networks.convolutional import Residual

# Torch sets its libraries up in the first passes, which a graph cannot do. A rare size of batch needs no graph.
PLAIN_PASSES = 3
MOST_GRAPHS = 4  # each holds the activations of a batch
# These draw no random numbers, and launch the same kernels for every batch of one size.
REPLAYABLE = {
    *(nn.Conv2d, nn.Linear, nn.BatchNorm2d, nn.ReLU, nn.MaxPool2d, nn.AdaptiveAvgPool2d),
    *(nn.Sequential, nn.Flatten, nn.Identity, Residual),
}


class Replayed(nn.Sequential):
    """Layers whose training passes are replayed from graphs wherever that gives the same."""

    def forward(self, x: Tensor) -> Tensor:
        graphs = _free_graphs(self, x) if _is_training_pass(x) else None
        return _Node.apply(graphs, x, *graphs.weights.values()) if graphs else super().forward(x)


class Graphs:
    """The forward and the backward pass for one kind of batch, with the memory that they read and write."""

    def __init__(self, layers: Replayed, x: Tensor) -> None:
        self.layers = nn.Sequential(*layers)
        self.weights = dict(self.layers.named_parameters())
        self.kind = _kind_of(x)
        self.in_bf16 = torch.is_autocast_enabled("cuda")
        self.user: Callable[[], object] = lambda: None  # the pass whose activations it holds, while that lives
        self.x = x.clone()
        self.forward, self.backward = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        # Autograd ties the weights themselves to the stream of their earlier passes.
        self.aliases = {name: weight.detach().requires_grad_() for name, weight in self.weights.items()}
        with _capturing(self.forward):
            features = self.plainly(self.x, self.aliases)
        self.features = features.detach()
        self.upstream = torch.empty_like(self.features)
        with _capturing(self.backward, self.forward.pool()), torch.autocast("cuda", enabled=False):
            self.gradients = torch.autograd.grad(features, [*self.aliases.values()], self.upstream, retain_graph=True)

    def plainly(self, x: Tensor, tensors: dict[str, Any]) -> Tensor:
        """Pass a batch through torch's layers, with these tensors in place of their own."""
        with torch.autocast("cuda", torch.bfloat16, self.in_bf16, cache_enabled=False):
            return functional_call(self.layers, tensors, x)


class _Node(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, graphs: Graphs, x: Tensor, *weights: Tensor) -> Tensor:
        ctx.save_for_backward(*weights)  # so that autograd notices a change in place
        ctx.graphs = graphs
        graphs.user = weakref.ref(ctx)
        graphs.x.copy_(x)
        graphs.forward.replay()
        return graphs.features.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        graphs = ctx.graphs
        weights = ctx.saved_tensors
        if torch.is_grad_enabled():  # for a second derivative
            statistics = {name: values.clone() for name, values in graphs.layers.named_buffers()}
            features = graphs.plainly(graphs.x.clone(), statistics)
            return None, None, *torch.autograd.grad(features, weights, gradient, create_graph=True)
        graphs.upstream.copy_(gradient)
        graphs.backward.replay()
        return None, None, *torch._foreach_mul(graphs.gradients, 1)  # copies, in one launch


class _Seen:
    """The passes through some layers since they last changed, and their graphs."""

    def __init__(self, layers: Replayed) -> None:
        self.state = _state(layers)
        self.is_covered = all(map(_is_covered, [*layers.modules()][1:]))
        self.passes: Counter[tuple[Any, ...]] = Counter()
        self.graphs: list[Graphs] = []


# Graphs lie apart from their layers, since a copy needs its own and a checkpoint can hold none.
_seen: weakref.WeakKeyDictionary[Replayed, _Seen] = weakref.WeakKeyDictionary()


def _free_graphs(layers: Replayed, x: Tensor) -> Graphs | None:
    """Return graphs for this batch that no other pass still needs, and capture them once its kind is common."""
    if layers not in _seen or _seen[layers].state != _state(layers):
        _seen[layers] = _Seen(layers)
    seen = _seen[layers]
    kind = _kind_of(x)
    for graphs in seen.graphs:
        if graphs.kind == kind and graphs.user() is None:
            return graphs
    seen.passes[kind] += 1
    if not seen.is_covered or seen.passes[kind] <= PLAIN_PASSES or len(seen.graphs) == MOST_GRAPHS:
        return None
    seen.graphs.append(Graphs(layers, x))
    return seen.graphs[-1]


def _is_training_pass(x: Tensor) -> bool:
    if not (x.is_cuda and torch.is_grad_enabled()) or x.requires_grad:
        return False
    is_fp16 = torch.is_autocast_enabled("cuda") and torch.get_autocast_dtype("cuda") != torch.bfloat16
    return not (is_fp16 or torch._C._are_functorch_transforms_active())


def _kind_of(x: Tensor) -> tuple[Any, ...]:
    return x.shape, x.stride(), x.dtype, torch.is_autocast_enabled("cuda")


def _state(layers: Replayed) -> list[Any]:
    parts = [*layers.modules()]
    return state_of(parts) + [(_is_covered(part), vars(part).get("momentum")) for part in parts]


def _is_covered(layer: nn.Module) -> bool:
    is_trained = layer.training and all(weight is None or weight.requires_grad for weight in layer._parameters.values())
    reads_its_count = vars(layer).get("momentum", 0) is None  # on the host, which a graph cannot do
    return type(layer) in REPLAYABLE and is_trained and not (has_hooks(layer) or reads_its_count)


@contextmanager
def _capturing(graph: torch.cuda.CUDAGraph, pool: Any = None) -> Iterator[None]:
    """Capture without garbage collection, since freeing an older graph would spoil the capture."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with torch.cuda.graph(graph, pool):
            yield
    finally:
        if was_collecting:
            gc.enable()
