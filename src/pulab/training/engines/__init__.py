"""Three ways to take a step: autograd, which is the reference, a fast one for CPUs, and many runs at once for GPUs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from torch import Tensor

    from pulab.training.method import Mixture


class Engine(Protocol):
    """One module with its optimiser. It knows nothing of the loss."""

    def forward(self, features: Tensor, rows: Tensor, mixture: Mixture | None = None) -> Tensor:
        """Score `features[rows]`, and then the made-up rows, as one training batch. It has no autograd history."""

    def backward(self, score_gradient: Tensor) -> None:
        """Turn the loss's gradient by the last batch's scores into gradients by the parameters."""

    def step(self, factor: float = 1) -> None:
        """Take one step of the optimiser, at `factor` times the learning rate."""

    def predict(self, features: Tensor, rows: Tensor) -> Tensor:
        """Score `features[rows]` with BatchNorm's running statistics."""
