"""The paper's network, and its variants."""

from collections.abc import Sequence
from itertools import pairwise

from torch import nn

from pulab._support.hardware import seeded


def build_mlp(
    features: int, hidden: Sequence[int], seed: int, batch_norm: bool = True, dropout: Sequence[float] = ()
) -> nn.Sequential:
    """(Linear, BatchNorm, ReLU, dropout) for each hidden width, then Linear to one score.

    BatchNorm takes the place of the bias. `dropout` has a rate for each of the first layers.
    """
    with seeded(seed):
        layers: list[nn.Module] = []
        for depth, (inputs, outputs) in enumerate(pairwise([features, *hidden])):
            layers.append(nn.Linear(inputs, outputs, bias=not batch_norm))
            if batch_norm:
                layers.append(nn.BatchNorm1d(outputs))
            layers.append(nn.ReLU())
            if depth < len(dropout) and dropout[depth]:
                layers.append(nn.Dropout(dropout[depth]))
        return nn.Sequential(*layers, nn.Linear([features, *hidden][-1], 1))
