"""A loss's gradient by the scores, which is all that an engine needs of a method."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pulab.core.settings import Training
from pulab.errors import InputError
from pulab.training.method import Batch, Differentiated, Method, Mixture

OfScores = Callable[[Tensor, Batch, Training], Tensor]


def score_gradient(method: Method, scores: Tensor, batch: Batch, settings: Training, checks: bool = True) -> Tensor:
    """Return the gradient of a loss by the scores. `scores` holds the batch's rows, and then those of its mixture."""
    if _has_numpy_gradient(method, batch, settings) and scores.is_cpu:
        assert isinstance(method.loss, Differentiated)
        with np.errstate(all="ignore"):  # a run that diverges is found by its scores
            return torch.from_numpy(method.loss.gradient(scores.numpy(), batch, settings))
    scores = scores.detach().requires_grad_()
    loss = _on_all_scores(method.loss, scores, batch, settings)
    if not (isinstance(loss, Tensor) and loss.numel() == 1 and loss.requires_grad):
        raise InputError(f"the loss of {method.name} must return one number, as a tensor computed from the scores")
    if checks and any(leaf is not scores for leaf in _leaves(loss)):
        raise InputError(
            f"the loss of {method.name} uses weights of its own, such as an nn.Parameter, which a Method never trains: "
            "it is a loss on the scores alone. A method with state is an Algorithm; see docs/own-methods.md"
        )
    return torch.autograd.grad(loss, scores)[0].contiguous()


def score_gradients(method: Method, scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    """The same for several runs at once. The scores, weights, prior and mixture have an axis for the run."""
    mixture_axes: Any = batch.mixture and Mixture._make([0, 0, None])
    axes = Batch._make(0 for _ in Batch._fields)._replace(progress=None, mixture=mixture_axes)  # type: ignore[arg-type]
    # Not the gradient of the runs' sum, in which each `dot` becomes an outer product that torch compiles with Triton.
    of_one_run = torch.func.grad(partial(_on_all_scores, method.loss, settings=settings))
    return torch.vmap(of_one_run, in_dims=(0, axes))(scores.detach(), batch)


def _has_numpy_gradient(method: Method, batch: Batch, settings: Training) -> bool:
    if not isinstance(method.loss, Differentiated):
        return False
    return settings.loss == "sigmoid" and (method.loss.covers_mixture or not batch.mixture)


def _on_all_scores(function: OfScores, scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    if batch.mixture:
        scores, mixed = scores.chunk(2)
        batch = batch._replace(mixture=batch.mixture._replace(scores=mixed))
    return function(scores, batch, settings)


def _leaves(loss: Tensor) -> Iterator[Tensor]:
    """The tensors that autograd would give a gradient."""
    waiting: list[Any] = [loss.grad_fn]
    visited = set()
    while waiting:
        node = waiting.pop()
        if node is None or node in visited:
            continue
        visited.add(node)
        if hasattr(node, "variable"):
            yield node.variable
        waiting += [parent for parent, _ in node.next_functions]
