"""Boosted trees of labeled against unlabeled rows, cross-fitted and calibrated to the prior."""

from pulab.classifier.learner import ClassifierLearner
from pulab.core.learner import Spec

SPEC = Spec(
    name="trees",
    version=3,
    title="Trees",
    citation="pulab, after Elkan & Noto (2008)",
    learner=lambda params, settings: ClassifierLearner("trees"),
    needs=frozenset({"prior", "raw_columns"}),
    cost=1,
)
