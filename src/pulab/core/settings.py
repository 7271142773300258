"""What a user can set about training, with the paper's values as defaults."""

from collections.abc import Collection
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator

from pulab._support import limits
from pulab._support.schema import Count, Number, OneOrMore, Section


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
    compress_tails: bool = False

    def keeping(self, names: Collection[str]) -> Self:
        """These settings, with the default for all but `names`. Patience counts only with early stopping."""
        unread = {*Training.model_fields} - {*names}
        if not self.early_stopping:
            unread.add("patience")
        return self.model_copy(update={name: Training.model_fields[name].default for name in unread})

    @field_validator("hidden")
    @classmethod
    def _check_size(cls, hidden: tuple[int, ...]) -> tuple[int, ...]:
        weights = sum(a * b for a, b in pairwise([hidden[0], *hidden]))
        if weights > limits.WEIGHTS:
            raise ValueError(f"these widths make {weights} weights, above the limit of {limits.WEIGHTS}")
        return hidden
