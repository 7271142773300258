"""What a method is, and the parts of the risk that methods share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from torch import Tensor

    from pulab.training.settings import Training


class Batch(NamedTuple):
    """Row weights under which a sum over a minibatch estimates a mean over one class.

    With L the labeled rows and M the rows that the assumed scenario takes for the population,
    `positive` is π/n_L on L, and `negative` is 1/n_M on M less `positive`. An empty group weighs 0.
    """

    positive: Tensor
    negative: Tensor


class Method(NamedTuple):
    name: str
    title: str
    loss: Callable[[Tensor, Batch, Training], Tensor]
    # The loss's gradient by the scores, in closed form. Without it autograd supplies the same, more slowly.
    gradient: Callable[[Tensor, Batch, Training], Tensor] | None = None
    # The training settings that only some methods read. The others' runs do not depend on them.
    settings: tuple[str, ...] = ()
    # Which steps descend on a surrogate, given their R^D − R^corr.
    takes_surrogate: Callable[[Tensor, Training], Tensor] | None = None


def class_risks(scores: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """Estimate each class's part of the risk, under the sigmoid loss ℓ(z) = 1 / (1 + exp(z)).

    R^L = π mean_L ℓ(g)    and    R^D − R^corr = mean_M ℓ(−g) − π mean_L ℓ(−g)
    """
    return (-scores).sigmoid().dot(batch.positive), scores.sigmoid().dot(batch.negative)
