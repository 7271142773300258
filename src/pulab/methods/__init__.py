"""The registry of methods. Each is written once and exists in both scenarios.

Methods use only the tensors' own operations, so that checking a config imports no torch.
`Method`, `Batch`, `Mixture` and `class_risks` are public: a method of your own is made of them.
"""

from collections.abc import Iterable

from pulab.core.scenarios import SCENARIOS, Scenario
from pulab.methods.baselines.elkan_noto import ELKAN_NOTO
from pulab.methods.baselines.naive import NAIVE
from pulab.methods.baselines.oracle import ORACLE
from pulab.methods.distribution_matching.distpu import DISTPU
from pulab.methods.distribution_matching.vpu import VPU
from pulab.methods.risk_estimators.abspu import ABSPU
from pulab.methods.risk_estimators.imbalanced_nnpu import IMBALANCED_NNPU
from pulab.methods.risk_estimators.nnpu import NNPU
from pulab.methods.risk_estimators.upu import UPU
from pulab.methods.sample_selection.cvir import CVIR
from pulab.training.method import Batch, Method, Mixture, class_risks

__all__ = ["Batch", "Method", "Mixture", "class_risks"]

FAMILIES = (NNPU, UPU, ABSPU, IMBALANCED_NNPU, ELKAN_NOTO, VPU, DISTPU, CVIR)
BOUNDS = (NAIVE, ORACLE)
BY_NAME = {method.name: method for method in (*FAMILIES, *BOUNDS)}


def both_forms(methods: Iterable[Method]) -> dict[str, tuple[Method, Scenario | None]]:
    return {f"{method.name}_{scenario}": (method, scenario) for method in methods for scenario in SCENARIOS}


# By id: the method and the scenario that it assumes.
METHODS = {**both_forms(FAMILIES), **{bound.name: (bound, None) for bound in BOUNDS}}
