"""The training loop, for every method, network and device."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pulab._support.runtime import Precision
from pulab.core.scenarios import Scenario, share_from_prior
from pulab.core.settings import Training
from pulab.errors import InputError
from pulab.training.engines import Engine
from pulab.training.engines.autograd import AutogradEngine
from pulab.training.engines.fast import FastEngine
from pulab.training.epoch import Epoch
from pulab.training.method import Batch, Method, Mixture

PREDICTION_BATCH = 512


def engine_for(module: nn.Sequential, settings: Training, precision: Precision) -> Engine:
    """Give `module` the fastest path that can train it."""
    kind = FastEngine if FastEngine.supports(module) else AutogradEngine
    return kind(module, settings, precision)


def train(
    engine: Engine,
    features: Tensor,
    rows: Tensor,
    labeled: Tensor,
    *,
    method: Method,
    assumed: Scenario,
    prior: float,
    settings: Training,
    seed: int,
) -> Iterator[dict[str, Tensor]]:
    """Train on `features[rows]`, and after each epoch yield the means of its risk terms.

    `rows` and `labeled` are on the CPU. Nothing is read back from the device, so a GPU never waits within an epoch.
    """
    labeled_share = float(labeled.float().mean())
    repeats = _repeats(labeled_share, settings)
    known, unknown = (group.nonzero()[:, 0].to(features.device) for group in (labeled, ~labeled))
    rows = rows.to(features.device)
    labeled = labeled.to(features.device)
    members = torch.cat([torch.arange(len(rows), device=rows.device), known.repeat(repeats - 1)])
    shuffler = torch.Generator().manual_seed(seed)
    mixer = np.random.default_rng(seed)
    for number in range(settings.epochs):
        if method.choose:
            positive_share = float(share_from_prior(prior, labeled_share, assumed))
            chosen = method.choose(predict(engine, features, rows[unknown]), positive_share)
            members = torch.cat([known.repeat(repeats), unknown[chosen]])
        order = members[torch.randperm(len(members), generator=shuffler).to(rows.device)]
        epoch = Epoch(rows[order], labeled[order], prior, settings.batch_size, repeats)
        progress = number / settings.epochs
        seen = []
        rate_factor = method.pace(progress) if method.pace else 1.0
        for batch_rows, batch in epoch.batches(assumed, progress):
            mixture = method.mix(batch, mixer) if method.mix else None
            if mixture:
                batch = batch._replace(mixture=mixture)
                scores = _score_with_mixup(engine, features[batch_rows], mixture)
                seen.append(scores[: len(batch_rows)])
            else:
                scores = engine.forward(features, batch_rows)
                seen.append(scores)
            is_first = len(seen) == 1  # a loss may change with the epoch, and a check of every step would cost
            engine.backward(score_gradient(method, scores, batch, settings, checks=is_first))
            engine.step(rate_factor)

        terms = epoch.risk_terms(torch.cat(seen), settings)
        negative = terms[f"risk_population_{assumed}"] - terms["risk_correction"]
        surrogate = method.takes_surrogate
        terms["surrogate_share"] = surrogate(negative, prior, settings) if surrogate else torch.zeros_like(negative)
        yield {name: values.float().mean() for name, values in terms.items()}


def score_gradient(method: Method, scores: Tensor, batch: Batch, settings: Training, checks: bool = True) -> Tensor:
    """`scores` holds the batch's rows, and then those of its mixture."""
    if method.gradient and settings.loss == "sigmoid" and not batch.mixture:
        return method.gradient(scores, batch, settings)
    own = scores = scores.detach().requires_grad_()
    if batch.mixture:
        own, mixed = scores.chunk(2)
        batch = batch._replace(mixture=batch.mixture._replace(scores=mixed))
    loss = method.loss(own, batch, settings)
    if not (isinstance(loss, Tensor) and loss.numel() == 1 and loss.requires_grad):
        raise InputError(f"the loss of {method.name} must return one number, as a tensor computed from the scores")
    if checks and any(leaf is not scores for leaf in _leaves(loss)):
        raise InputError(
            f"the loss of {method.name} uses weights of its own, such as an nn.Parameter, which a Method never trains: "
            "it is a loss on the scores alone. An algorithm with state is a Learner; see docs/methods.md"
        )
    return torch.autograd.grad(loss, scores)[0].contiguous()


def predict(engine: Engine, features: Tensor, rows: Tensor) -> Tensor:
    return torch.cat([engine.predict(features, batch) for batch in rows.split(PREDICTION_BATCH)])


def _score_with_mixup(engine: Engine, x: Tensor, mixture: Mixture) -> Tensor:
    """The made-up rows go through BatchNorm together with the real ones."""
    both = torch.cat([x, x[mixture.partner].lerp(x, mixture.share)])
    return engine.forward(both, torch.arange(len(both), device=both.device))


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


def _repeats(labeled_share: float, settings: Training) -> int:
    """How often to repeat the labeled rows, for a batch to hold `labeled_per_batch` of them, or be half labeled."""
    if not (settings.labeled_per_batch and labeled_share):
        return 1
    wanted = min(0.5, settings.labeled_per_batch / settings.batch_size)
    return max(1, math.ceil(wanted / (1 - wanted) * (1 - labeled_share) / labeled_share))
