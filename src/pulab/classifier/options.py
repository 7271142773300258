"""The parameters of a fit, checked, with "auto" resolved for the data."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, field_validator

from pulab._support.schema import Count, Number, OneOrMore, Section, explain
from pulab.core.checks import as_prior
from pulab.core.scenarios import Scenario
from pulab.core.settings import Training
from pulab.errors import InputError, suggest
from pulab.estimation.crossfit import FOLDS
from pulab.methods import BY_NAME, NNPU, ORACLE, Method

METHOD_NAMES = ["auto", *(name for name in BY_NAME if name != ORACLE.name), "linear", "trees"]
LABELED_PER_BATCH = 32
PATIENCE = 8
LEARNING_RATE = 1e-3
# Without early stopping, learning rate × steps × width is about that of the paper's protocol.
DISTANCE = 30


class Options(Section):
    scenario: Scenario
    prior: Any = "auto"
    method: Any = "auto"
    hidden: Annotated[tuple[Count, ...], OneOrMore] = Field(default=(100, 100), min_length=1)
    epochs: Count = 40
    batch_size: Annotated[Count, Field(ge=2)] | Literal["auto"] = "auto"
    learning_rate: Annotated[Number, Field(gt=0)] | Literal["auto"] = "auto"
    weight_decay: Number = Field(default=0.005, ge=0)
    early_stopping: bool = True
    cv: Count | Literal["auto"] = "auto"
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    device: Literal["auto", "cpu", "cuda"] = "auto"

    @classmethod
    def checked(cls, **given: Any) -> Self:
        try:
            options = cls(
                **{key: v.tolist() if isinstance(v, np.generic | np.ndarray) else v for key, v in given.items()}
            )
            options.training(rows=2)
        except ValidationError as error:
            key, message = explain(error)
            raise InputError(f"{key.partition('.')[0]}: {message}") from None
        return options

    @field_validator("prior")
    @classmethod
    def _check_prior(cls, prior: Any) -> float | str:
        return prior if isinstance(prior, str) and prior == "auto" else as_prior(getattr(prior, "prior", prior))

    @field_validator("method")
    @classmethod
    def _check_method(cls, method: Any) -> Method | str:
        if not (isinstance(method, Method) or method in METHOD_NAMES):
            raise ValueError(f"unknown method {method!r}; {suggest(method, METHOD_NAMES)}")
        return method

    @property
    def network_method(self) -> Method | None:
        return self.method if isinstance(self.method, Method) else {"auto": NNPU, **BY_NAME}.get(self.method)

    @property
    def folds(self) -> int:
        return (FOLDS if self.early_stopping else 1) if self.cv == "auto" else self.cv

    def training(self, rows: int) -> Training:
        batch_size = self.batch_size
        if batch_size == "auto":  # 16 steps an epoch for small data; large batches for the largest
            batch_size = max(min(max(32, rows // 16), 512), min(rows // 200, 2048))
        rate = self.learning_rate
        if rate == "auto":
            steps = self.epochs * math.ceil(rows / batch_size)
            rate = (
                LEARNING_RATE if self.early_stopping else min(10 * LEARNING_RATE, DISTANCE / steps / max(self.hidden))
            )
        shared = self.model_dump(include={"hidden", "epochs", "weight_decay", "early_stopping"})
        fixed: dict[str, Any] = {"patience": PATIENCE, "labeled_per_batch": LABELED_PER_BATCH}
        return Training(**shared, **fixed, batch_size=batch_size, learning_rate=rate)
