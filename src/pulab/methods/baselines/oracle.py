"""The upper bound: the naive loss, for which a study labels every positive in the sample of the population."""

from pulab.methods.baselines.naive import NAIVE

ORACLE = NAIVE._replace(name="oracle")
