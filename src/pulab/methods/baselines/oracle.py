"""The supervised reference: the naive loss, for which a study labels every positive in the sample of the population.

It is no upper bound. In cc data it lacks the labeled positives, which a PU method has.
"""

from pulab.methods.baselines.naive import NAIVE
from pulab.training.learner import loss_spec

SPEC = loss_spec(NAIVE._replace(name="oracle"), title="Oracle", needs=("true_classes",), has_forms=False)
