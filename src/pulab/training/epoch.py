"""One shuffled pass over the data: its minibatches, and their risk terms afterwards."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from pulab.core.scenarios import SCENARIOS, Scenario, population_rows
from pulab.core.settings import Training
from pulab.training.method import Batch, margin_loss


class Epoch:
    """Works on all minibatches at once, so that a step spends no time on counting."""

    def __init__(self, rows: Tensor, is_labeled: Tensor, prior: float, batch_size: int, repeats: int = 1) -> None:
        """Each labeled row occurs `repeats` times, and weighs that much less beside an unlabeled one."""
        if len(rows) % batch_size == 1:  # BatchNorm cannot train on a last batch of one row
            rows = rows[:-1]
            is_labeled = is_labeled[:-1]
        self.rows = rows
        self.is_labeled = is_labeled
        self.prior = prior
        self.batch_size = min(batch_size, len(rows))
        weight = torch.where(is_labeled, 1.0, float(repeats))
        self.labeled = self._mean_weights(is_labeled)
        self.population = {name: self._mean_weights(weight * population_rows(is_labeled, name)) for name in SCENARIOS}

    def batches(self, assumed: Scenario, progress: float = 0) -> Iterator[tuple[Tensor, Batch]]:
        positive = self.prior * self.labeled
        weights = {
            "is_labeled": self.is_labeled,
            "labeled": self.labeled,
            "unlabeled": self.population["cc"],  # cc takes the unlabeled rows for the population, and ss all rows
            "pooled": self.population["ss"],
            "population": self.population[assumed],
            "positive": positive,
            "negative": self.population[assumed] - positive,
        }
        by_batch = {name: column.split(self.batch_size) for name, column in weights.items()}
        for i, rows in enumerate(self.rows.split(self.batch_size)):
            own: dict[str, Any] = {name: parts[i] for name, parts in by_batch.items()}
            yield rows, Batch(**own, prior=self.prior, progress=progress)

    def risk_terms(self, scores: Tensor, settings: Training) -> dict[str, Tensor]:
        """R^L, R^corr, and R^D as either scenario computes it, for each minibatch."""
        if_positive = margin_loss(scores, settings)
        if_negative = margin_loss(-scores, settings)
        positive = self.prior * self.labeled
        return {
            "risk_labeled": self._sums(positive * if_positive),
            "risk_correction": self._sums(positive * if_negative),
            "risk_population_ss": self._sums(self.population["ss"] * if_negative),
            "risk_population_cc": self._sums(self.population["cc"] * if_negative),
        }

    def _sums(self, values: Tensor) -> Tensor:
        padded = torch.nn.functional.pad(values, (0, -len(values) % self.batch_size))
        return padded.view(-1, self.batch_size).sum(1)

    def _mean_weights(self, group: Tensor) -> Tensor:
        sizes = self._sums(group.float()).clamp(min=1)
        return group / sizes[:, None].expand(-1, self.batch_size).flatten()[: len(group)]
