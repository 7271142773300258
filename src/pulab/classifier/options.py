"""The parameters of a fit, checked, with "auto" resolved for the data."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, field_validator

from pulab._support.schema import Count, Number, OneOrMore, explain
from pulab.core.checks import as_prior
from pulab.core.folds import FOLDS
from pulab.core.learner import Learner, Params, split_id
from pulab.core.scenarios import Scenario
from pulab.core.settings import Training
from pulab.errors import InputError, suggest
from pulab.methods.registry import SPECS
from pulab.training.learner import LossLearner
from pulab.training.method import Method

METHOD_NAMES = ["auto", *(name for name, spec in SPECS.items() if "true_classes" not in spec.needs), "linear", "trees"]
LABELED_PER_BATCH = 32
PATIENCE = 8
LEARNING_RATE = 1e-3
# Without early stopping, learning rate × steps × width is about that of the paper's protocol.
DISTANCE = 30


class NetworkParams(Params):
    hidden: Annotated[tuple[Count, ...], OneOrMore] = Field(default=(100, 100), min_length=1)
    epochs: Count = 40
    batch_size: Annotated[Count, Field(ge=2)] | Literal["auto"] = "auto"
    learning_rate: Annotated[Number, Field(gt=0)] | Literal["auto"] = "auto"
    weight_decay: Number = Field(default=0.005, ge=0)
    early_stopping: bool = True
    cv: Count | Literal["auto"] = "auto"

    @property
    def folds(self) -> int:
        if self.cv != "auto":
            return self.cv
        return FOLDS if self.early_stopping else 1

    def training(self, rows: int) -> Training:
        batch_size = _batch_size_for(rows) if self.batch_size == "auto" else self.batch_size
        return Training(
            hidden=self.hidden,
            epochs=self.epochs,
            batch_size=batch_size,
            learning_rate=self._learning_rate(steps=self.epochs * math.ceil(rows / batch_size)),
            weight_decay=self.weight_decay,
            early_stopping=self.early_stopping,
            patience=PATIENCE,
            labeled_per_batch=LABELED_PER_BATCH,
        )

    def _learning_rate(self, steps: int) -> float:
        if self.learning_rate != "auto":
            return self.learning_rate
        if self.early_stopping:
            return LEARNING_RATE
        return min(10 * LEARNING_RATE, DISTANCE / steps / max(self.hidden))


class Options(NetworkParams):
    scenario: Scenario
    prior: Any = "auto"
    method: Any = "auto"
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    device: Literal["auto", "cpu", "cuda"] = "auto"

    @classmethod
    def checked(cls, **given: Any) -> Self:
        plain = {key: v.tolist() if isinstance(v, np.generic | np.ndarray) else v for key, v in given.items()}
        try:
            options = cls(**plain)
            options.training(rows=2)
        except ValidationError as error:
            path, message = explain(error)
            key = path.partition(".")[0]
            raise InputError(message, key=key, value=given.get(key)) from None
        return options

    @field_validator("prior")
    @classmethod
    def _check_prior(cls, prior: Any) -> float | str:
        return prior if isinstance(prior, str) and prior == "auto" else as_prior(getattr(prior, "prior", prior))

    @field_validator("method")
    @classmethod
    def _check_method(cls, method: Any) -> Method | str:
        if not (isinstance(method, Method) or method in METHOD_NAMES):
            raise ValueError(f"unknown method {method!r}; {suggest(split_id(str(method)).name, METHOD_NAMES)}")
        if isinstance(method, str) and method in SPECS and SPECS[method].models_bias:
            raise ValueError(
                f"{method} is for labels that depend on the features. The classifier calibrates its scores as if "
                "they did not, which would undo its correction; run it in a study, or choose another method"
            )
        return method

    @property
    def method_name(self) -> str:
        return self.method.name if isinstance(self.method, Method) else self.method

    def learner(self, rows: int) -> Learner | None:
        """Of the PU method, if it is not only `linear` or `trees`."""
        if isinstance(self.method, Method):
            return LossLearner(self.method, self.training(rows))
        spec = SPECS.get("nnpu" if self.method == "auto" else self.method)
        return spec.learner(spec.params(), self.training(rows)) if spec else None


def _batch_size_for(rows: int) -> int:
    for_small_data = int(np.clip(rows // 16, 32, 512))  # about 16 steps an epoch
    for_large_data = min(rows // 200, 2048)  # about 200 steps an epoch
    return max(for_small_data, for_large_data)
