"""Trained networks as plain arrays, which a model file can hold."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from pulab._support.archive import Archive
from pulab.core.data import Shape
from pulab.core.scenarios import Scenario, population_logit
from pulab.core.settings import Training
from pulab.errors import InputError

BATCH_NORM_EPSILON = 1e-5  # torch's
ROWS_A_BATCH = 512
Weights = dict[str, np.ndarray]  # a module's `state_dict`


class FrozenMLP(NamedTuple):
    """Linear layers with ReLU between them, their weights in one row. It scores without torch."""

    widths: np.ndarray
    parameters: np.ndarray  # for each layer its matrix, then its bias

    @classmethod
    def of(cls, weights: Weights, threshold: float = 0, scale: float = 1) -> Self:
        """Freeze a network for scoring without torch.

        `weights` are those of the paper's network. BatchNorm and the threshold are folded into the linear layers.
        """

        def array(layer: int, name: str) -> np.ndarray:
            return weights[f"{layer}.{name}"].astype(float)

        head = max(int(name.partition(".")[0]) for name in weights)
        matrices = []
        for linear in range(0, head, 3):
            norm = linear + 1
            gain = array(norm, "weight") / np.sqrt(array(norm, "running_var") + BATCH_NORM_EPSILON)
            bias = array(norm, "bias") - array(norm, "running_mean") * gain
            matrices.append(np.vstack([array(linear, "weight").T * gain, bias]))
        matrices.append(scale * np.vstack([array(head, "weight").T, array(head, "bias") - threshold]))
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


@dataclass(frozen=True)
class FrozenFactors:
    """P(labeled | x) as the product of two logistic regressions."""

    of_class: FrozenMLP
    of_label: FrozenMLP
    assumed: Scenario

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        of_class, of_label = (FrozenMLP(**part) for part in parts_of(archive))
        return cls(of_class, of_label, archive.header["assumed"])

    def score(self, x: np.ndarray) -> np.ndarray:
        return _of_factors(self.of_class.score(x), self.of_label.score(x), self.assumed)

    def archive(self) -> Archive:
        return archive_of([self.of_class._asdict(), self.of_label._asdict()], kind="linear", assumed=self.assumed)

    def members(self, scale: float) -> dict[str, Any]:
        return {"network": self.of_class, "propensity": self.of_label}


@dataclass(frozen=True, kw_only=True)
class FrozenNetworks:
    """One network, or two that are the factors of P(labeled | x). Without `can_score`, any that a plug-in made."""

    networks: list[Weights]
    can_score: bool
    training: Training
    width: int
    image_shape: Shape | None
    threshold: float
    assumed: Scenario

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        header = archive.header
        return cls(
            networks=parts_of(archive),
            can_score=header["kind"] == "networks",
            training=Training(**header["training"]),
            image_shape=header["image_shape"] and tuple(header["image_shape"]),
            **{name: header[name] for name in ("width", "threshold", "assumed")},
        )

    def score(self, x: np.ndarray) -> np.ndarray:
        if not self.can_score:
            raise InputError(
                "this model's network or score is a plug-in's code; load its .weights into your own network"
            )
        of_class, *of_label = (self._scores(weights, x) for weights in self.networks)
        return _of_factors(of_class, of_label[0], self.assumed) if of_label else of_class - self.threshold

    def archive(self) -> Archive:
        return archive_of(
            self.networks,
            kind="networks" if self.can_score else "weights",
            training=self.training.model_dump(),
            **{name: getattr(self, name) for name in ("width", "image_shape", "threshold", "assumed")},
        )

    def members(self, scale: float) -> dict[str, Any]:
        if not (self.can_score and self.training.has_papers_network):
            return {}
        of_class, *of_label = self.networks
        if of_label:
            return FrozenFactors(FrozenMLP.of(of_class), FrozenMLP.of(of_label[0]), self.assumed).members(scale)
        return {"network": FrozenMLP.of(of_class, self.threshold, scale)}

    def _scores(self, weights: Weights, x: np.ndarray) -> np.ndarray:
        import torch  # it takes seconds to import

        from pulab.training.networks.building import build_network

        module = build_network(self.width, self.image_shape, self.training, seed=0).eval().requires_grad_(False)
        module.load_state_dict({name: torch.from_numpy(values) for name, values in weights.items()})
        return torch.cat([module(batch) for batch in torch.tensor(x).split(ROWS_A_BATCH)])[:, 0].numpy()


def archive_of(parts: list[Weights], **header: Any) -> Archive:
    return Archive({**header, "parts": len(parts)}, {f"part.{number}": part for number, part in enumerate(parts)})


def parts_of(archive: Archive) -> list[Weights]:
    return [archive.group(f"part.{number}") for number in range(archive.header.get("parts", 0))]


def _of_factors(of_class: np.ndarray, of_label: np.ndarray, assumed: Scenario) -> np.ndarray:
    return population_logit(of_class, -np.logaddexp(0, of_label), assumed)
