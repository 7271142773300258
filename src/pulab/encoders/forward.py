"""A model's forward pass, within a GPU's memory."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from threading import Lock
from typing import Any

import numpy as np
import torch

from pulab._support.runtime import Device
from pulab.errors import InputError, Key

# Threads prepare their batches side by side. A GPU gains nothing from two passes at once, and would hold both.
GPU = Lock()


def forward(compute: Callable[[Any], np.ndarray], batch: Any, device: Device) -> np.ndarray:
    turn: AbstractContextManager[Any] = nullcontext() if device == "cpu" else GPU
    with turn:
        return _in_parts_that_fit(compute, batch)


def _in_parts_that_fit(compute: Callable[[Any], np.ndarray], batch: Any) -> np.ndarray:
    try:
        return compute(batch)
    except torch.OutOfMemoryError:
        if len(batch) == 1:
            raise InputError(
                "the encoder does not fit the GPU's free memory; free it, or ", Key("device", "cpu")
            ) from None
    # Only here is the error gone, and with it the tensors of the failed pass.
    half = len(batch) // 2
    return np.concatenate([_in_parts_that_fit(compute, part) for part in (batch[:half], batch[half:])])
