"""A network that a PU method trains, on the training path of the studies."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pulab.core.scenarios import Scenario
from pulab.core.settings import Runtime, Training
from pulab.errors import InputError
from pulab.estimation.crossfit import Sample
from pulab.methods import Method

if TYPE_CHECKING:
    from pulab.training.fitting import Fit

PROBE_ROWS = 5000
DEVIATION = 2


class Network(NamedTuple):
    """Linear layers with ReLU between them, their weights in one row."""

    widths: np.ndarray
    parameters: np.ndarray  # for each layer its matrix, then its bias

    def score(self, x: np.ndarray) -> np.ndarray:
        start = 0
        for inputs, outputs in zip(self.widths, self.widths[1:], strict=False):
            layer = self.parameters[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs).astype(float)
            x = (np.maximum(x, 0) if start else x) @ layer[:-1] + layer[-1]
            start += layer.size
        return x[:, 0]


def fit_fold(
    sample: Sample,
    rows: np.ndarray,
    method: Method,
    scenario: Scenario,
    prior: float,
    settings: Training,
    runtime: Runtime,
) -> Network:
    from pulab.training.fitting import Task, fit

    task = Task(rows, sample.labeled[rows], sample.groups[rows], scenario, prior)
    weights_seed, batches_seed = np.random.default_rng([sample.seed, *rows[:50]]).integers(2**32, size=2).tolist()
    result = fit(sample.x, task, method, settings, runtime, (weights_seed, batches_seed))
    # Folds stop after different epochs, and so on different scales. One calibration must serve them all.
    deviation = float(result.score(rows[:: 1 + len(rows) // PROBE_ROWS]).std())
    if result.diverged or not np.isfinite(deviation):
        raise InputError(f"training diverged at the learning rate {settings.learning_rate:g}; set a lower one")
    return export(result, DEVIATION / deviation if deviation > 1e-9 else 1)


def export(result: Fit, scale: float = 1) -> Network:
    """Fold each BatchNorm into the layer before it, and the method's threshold into the last."""

    def array(tensor: Any) -> np.ndarray:
        return tensor.detach().cpu().double().numpy()

    layers: list[Any] = list(result.module)
    matrices = []
    for linear, norm in zip(layers[:-1:3], layers[1::3], strict=True):
        gain = array(norm.weight) / np.sqrt(array(norm.running_var) + norm.eps)
        matrices.append(np.vstack([array(linear.weight).T * gain, array(norm.bias) - array(norm.running_mean) * gain]))
    matrices.append(scale * np.vstack([array(layers[-1].weight).T, array(layers[-1].bias) - result.threshold]))
    widths = [len(matrix) - 1 for matrix in matrices]
    return Network(np.array([*widths, 1]), np.concatenate([matrix.ravel() for matrix in matrices], dtype=np.float32))
