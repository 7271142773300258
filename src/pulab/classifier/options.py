"""The parameters of a fit, checked, with "auto" resolved for the data."""

from collections.abc import Callable
from numbers import Real
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import ValidationError, ValidationInfo, field_validator

from pulab._support.schema import OneOrMore, explain
from pulab.classifier.given_prior import GivenPrior
from pulab.classifier.network_params import NetworkParams
from pulab.core.checks import as_prior
from pulab.core.data import PUData
from pulab.core.learner import Learner, Spec, split_id
from pulab.core.scenarios import Scenario, is_one_sample
from pulab.errors import InputError, Key, suggest
from pulab.estimation.inputs import Featurizer
from pulab.estimation.observations import Observations
from pulab.methods import NAIVE
from pulab.methods.registry import SPECS
from pulab.tables.frames import as_dense
from pulab.training.algorithms.algorithm import Algorithm
from pulab.training.learner import LossLearner, loss_spec
from pulab.training.method import Method

METHOD_NAMES = ["auto", "linear", "trees", *(name for name, spec in SPECS.items() if "true_classes" not in spec.needs)]
# Beside trees a network adds little after its first epochs, and its log loss is smoother than a PU accuracy.
BESIDE_TREES = {"patience": 3, "learning_rate": 3e-3}


