"""Learning from positive and unlabeled data, in the single-sample and case-control scenarios.

The names exported here are the public library. The subpackages serve the workflow and may change.
"""

from pulab.scenarios import sample_pu

__all__ = ["sample_pu"]
