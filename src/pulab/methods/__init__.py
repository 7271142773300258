"""The methods: one file each, written once for both scenarios. CONTRIBUTING.md says how to add one.

They use only the tensors' own operations, so that checking a config imports no torch.
A loss of your own is made of `Method`, `Batch`, `Mixture` and `class_risks`. Any other method is a `Learner` with a
`Spec`. The built-in losses can be imported by name, in capitals, such as `NNPU`.
"""

from pulab.core.data import PUData
from pulab.core.learner import Context, Learner, Params, Spec, Trained
from pulab.methods.registry import LOSSES
from pulab.training.method import Batch, Method, Mixture, class_risks

__all__ = ["Batch", "Context", "Learner", "Method", "Mixture", "PUData", "Params", "Spec", "Trained", "class_risks"]


def __getattr__(name: str) -> Method:
    if not name.isupper() or name.lower() not in LOSSES:
        raise AttributeError(f"module 'pulab.methods' has no attribute {name!r}")
    return LOSSES[name.lower()]
