"""The training loop, for every method, network and device."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from pulab.methods.base import Batch, Method
from pulab.scenarios import Scenario
from pulab.training.epoch import Epoch
from pulab.training.fast import FastNetwork
from pulab.training.network import AutogradNetwork, Network
from pulab.training.settings import Precision, Training

PREDICTION_BATCH = 512


def prepare(module: nn.Sequential, settings: Training, precision: Precision) -> Network:
    """Give `module` the fastest path that can train it."""
    path = FastNetwork if FastNetwork.supports(module) else AutogradNetwork
    return path(module, settings, precision)


def train(
    network: Network,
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

    Nothing is read back from the device, so a GPU never waits within an epoch.
    """
    shuffler = torch.Generator().manual_seed(seed)
    for _ in range(settings.epochs):
        order = torch.randperm(len(rows), generator=shuffler).to(rows.device)
        epoch = Epoch(rows[order], labeled[order], prior, settings.batch_size)
        seen = []
        for batch_rows, batch in epoch.batches(assumed):
            scores = network.forward(features, batch_rows)
            network.backward(score_gradient(method, scores, batch, settings))
            network.step()
            seen.append(scores)

        terms = epoch.risk_terms(torch.cat(seen))
        negative = terms[f"risk_population_{assumed}"] - terms["risk_correction"]
        surrogate = method.takes_surrogate
        terms["surrogate_share"] = surrogate(negative, settings) if surrogate else torch.zeros_like(negative)
        yield {name: values.float().mean() for name, values in terms.items()}


def score_gradient(method: Method, scores: Tensor, batch: Batch, settings: Training) -> Tensor:
    if method.gradient:
        return method.gradient(scores, batch, settings)
    scores = scores.detach().requires_grad_()
    return torch.autograd.grad(method.loss(scores, batch, settings), scores)[0]


def predict(network: Network, features: Tensor, rows: Tensor) -> Tensor:
    return torch.cat([network.predict(features, batch) for batch in rows.split(PREDICTION_BATCH)])
