"""What a user can set about training, with the paper's values as defaults."""

from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, field_validator

from pulab._support import limits
from pulab._support.schema import Count, Number, OneOrMore, Section

Precision = Literal["fp32", "bf16"]
Device = Literal["cpu", "cuda"]


class Training(Section):
    # A run's key leaves defaults out, so a default must never change.
    hidden: Annotated[tuple[Count, ...], OneOrMore] = Field(default=(300, 300, 300, 300), min_length=1)
    epochs: Count = 50
    batch_size: Count = Field(default=512, ge=2)
    learning_rate: Number = Field(default=1e-5, gt=0)
    weight_decay: Number = Field(default=0.005, ge=0)
    beta: Number = Field(default=0.0, ge=0)
    gamma: Number = Field(default=1.0, ge=0)
    loss: Literal["sigmoid", "logistic"] = "sigmoid"
    early_stopping: bool = False
    patience: Count = 10
    labeled_per_batch: Count | None = None

    @field_validator("hidden")
    @classmethod
    def _check_size(cls, hidden: tuple[int, ...]) -> tuple[int, ...]:
        weights = sum(a * b for a, b in pairwise([hidden[0], *hidden]))
        if weights > limits.WEIGHTS:
            raise ValueError(f"these widths make {weights} weights, above the limit of {limits.WEIGHTS}")
        return hidden


class Runtime(NamedTuple):
    """Where and in which precision to compute, with `auto` resolved."""

    device: Device = "cpu"
    precision: Precision = "fp32"