class Options(NetworkParams):
    scenario: Scenario
    prior: Any = None
    label_frequency: Any = None
    random_labels: bool = False
    method: Any = "auto"
    method_params: dict[str, Any] | None = None
    estimator: Any = None
    features: Annotated[tuple[str | int, ...], OneOrMore] | None = None
    texts: Annotated[tuple[str, ...], OneOrMore] | None = None
    encoder: str | None = None
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    device: Literal["auto", "cpu", "cuda"] = "auto"

    @classmethod
    def checked(cls, **given: Any) -> Self:
        plain = {key: v.tolist() if isinstance(v, np.generic | np.ndarray) else v for key, v in given.items()}
        plain |= {key: str(value) for key, value in given.items() if isinstance(value, PurePath)}
        try:
            options = cls(**plain)
            options.training(rows=2)
        except ValidationError as error:
            path, message = explain(error)
            key = path.partition(".")[0]
            raise InputError(message, key=key, value=given.get(key)) from None
        if options.prior is not None and options.label_frequency is not None:
            raise InputError(Key("prior"), " and ", Key("label_frequency"), " follow from each other; give one of them")
        if options.label_frequency is not None and not is_one_sample(options.scenario):
            raise InputError(
                "case-control data has no label frequency: the sizes of its two samples were chosen, and say nothing "
                "of the prior. Give the share of positives among the unlabeled rows as ",
                Key("prior"),
                key="label_frequency",
            )
        return options

    @field_validator("prior")
    @classmethod
    def _check_prior(cls, prior: Any) -> Any:
        is_auto = isinstance(prior, str) and prior == "auto"
        return prior if is_auto else _value_or_range(getattr(prior, "prior", prior), as_prior)

    @field_validator("label_frequency")
    @classmethod
    def _check_label_frequency(cls, c: Any) -> Any:
        return _value_or_range(c, _as_frequency)

    @field_validator("method")
    @classmethod
    def _check_method(cls, method: Any) -> Spec | str:
        if isinstance(method, Method):
            return loss_spec(method)
        if isinstance(method, Spec) and "true_classes" in method.needs:
            raise ValueError(f"{method.name} needs the true classes, which PU data lacks")
        if isinstance(method, type) and issubclass(method, Algorithm):
            raise ValueError(f"pass algorithm_spec({method.__name__}, name='mine'), and not the class")
        if not (isinstance(method, Spec) or method in METHOD_NAMES):
            raise ValueError(f"unknown method {method!r}; {suggest(split_id(str(method)).name, METHOD_NAMES)}")
        return method

    @field_validator("method_params")
    @classmethod
    def _check_method_params(cls, given: dict[str, Any] | None, info: ValidationInfo) -> dict[str, Any] | None:
        if not (given and "method" in info.data):
            return None
        spec = _spec_of(info.data["method"])
        if not (spec and spec.params.model_fields):
            raise ValueError("this method has no parameters of its own; see the other arguments, such as 'hidden'")
        try:
            return spec.params(**given).model_dump(mode="json", exclude_unset=True)
        except ValidationError as error:
            raise ValueError(": ".join(explain(error))) from None

    @field_validator("estimator")
    @classmethod
    def _check_estimator(cls, estimator: Any, info: ValidationInfo) -> Any:
        if estimator is None:
            return None
        can_score = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
        if isinstance(estimator, type) or not (hasattr(estimator, "get_params") and can_score):
            raise ValueError("give a scikit-learn classifier with predict_proba or decision_function, such as SVC()")
        if info.data.get("method", "auto") != "auto":
            raise ValueError("it takes the place of 'method'; leave one of them out")
        return estimator

    @field_validator("features", "texts")
    @classmethod
    def _check_features(cls, features: Any, info: ValidationInfo) -> Any:
        if features is not None and info.data.get("estimator") is not None:
            raise ValueError("your estimator gets X as it is; choose the columns in a pipeline")
        return features

    @property
    def spec(self) -> Spec | None:
        """The `Spec` of the PU method, or None if it is only `linear` or `trees`."""
        return _spec_of(self.method)

    @property
    def models_bias(self) -> bool:
        return bool(self.spec and self.spec.models_bias)

    @property
    def given_prior(self) -> GivenPrior | None:
        for key in ("prior", "label_frequency"):
            if getattr(self, key) not in (None, "auto"):
                lowest, highest = np.resize(getattr(self, key), 2).tolist()
                return GivenPrior(key, lowest, highest, self.scenario)
        return None

    @property
    def assumes_scar(self) -> bool:
        """Whether the user states that the labeled rows are a random choice of the positives."""
        return self.random_labels or self.prior == "auto"

    def featurizer_for(self, given: Observations) -> Featurizer:
        if self.estimator is not None:
            return Featurizer()
        has_linear_model = self.method in ("auto", "linear")
        return Featurizer.fit(given.x if has_linear_model else as_dense(given.x), given.categorical)

    def as_saved(self) -> dict[str, Any]:
        parameters = self.model_dump(mode="json", exclude={"method", "estimator"}, exclude_none=True)
        return {**parameters, "method": self.method.name if isinstance(self.method, Spec) else self.method}

    def learner(self, rows: int) -> Learner:
        assert self.spec
        return self.spec.learner(self.spec.params(**self.method_params or {}), self.training(rows))

    def ranking_learner(self, rows: int) -> Learner:
        """A network of labeled against unlabeled rows. It needs no prior, so it trains while the trees grow."""
        settings = self.training(rows)
        if not self.early_stopping:
            return LossLearner(NAIVE, settings)
        chosen = {} if self.learning_rate == "auto" else {"learning_rate": self.learning_rate}
        return LossLearner(NAIVE, settings.model_copy(update=BESIDE_TREES | chosen), criterion=_log_likelihood)


def _value_or_range(given: Any, checked: Callable[[Any], float]) -> float | tuple[float, float] | None:
    if not isinstance(given, tuple | list):
        return None if given is None else checked(given)
    ends = list(map(checked, given))
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError(f"a range is (lowest, highest), got {given!r}")
    return ends[0], ends[1]


def _as_frequency(c: Any) -> float:
    if isinstance(c, bool) or not isinstance(c, Real) or not 0 < float(c) <= 1:
        raise ValueError(f"it is the labeled share of the positives, so above 0 and at most 1; got {c!r}")
    return float(c)


def _log_likelihood(scores: np.ndarray, held: PUData) -> float:
    return -float(np.logaddexp(0, np.where(held.labeled, -scores, scores)).mean())


def _spec_of(method: Spec | str) -> Spec | None:
    return method if isinstance(method, Spec) else SPECS.get("nnpu" if method == "auto" else method)
