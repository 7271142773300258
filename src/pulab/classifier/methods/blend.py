"""PUClassifier's default: a calibrated blend of a network, logistic regression and, on tables, boosted trees."""

from pulab.classifier.learner import ClassifierLearner
from pulab.classifier.options import NetworkParams
from pulab.core.learner import Range, Spec

SPEC = Spec(
    name="classifier",
    version=3,
    title="PUClassifier",
    citation="pulab",
    learner=lambda params, settings: ClassifierLearner("auto", params.model_dump()),
    params=NetworkParams,
    search={"learning_rate": Range(1e-4, 1e-2), "weight_decay": Range(1e-4, 1e-1)},
    needs=frozenset({"prior", "raw_columns", "runtime"}),
    cost=3,
)
