"""Features go to a device once, and stay there for as long as their array lives."""

import weakref

import numpy as np
import torch
from torch import Tensor

_copies: dict[tuple[int, str], Tensor] = {}


def on_device(features: np.ndarray, device: str) -> Tensor:
    """The array must not change afterwards. On the CPU, an array of float32 is not copied."""
    key = id(features), device
    if key in _copies:
        return _copies[key]
    tensor = torch.from_numpy(np.ascontiguousarray(features, np.float32)).to(device)
    if device != "cpu":
        _copies[key] = tensor
        weakref.finalize(features, _copies.pop, key)
    return tensor
