"""The registry of methods. Each is written once and exists in both scenarios.

Methods use only the tensors' own operations, so that checking a config imports no torch.
"""

from pulab.methods.base import Method
from pulab.methods.nnpu import NNPU
from pulab.methods.upu import UPU
from pulab.scenarios import SCENARIOS, Scenario

# By id: the method and the scenario that it assumes.
METHODS: dict[str, tuple[Method, Scenario]] = {
    f"{method.name}_{scenario}": (method, scenario) for method in (NNPU, UPU) for scenario in SCENARIOS
}
