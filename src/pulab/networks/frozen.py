"""A trained MLP as plain arrays, which a model file can hold and which scores without torch."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from pulab.core.learner import Trained


class FrozenMLP(NamedTuple):
    """Linear layers with ReLU between them, their weights in one row."""

    widths: np.ndarray
    parameters: np.ndarray  # for each layer its matrix, then its bias

    @classmethod
    def of(cls, module: Any, threshold: float = 0, scale: float = 1) -> Self:
        """`module` is from `build_mlp`. BatchNorm and the threshold are folded into the linear layers."""

        def array(tensor: Any) -> np.ndarray:
            return tensor.detach().cpu().double().numpy()

        *body, head = module
        matrices = []
        for linear, norm in zip(body[0::3], body[1::3], strict=True):
            gain = array(norm.weight) / np.sqrt(array(norm.running_var) + norm.eps)
            bias = array(norm.bias) - array(norm.running_mean) * gain
            matrices.append(np.vstack([array(linear.weight).T * gain, bias]))
        matrices.append(scale * np.vstack([array(head.weight).T, array(head.bias) - threshold]))
        widths = [len(matrix) - 1 for matrix in matrices]
        parameters = np.concatenate([matrix.ravel() for matrix in matrices], dtype=np.float32)
        return cls(np.array([*widths, 1]), parameters)

    @classmethod
    def linear(cls, weights: np.ndarray, bias: float) -> Self:
        return cls(np.array([len(weights), 1]), np.append(weights, bias).astype(np.float32))

    def score(self, x: np.ndarray) -> np.ndarray:
        start = 0
        for depth, (inputs, outputs) in enumerate(pairwise(self.widths)):
            end = start + (inputs + 1) * outputs
            layer = self.parameters[start:end].reshape(inputs + 1, outputs).astype(float)
            if depth:
                x = np.maximum(x, 0)
            x = x @ layer[:-1] + layer[-1]
            start = end
        return x[:, 0]


@dataclass(frozen=True, kw_only=True)
class TrainedFactors(Trained):
    """P(labeled | x) as the product of two sigmoids."""

    of_class: FrozenMLP
    of_label: FrozenMLP
