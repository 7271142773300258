"""P3Mix-C (Li, Li, Feng & Ouyang, 2022): the loss of _p3mix.py, where an unlabeled row with s ≥ γ has the target 1."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pulab.methods.mixup._p3mix import CITATION, SEARCH, Mixing, P3Mix
from pulab.training.algorithms.learner import algorithm_spec

if TYPE_CHECKING:
    from torch import Tensor


class P3MixC(P3Mix):
    def corrected(self, targets: Tensor, s: Tensor) -> Tensor:
        return targets.masked_fill(s >= self.params.confidence, 1)


SPEC = algorithm_spec(
    P3MixC,
    name="p3mix_c",
    version=2,
    title="P3Mix-C",
    citation=CITATION,
    native=("cc",),
    params=Mixing,
    search=SEARCH,
    needs=(),
    settings=(),
    cost=4,
)
