"""Notice that an algorithm has changed its network, so that no fast path goes on with the old one."""

from collections.abc import Iterable
from typing import Any

from torch import nn


def state_of(layers: Iterable[nn.Module]) -> list[Any]:
    """Return a value that changes when a layer, a tensor or its memory is replaced. torch's public lists are slow."""
    state: list[Any] = []
    for layer in layers:
        state += id(layer), has_hooks(layer)
        for tensor in (*layer._parameters.values(), *layer._buffers.values()):
            if tensor is not None:
                state += id(tensor), tensor.data_ptr()
    return state


def has_hooks(layer: nn.Module) -> bool:
    return bool(layer._forward_hooks or layer._forward_pre_hooks or layer._backward_hooks)
