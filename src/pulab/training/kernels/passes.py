"""Everything in a training step but its matrix products, each as one compiled pass over memory.

A matrix is float32, or uint16 holding bf16's bits (NumPy has no bf16). All arithmetic is in float32.
Activations have a row per unit, so that a unit's batch is normalised without leaving the L1 cache.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from numpy import float32, ndarray

from pulab._support.compiling import compiled

# These flags let sums use vector lanes. Their order is fixed at compile time, so one kind of CPU
# always gives the same numbers.
kernel = compiled(error_model="numpy", fastmath={"contract", "reassoc"})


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
def gather_and_mix(features: ndarray, rows: ndarray, partners: ndarray, share: float, out: ndarray) -> None:
    """The rows, and below them each one's mixture with its partner."""
    gather(features, rows, out)
    for i in range(len(rows)):
        row = features[rows[i]]
        partner = features[partners[i]]
        mixed = out[len(rows) + i]
        for j in range(len(row)):
            mixed[j] = narrow(partner[j] + float32(share) * (row[j] - partner[j]), out)


@kernel
def activate(
    z: ndarray,
    scales: ndarray,
    shifts: ndarray,
    means: ndarray,
    variances: ndarray,
    training: bool,
    momentum: float,
    eps: float,
    used: ndarray,
    out: ndarray,
) -> None:
    """BatchNorm, then ReLU. NaN passes through, so that a diverged run shows.

    `means` and `variances` are the running ones. `used` gets the means and the inverse deviations of this batch.
    """
    units, n = z.shape
    for unit in range(units):
        mean = means[unit]
        variance = variances[unit]
        if training:
            total = float32(0)
            squares = float32(0)
            for i in range(n):
                total += widen(z[unit, i])
            mean = total / float32(n)
            for i in range(n):
                deviation = widen(z[unit, i]) - mean
                squares += deviation * deviation
            variance = squares / float32(n)
            means[unit] += float32(momentum) * (mean - means[unit])
            variances[unit] += float32(momentum) * (squares / float32(n - 1) - variances[unit])
        inverse_std = float32(1) / np.sqrt(variance + float32(eps))
        used[0, unit] = mean
        used[1, unit] = inverse_std
        gain = scales[unit] * inverse_std
        shift = shifts[unit]
        for i in range(n):
            value = (widen(z[unit, i]) - mean) * gain + shift
            out[unit, i] = narrow(float32(0) if value < 0 else value, out)


@kernel
def activate_backward(
    upstream: ndarray,
    out: ndarray,
    z: ndarray,
    scales: ndarray,
    used: ndarray,
    norm_gradient: ndarray,
    z_gradient: ndarray,
) -> None:
    """Carry the gradient by `activate`'s output back to its input and its parameters."""
    units, n = z.shape
    for unit in range(units):
        mean = used[0, unit]
        inverse_std = used[1, unit]
        total = float32(0)
        moment = float32(0)
        for i in range(n):
            gradient = widen(upstream[unit, i]) * float32(out[unit, i] > 0)
            total += gradient
            moment += gradient * (widen(z[unit, i]) - mean)
        norm_gradient[0, unit] = moment * inverse_std
        norm_gradient[1, unit] = total
        gain = scales[unit] * inverse_std
        offset = total / float32(n)
        slope = moment * inverse_std * inverse_std / float32(n)
        for i in range(n):
            gradient = widen(upstream[unit, i]) * float32(out[unit, i] > 0)
            centred = gradient - offset - (widen(z[unit, i]) - mean) * slope
            z_gradient[unit, i] = narrow(centred * gain, z_gradient)


@kernel
def rectify(z: ndarray, bias: ndarray, out: ndarray) -> None:
    """The bias, which is one row, then ReLU."""
    units, n = z.shape
    for unit in range(units):
        shift = bias[0, unit]
        for i in range(n):
            value = widen(z[unit, i]) + shift
            out[unit, i] = narrow(float32(0) if value < 0 else value, out)


@kernel
def rectify_backward(upstream: ndarray, out: ndarray, bias_gradient: ndarray, z_gradient: ndarray) -> None:
    units, n = out.shape
    for unit in range(units):
        total = float32(0)
        for i in range(n):
            gradient = widen(upstream[unit, i]) * float32(out[unit, i] > 0)
            total += gradient
            z_gradient[unit, i] = narrow(gradient, z_gradient)
        bias_gradient[0, unit] = total


@kernel
def score(x: ndarray, weights: ndarray, bias: ndarray) -> ndarray:
    """The last layer. Its `weights` are one row."""
    units, n = x.shape
    scores = np.full(n, bias[0], float32)
    for unit in range(units):
        weight = weights[0, unit]
        for i in range(n):
            scores[i] += weight * widen(x[unit, i])
    return scores


@kernel
def score_backward(
    upstream: ndarray, x: ndarray, weights: ndarray, head_gradient: ndarray, x_gradient: ndarray
) -> None:
    """Compute the last layer's gradients. `head_gradient` is one row: by the weights, then by the bias."""
    units, n = x.shape
    head_gradient[0, units] = upstream.sum()
    for unit in range(units):
        total = float32(0)
        weight = weights[0, unit]
        for i in range(n):
            total += upstream[i] * widen(x[unit, i])
            x_gradient[unit, i] = narrow(upstream[i] * weight, x_gradient)
        head_gradient[0, unit] = total


@kernel
def adam(
    gradient: ndarray,
    matrix: ndarray,
    average: ndarray,
    square_average: ndarray,
    rounded: ndarray | None,
    step: int,
    learning_rate: float,
    weight_decay: float,
) -> None:
    """Take one step of torch's Adam at its default betas and eps, and refresh the bf16 copy."""
    step_size = float32(learning_rate / (1 - 0.9**step))
    correction = float32(1 / np.sqrt(1 - 0.999**step))
    weights = matrix.reshape(matrix.size)
    flat = gradient.reshape(matrix.size)
    for i in range(len(weights)):
        total = widen(flat[i]) + float32(weight_decay) * weights[i]
        first = average[i] + float32(0.1) * (total - average[i])
        second = float32(0.999) * square_average[i] + float32(0.001) * total * total
        weight = weights[i] - step_size * first / (np.sqrt(second) * correction + float32(1e-8))
        average[i] = first
        square_average[i] = second
        weights[i] = weight
        if rounded is not None:
            rounded[i] = narrow(weight, rounded)


@kernel
def sgd(
    gradient: ndarray,
    matrix: ndarray,
    velocity: ndarray,
    rounded: ndarray | None,
    momentum: float,
    learning_rate: float,
    weight_decay: float,
) -> None:
    """Take one step of torch's SGD with momentum, and refresh the bf16 copy."""
    weights = matrix.reshape(matrix.size)
    flat = gradient.reshape(matrix.size)
    for i in range(len(weights)):
        velocity[i] = float32(momentum) * velocity[i] + widen(flat[i]) + float32(weight_decay) * weights[i]
        weights[i] -= float32(learning_rate) * velocity[i]
        if rounded is not None:
            rounded[i] = narrow(weights[i], rounded)
