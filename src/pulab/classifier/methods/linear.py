"""Logistic regression of labeled against unlabeled rows, cross-fitted and calibrated to the prior."""

from pulab.classifier.learner import ClassifierLearner
from pulab.core.learner import Spec

SPEC = Spec(
    name="linear",
    version=2,
    title="Linear",
    citation="pulab, after Elkan & Noto (2008)",
    learner=lambda params, settings: ClassifierLearner("linear"),
    needs=frozenset({"prior", "raw_columns"}),
    cost=0.5,
)
