"""The paper's network."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn


def build_mlp(features: int, hidden: Sequence[int], seed: int) -> nn.Sequential:
    """(Linear without bias, BatchNorm, ReLU) for each hidden width, then Linear to one score."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise([features, *hidden]):
            layers += [nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()]
        return nn.Sequential(*layers, nn.Linear(hidden[-1], 1))
