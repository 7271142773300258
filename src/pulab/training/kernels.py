"""Everything in a training step but its matrix products, each as one compiled pass over memory.

A matrix is float32, or uint16 holding bf16's bits (NumPy has no bf16). All arithmetic is in float32.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import overload
from numpy import float32, ndarray

# "contract" allows fused multiply-adds but no reordering, so sums are repeatable.
kernel = njit(cache=True, error_model="numpy", fastmath={"contract"})


def widen(stored: Any) -> Any:
    """A matrix's element as float32. Only its compiled forms below are ever called."""


def narrow(value: Any, matrix: ndarray) -> Any:
    """A float32 as an element of `matrix`. Only its compiled forms below are ever called."""


@overload(widen)
def _widen(stored):  # type: ignore[no-untyped-def]  # Numba wants the signatures to match
    if stored == types.uint16:
        return lambda stored: np.uint32(np.uint32(stored) << 16).view(float32)
    return lambda stored: stored


@overload(narrow)
def _narrow(value, matrix):  # type: ignore[no-untyped-def]
    def round_to_nearest_even(value, matrix):  # type: ignore[no-untyped-def]
        bits = float32(value).view(np.uint32)
        return np.uint16(np.uint32(bits + 0x7FFF + ((bits >> 16) & 1)) >> 16)

    return round_to_nearest_even if matrix.dtype == types.uint16 else lambda value, matrix: value


@kernel
def gather(features: ndarray, rows: ndarray, out: ndarray) -> None:
    for i in range(len(rows)):
        row = features[rows[i]]
        for j in range(len(row)):
            out[i, j] = narrow(row[j], out)


@kernel
def measure(
    z: ndarray,
    mean: ndarray,
    inverse_std: ndarray,
    running_mean: ndarray,
    running_var: ndarray,
    momentum: float,
    eps: float,
) -> None:
    """BatchNorm's statistics of a batch, which also move the running ones."""
    n, width = z.shape
    total, squares = np.zeros(width, float32), np.zeros(width, float32)
    for i in range(n):
        for j in range(width):
            total[j] += widen(z[i, j])
    for j in range(width):
        mean[j] = total[j] / float32(n)
    for i in range(n):
        for j in range(width):
            deviation = widen(z[i, j]) - mean[j]
            squares[j] += deviation * deviation
    for j in range(width):
        inverse_std[j] = float32(1) / np.sqrt(squares[j] / float32(n) + float32(eps))
    for j in range(width):
        running_mean[j] += float32(momentum) * (mean[j] - running_mean[j])
        running_var[j] += float32(momentum) * (squares[j] / float32(n - 1) - running_var[j])


@kernel
def activate(
    z: ndarray, mean: ndarray, inverse_std: ndarray, scale: ndarray, shift: ndarray, out: ndarray
) -> None:
    """BatchNorm, then ReLU. NaN passes through, so that a diverged run shows."""
    gain = scale * inverse_std
    for i in range(z.shape[0]):
        for j in range(z.shape[1]):
            value = (widen(z[i, j]) - mean[j]) * gain[j] + shift[j]
            out[i, j] = narrow(float32(0) if value < 0 else value, out)


@kernel
def activate_backward(
    upstream: ndarray,
    activation: ndarray,
    z: ndarray,
    mean: ndarray,
    inverse_std: ndarray,
    scale: ndarray,
    scale_gradient: ndarray,
    shift_gradient: ndarray,
    z_gradient: ndarray,
) -> None:
    """Carry the gradient by `activate`'s output back to its input and its parameters."""
    n, width = z.shape
    total, moment = np.zeros(width, float32), np.zeros(width, float32)
    for i in range(n):
        for j in range(width):
            gradient = widen(upstream[i, j]) * float32(activation[i, j] > 0)
            total[j] += gradient
            moment[j] += gradient * (widen(z[i, j]) - mean[j])
    gain = scale * inverse_std
    offset = total / float32(n)
    slope = moment * inverse_std * inverse_std / float32(n)
    for j in range(width):
        shift_gradient[j] = total[j]
        scale_gradient[j] = moment[j] * inverse_std[j]
    for i in range(n):
        for j in range(width):
            gradient = widen(upstream[i, j]) * float32(activation[i, j] > 0)
            centred = gradient - offset[j] - (widen(z[i, j]) - mean[j]) * slope[j]
            z_gradient[i, j] = narrow(centred * gain[j], z_gradient)


@kernel
def adam(
    weights: ndarray,
    gradient: ndarray,
    average: ndarray,
    square_average: ndarray,
    rounded: ndarray | None,
    step: int,
    learning_rate: float,
    weight_decay: float,
) -> None:
    """One step of torch's Adam at its default betas and eps. It also refreshes a bf16 copy."""
    step_size = float32(learning_rate / (1 - 0.9**step))
    correction = float32(1 / np.sqrt(1 - 0.999**step))
    for i in range(len(weights)):
        total = widen(gradient[i]) + float32(weight_decay) * weights[i]
        first = average[i] + float32(0.1) * (total - average[i])
        second = float32(0.999) * square_average[i] + float32(0.001) * total * total
        weight = weights[i] - step_size * first / (np.sqrt(second) * correction + float32(1e-8))
        average[i], square_average[i], weights[i] = first, second, weight
        if rounded is not None:
            rounded[i] = narrow(weight, rounded)
