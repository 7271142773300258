"""What a user can set about training, with the paper's values as defaults."""

import math
from collections.abc import Collection
from itertools import pairwise
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, field_validator

from pulab._support import limits
from pulab._support.schema import Count, Documented, Number, OneOrMore, TwoOrMore

FLAT_NETWORKS = ("mlp", "linear")
# The networks for raw pixels, each with the fewest pixels a side that it takes.
SMALLEST_SIDE = {"lenet": 16, "cnn": 8, "resnet32": 8, "cifar_cnn": 8, "mri_cnn": 16}
NETWORKS = (*FLAT_NETWORKS, *SMALLEST_SIDE)
AUGMENTATIONS = ("none", "weak", "strong")
PriorEstimator = Literal["likelihood", "bbe", "elkan_noto", "km2", "tice", "dedpul", "pulsnar"]
PRIOR_ESTIMATORS = get_args(PriorEstimator)


class Training(Documented):
    """The training keys of a study's config. A loss gets them as `settings`, and an algorithm as `parts.settings`.

    Examples
    --------
    >>> from pulab.methods import Training
    >>> Training(epochs=5).batch_size
    512
    """

    # A run's key leaves defaults out, so a default must never change.
    hidden: Annotated[tuple[Count, ...], OneOrMore] = Field(default=(300, 300, 300, 300), min_length=1)
    """The widths of the MLP's hidden layers."""
    epochs: Count = 50
    """The number of passes over the sample. The last one is scored, unless training stops early."""
    steps: Count | None = None
    """In place of `epochs`: as many epochs as take this many steps, so that a small sample trains as long as a large
    one."""
    batch_size: TwoOrMore = 512
    """The number of rows in a step."""
    learning_rate: Number = Field(default=1e-5, gt=0)
    """The optimiser's step size. A few thousand rows need a higher one, or smaller batches and more epochs."""
    weight_decay: Number = Field(default=0.005, ge=0)
    """`adam` and `sgd` add it to the gradient. `adamw` shrinks the weights by it, times the learning rate."""
    beta: Number = Field(default=0.0, ge=0)
    """nnPU takes the surrogate step once its estimate of the negatives' risk is below −`beta`."""
    gamma: Number = Field(default=1.0, ge=0)
    """Scales nnPU's surrogate loss."""
    loss: Literal["sigmoid", "logistic"] = "sigmoid"
    """`sigmoid` or `logistic`. It applies to uPU, nnPU, abs-PU and imbalanced nnPU; the other methods have their own
    loss."""
    early_stopping: bool = False
    """Hold out a fifth of the sample, and keep the epoch with the lowest PU validation risk."""
    patience: Count = 10
    """With early stopping, end this many epochs after the best one."""
    labeled_per_batch: Count | None = None
    """Repeat the labeled rows until a batch holds about this many (at most half), and weigh them down to match. For
    samples with very few labels."""
    compress_tails: bool = False
    """Compress a table's outliers with asinh((x − median) / IQR) before it is standardised, as `PUClassifier` does.
    The `safe` protocol has `true`."""
    network: str = "mlp"
    """`mlp`, `linear`, a plug-in's, or for raw pixels `lenet`, `cnn`, `resnet32`, `cifar_cnn` or `mri_cnn`, as
    docs/methods.md describes them."""
    batch_norm: bool = True
    """Whether the MLP has BatchNorm."""
    dropout: Annotated[tuple[Annotated[Number, Field(ge=0, lt=1)], ...], OneOrMore] = Field(
        default=(0.0,), min_length=1
    )
    """A rate for all hidden layers of the MLP, or a list for the first ones."""
    augmentation: str = "none"
    """`none`, `weak`, `strong` or a plug-in's. Every neural method's training batches get it."""
    optimizer: Literal["adam", "adamw", "sgd"] = "adam"
    """`adam`, `adamw` or `sgd`."""
    momentum: Number = Field(default=0.9, ge=0, lt=1)
    """The momentum of SGD."""
    schedule: Literal["own", "constant", "cosine", "step"] = "own"
    """The learning rate's course. `own` is each method's published one, which for most is constant. `constant`,
    `cosine` (down to 0) and `step` take its place."""
    learning_rate_warm_up: Number = Field(default=0.0, ge=0, lt=1)
    """The share of the training over which the learning rate rises evenly from 0, under any schedule."""
    milestones: Annotated[tuple[Annotated[Number, Field(gt=0, lt=1)], ...], OneOrMore] = Field(
        default=(0.5, 0.75), min_length=1
    )
    """The shares of the training after which the `step` schedule lowers the learning rate."""
    milestone_factor: Number = Field(default=0.1, gt=0, le=1)
    """What it multiplies the learning rate by each time."""

    @property
    def dropout_by_layer(self) -> tuple[float, ...]:
        """The dropout rates by layer. One given rate serves all hidden layers, and several serve the first ones."""
        return self.dropout * len(self.hidden) if len(self.dropout) == 1 else self.dropout

    @property
    def has_papers_network(self) -> bool:
        """Whether this is the paper's MLP, of any size and without augmentation. Only that can be stacked."""
        return self.network == "mlp" and self.batch_norm and not any(self.dropout) and self.augmentation == "none"

    @property
    def centres_pixels(self) -> bool:
        """Whether this is a built-in network without BatchNorm, which moves raw pixels to the range from −1 to 1."""
        return self.network in ("lenet", "linear") or (self.network == "mlp" and not self.batch_norm)

    def epochs_on(self, rows: int) -> int:
        """The number of epochs on this many rows."""
        return math.ceil(self.steps / math.ceil(rows / self.batch_size)) if self.steps else self.epochs

    def repeats(self, labeled_share: float) -> int:
        """How often to repeat the labeled rows, for a batch to hold `labeled_per_batch` of them, or be half labeled."""
        if not (self.labeled_per_batch and labeled_share):
            return 1
        wanted = min(0.5, self.labeled_per_batch / self.batch_size)
        return max(1, math.ceil(wanted / (1 - wanted) * (1 - labeled_share) / labeled_share))

    def keeping(self, names: Collection[str]) -> Self:
        """Reset all settings but `names` to their defaults, and also those that have no effect."""
        unread = {*Training.model_fields} - {*names}
        if self.steps:
            unread.add("epochs")
        if not self.early_stopping:
            unread.add("patience")
        if self.optimizer != "sgd":
            unread.add("momentum")
        if self.schedule != "step":
            unread.update(["milestones", "milestone_factor"])
        if self.network != "mlp":
            unread.update(["hidden", "batch_norm", "dropout"])
        return self.model_copy(update={name: Training.model_fields[name].default for name in unread})

    @field_validator("hidden")
    @classmethod
    def _check_size(cls, hidden: tuple[int, ...]) -> tuple[int, ...]:
        weights = sum(a * b for a, b in pairwise([1, *hidden, 1]))
        if weights > limits.WEIGHTS:
            raise ValueError(f"these widths make {weights} weights, above the limit of {limits.WEIGHTS}")
        return hidden
