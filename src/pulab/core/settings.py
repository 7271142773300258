"""What a user can set about training, with the paper's values as defaults."""

from collections.abc import Collection
from itertools import pairwise
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, field_validator

from pulab._support import limits
from pulab._support.schema import Count, Number, OneOrMore, Section, TwoOrMore

NETWORKS = ("mlp", "linear", "lenet", "cnn")
PriorEstimator = Literal["likelihood", "bbe", "elkan_noto", "km2", "tice", "dedpul"]
PRIOR_ESTIMATORS = get_args(PriorEstimator)


class Training(Section):
    # A run's key leaves defaults out, so a default must never change.
    hidden: Annotated[tuple[Count, ...], OneOrMore] = Field(default=(300, 300, 300, 300), min_length=1)
    epochs: Count = 50
    batch_size: TwoOrMore = 512
    learning_rate: Number = Field(default=1e-5, gt=0)
    weight_decay: Number = Field(default=0.005, ge=0)
    beta: Number = Field(default=0.0, ge=0)
    gamma: Number = Field(default=1.0, ge=0)
    loss: Literal["sigmoid", "logistic"] = "sigmoid"
    early_stopping: bool = False
    patience: Count = 10
    labeled_per_batch: Count | None = None
    compress_tails: bool = False
    network: str = "mlp"  # one of NETWORKS, or a plug-in's
    batch_norm: bool = True
    dropout: Annotated[tuple[Annotated[Number, Field(ge=0, lt=1)], ...], OneOrMore] = Field(
        default=(0.0,), min_length=1
    )
    augmentation: Literal["none", "weak", "strong"] = "none"
    optimizer: Literal["adam", "sgd"] = "adam"
    momentum: Number = Field(default=0.9, ge=0, lt=1)

    @property
    def dropout_by_layer(self) -> tuple[float, ...]:
        """One rate serves all hidden layers. Several are those of the first layers."""
        return self.dropout * len(self.hidden) if len(self.dropout) == 1 else self.dropout

    @property
    def has_papers_network(self) -> bool:
        """In any width and depth, and on the rows as they are. The fast and the stacked engine train only that."""
        return self.network == "mlp" and self.batch_norm and not any(self.dropout) and self.augmentation == "none"

    def keeping(self, names: Collection[str]) -> Self:
        """These settings, with the default for all but `names`. A setting counts only where it has an effect."""
        unread = {*Training.model_fields} - {*names}
        if not self.early_stopping:
            unread.add("patience")
        if self.optimizer != "sgd":
            unread.add("momentum")
        if self.network != "mlp":
            unread.update(["hidden", "batch_norm", "dropout"])
        return self.model_copy(update={name: Training.model_fields[name].default for name in unread})

    @field_validator("hidden")
    @classmethod
    def _check_size(cls, hidden: tuple[int, ...]) -> tuple[int, ...]:
        weights = sum(a * b for a, b in pairwise([hidden[0], *hidden]))
        if weights > limits.WEIGHTS:
            raise ValueError(f"these widths make {weights} weights, above the limit of {limits.WEIGHTS}")
        return hidden
