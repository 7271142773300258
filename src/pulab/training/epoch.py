"""One shuffled pass over the data: its minibatches, and their risk terms afterwards."""

from collections.abc import Iterator

import torch
from torch import Tensor

from pulab.methods.base import Batch
from pulab.scenarios import SCENARIOS, Scenario, population_rows


class Epoch:
    """Works on all minibatches at once, so that a step spends no time on counting."""

    def __init__(self, rows: Tensor, labeled: Tensor, prior: float, batch_size: int) -> None:
        if len(rows) % batch_size == 1:  # BatchNorm cannot train on a last batch of one row
            rows, labeled = rows[:-1], labeled[:-1]
        self.rows = rows
        self.batch_size = min(batch_size, len(rows))
        self.positive = prior * self._mean_weights(labeled)
        self.population = {name: self._mean_weights(population_rows(labeled, name)) for name in SCENARIOS}

    def batches(self, assumed: Scenario) -> Iterator[tuple[Tensor, Batch]]:
        columns = self.rows, self.positive, self.population[assumed] - self.positive
        for rows, *weights in zip(*(column.split(self.batch_size) for column in columns), strict=True):
            yield rows, Batch(*weights)

    def risk_terms(self, scores: Tensor) -> dict[str, Tensor]:
        """R^L, R^corr, and R^D as either scenario computes it, for each minibatch."""
        if_positive, if_negative = (-scores).sigmoid(), scores.sigmoid()
        return {
            "risk_labeled": self._sums(self.positive * if_positive),
            "risk_correction": self._sums(self.positive * if_negative),
            "risk_population_ss": self._sums(self.population["ss"] * if_negative),
            "risk_population_cc": self._sums(self.population["cc"] * if_negative),
        }

    def _sums(self, values: Tensor) -> Tensor:
        padded = torch.nn.functional.pad(values, (0, -len(values) % self.batch_size))
        return padded.view(-1, self.batch_size).sum(1)

    def _mean_weights(self, group: Tensor) -> Tensor:
        sizes = self._sums(group.float()).clamp(min=1)
        return group / sizes[:, None].expand(-1, self.batch_size).flatten()[: len(group)]
