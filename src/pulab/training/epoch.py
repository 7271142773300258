"""One pass of one or more runs over their samples: the minibatches, and their risk terms afterwards."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from pulab.core.scenarios import SCENARIOS, is_one_sample, population_rows
from pulab.core.settings import Training
from pulab.training.method import Batch, Differentiated, Method, margin_loss, mean_weights
from pulab.training.sampler import Order


class Epoch:
    """Works on all minibatches at once, so that a step spends no time on counting and copies nothing to a device.

    Its tensors have the axes (step, run, row). Where a run has no row, they hold padding of weight 0.
    """

    def __init__(self, orders: Sequence[Order], batch_size: int, device: torch.device | str = "cpu") -> None:
        self.orders = orders
        lengths = np.array([len(order.rows) for order in orders])
        self.batch_size = min(batch_size, int(lengths.max()))
        self.steps = math.ceil(lengths.max() / self.batch_size)
        starts = self.batch_size * np.arange(self.steps)
        self.sizes = (lengths - starts[:, None]).clip(0, self.batch_size)  # of each run's batch in each step

        def by_run(values: list[Any]) -> Tensor:
            return torch.tensor(values, dtype=torch.float32).to(device)[:, None]

        self.rows = self._in_batches([order.rows for order in orders]).to(device)
        self.is_real = torch.arange(self.batch_size, device=device) < torch.from_numpy(self.sizes).to(device)[..., None]
        self.prior = by_run([order.prior for order in orders])
        is_labeled = self._in_batches([order.is_labeled for order in orders]).to(device)
        weight = torch.where(is_labeled, 1.0, by_run([order.repeats for order in orders])) * self.is_real
        self.population = {name: mean_weights(weight * population_rows(is_labeled, name)) for name in SCENARIOS}
        self.assumes_ss = by_run([is_one_sample(order.assumed) for order in orders]).bool()
        population = self.population["ss"].where(self.assumes_ss, self.population["cc"])
        labeled = mean_weights(is_labeled.float())
        positive = self.prior * labeled
        self.weights = {
            "is_labeled": is_labeled,
            "labeled": labeled,
            "unlabeled": self.population["cc"],  # cc takes the unlabeled rows for the population, and ss all rows
            "pooled": self.population["ss"],
            "population": population,
            "positive": positive,
            "negative": population - positive,
        }

    def batches(self, run: int = 0, progress: float = 0) -> Iterator[tuple[Tensor, Batch]]:
        """One run's rows and batches, without padding."""
        order = self.orders[run]

        def split(values: Tensor) -> Sequence[Tensor]:
            return values[:, run].flatten()[: len(order.rows)].split(self.batch_size)

        columns = [split(self.weights[name]) for name in Batch._fields if name in self.weights]
        for rows, *weights in zip(split(self.rows), *columns, strict=True):
            yield rows, Batch._make([*weights, order.prior, progress, None])

    def batch(self, step: int, runs: int | slice, size: int, progress: float) -> Batch:
        """Of one run, or with a leading axis of neighbouring runs whose batches have this size."""
        weights: dict[str, Any] = {name: values[step, runs, :size] for name, values in self.weights.items()}
        prior: Any = self.orders[runs].prior if isinstance(runs, int) else self.prior[runs, 0]
        return Batch(**weights, prior=prior, progress=progress)

    def risk_terms(self, scores: Tensor, settings: Training) -> dict[str, Tensor]:
        """R^L, R^corr, and R^D as either scenario computes it, for each step and run."""
        if_positive = margin_loss(scores, settings)
        if_negative = margin_loss(-scores, settings)
        return {
            "risk_labeled": (self.weights["positive"] * if_positive).sum(-1),
            "risk_correction": (self.weights["positive"] * if_negative).sum(-1),
            "risk_population_ss": (self.population["ss"] * if_negative).sum(-1),
            "risk_population_cc": (self.population["cc"] * if_negative).sum(-1),
        }

    def summary(self, seen: Tensor, methods: Sequence[Method], settings: Training) -> dict[str, Tensor]:
        """For each run, the means over its steps. `seen` holds a row of scores for each run, step after step."""
        terms = self.risk_terms(self._by_step(seen), settings)
        population = terms["risk_population_ss"].where(self.assumes_ss[:, 0], terms["risk_population_cc"])
        negative = population - terms["risk_correction"]
        terms["risk_nonnegative"] = terms["risk_labeled"] + negative.clamp(min=0)
        takes_surrogate = torch.zeros_like(negative)
        for run, (order, method) in enumerate(zip(self.orders, methods, strict=True)):
            if method.takes_surrogate:
                takes_surrogate[:, run] = method.takes_surrogate(negative[:, run], order.prior, settings)
        terms["surrogate_share"] = takes_surrogate * self.is_real[..., 0]
        steps = self.is_real[..., 0].sum(0)
        return {name: values.sum(0) / steps for name, values in terms.items()}

    def objective(self, seen: Tensor, run: int, method: Method, settings: Training, progress: float) -> Tensor:
        """The mean of the loss that one run's steps descended on, from its scores.

        It is NaN where those do not tell it, and for a plug-in's loss, which a second call might change.
        """
        if method.mix or not isinstance(method.loss, Differentiated):
            return seen.new_tensor(math.nan)
        pairs = zip(seen.split(self.batch_size), self.batches(run, progress), strict=False)
        return torch.stack(
            [method.loss(scores[: len(rows)], batch, settings) for scores, (rows, batch) in pairs]
        ).mean()

    def _in_batches(self, columns: list[Tensor]) -> Tensor:
        return self._by_step(pad_sequence(columns, batch_first=True)).contiguous()

    def _by_step(self, by_run: Tensor) -> Tensor:
        padded = pad(by_run, (0, self.steps * self.batch_size - by_run.shape[1]))
        return padded.view(len(by_run), self.steps, self.batch_size).transpose(0, 1)
