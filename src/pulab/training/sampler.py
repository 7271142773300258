"""The rows that one run trains on, and their order, epoch by epoch."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pulab.core.scenarios import Scenario, share_from_prior
from pulab.core.settings import Training
from pulab.training.method import Method


class Order(NamedTuple):
    """One run's shuffled pass over its sample."""

    rows: Tensor
    is_labeled: Tensor
    assumed: Scenario
    prior: float
    repeats: float = 1  # each labeled row occurs this often, and weighs that much less beside an unlabeled one


class Sampler:
    """Draws the order of a run's rows for each epoch.

    `rows` and `labeled` are on the CPU. A run draws the same orders and mixtures alone and in a stack.
    """

    def __init__(
        self,
        rows: Tensor,
        labeled: Tensor,
        *,
        method: Method,
        assumed: Scenario,
        prior: float,
        settings: Training,
        seed: int,
    ) -> None:
        self.rows = rows
        self.labeled = labeled
        self.method = method
        self.assumed = assumed
        self.prior = prior
        self.settings = settings
        self.labeled_share = float(labeled.float().mean())
        self.repeats = settings.repeats(self.labeled_share)
        self.known = labeled.nonzero()[:, 0]
        self.unknown = (~labeled).nonzero()[:, 0]
        self.everyone = torch.cat([torch.arange(len(rows)), self.known.repeat(self.repeats - 1)])
        self.shuffler = torch.Generator().manual_seed(seed)
        self.mixer = np.random.default_rng(seed)

    def next_order(self, score: Callable[[Tensor], Tensor]) -> Order:
        """Return the next epoch's rows in their order.

        `score` gives the present scores of rows, for sample selection. The order lies where those do.
        """
        members = self._selected(score) if self.method.choose else self.everyone
        device = members.device
        order = _shuffled(members, self.settings, self.shuffler)
        rows, labeled = (values.to(device).take(order) for values in (self.rows, self.labeled))
        return Order(rows, labeled, self.assumed, self.prior, self.repeats)

    def _selected(self, score: Callable[[Tensor], Tensor]) -> Tensor:
        assert self.method.choose
        positive_share = float(share_from_prior(self.prior, self.labeled_share, self.assumed))
        scores = score(self.rows[self.unknown])
        chosen = self.unknown.to(scores.device)[self.method.choose(scores, positive_share)]
        return torch.cat([self.known.repeat(self.repeats).to(scores.device), chosen])


def pooled_order(labeled: Tensor, settings: Training, shuffler: torch.Generator) -> tuple[Tensor, float]:
    """The places of all rows, shuffled as a `Sampler` does, and how often each labeled one is repeated."""
    repeats = settings.repeats(float(labeled.float().mean()))
    members = torch.cat([torch.arange(len(labeled)), labeled.nonzero()[:, 0].repeat(repeats - 1)])
    return _shuffled(members, settings, shuffler), repeats


def paired_order(labeled: Tensor, settings: Training, shuffler: torch.Generator) -> tuple[Tensor, float]:
    """A labeled and an unlabeled row in turn. The smaller group is cycled, and shuffled anew each time."""
    groups = [mask.nonzero()[:, 0] for mask in (labeled, ~labeled)]
    fewest, most = sorted(map(len, groups))
    if not fewest:
        return pooled_order(labeled, settings, shuffler)

    def cycled(group: Tensor) -> Tensor:
        rounds = torch.rand(math.ceil(most / len(group)), len(group), generator=shuffler).argsort(dim=1)
        return group[rounds.flatten()[:most]]

    order = torch.stack(list(map(cycled, groups)), dim=1).flatten()
    return _without_a_lone_row(order, settings), len(groups[1]) / len(groups[0])


def _shuffled(members: Tensor, settings: Training, shuffler: torch.Generator) -> Tensor:
    order = torch.randperm(len(members), generator=shuffler).to(members.device)
    return _without_a_lone_row(members.take(order), settings)


def _without_a_lone_row(order: Tensor, settings: Training) -> Tensor:
    """Drop a last batch of one row. BatchNorm cannot train on a last batch of one row."""
    return order[:-1] if len(order) % settings.batch_size == 1 else order
