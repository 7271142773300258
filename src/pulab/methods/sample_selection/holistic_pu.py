"""HolisticPU (Wang et al., 2023): tell U's positives by the trend of their scores. It needs no prior.

1. Train L against U in balanced batches, with the target 0.95 on L, and record a teacher's s of every row 15 times.
2. A row's trend is the mean of log(1 + Δ + Δ²/2) over its successive differences. Jenks's natural break cuts the
   trends of U in two, and z is 1 above it.
3. Train a new network on mean_L BCE(s, 1) + mean_U BCE(s, q^0.8·z), where q is the share of this phase that is done,
   and on a strong view of each confident row of U towards its weak view's class. This network is the one that scores.

It uses nothing of the scenario, so both variants are the same.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from pulab._support.schema import Number, TwoOrMore
from pulab.core.learner import Params, Range
from pulab.training.algorithms.algorithm import Algorithm, IndexedBatch
from pulab.training.algorithms.learner import algorithm_spec
from pulab.training.method import as_tensor, cross_entropy, logistic_loss

if TYPE_CHECKING:
    from torch import Tensor

    from pulab.training.algorithms.parts import Parts
    from pulab.training.algorithms.sample import Sample


LABELED_TARGET = 0.95
CONFIDENT = 0.9
LARGEST_NEGATIVE_TREND = 0.2 / 9
FIRST_PHASE_REACH = 15 / 25  # its periods, of those of the second


class Trends(Params):
    warm_up: Number = Field(default=0.375, gt=0, lt=1)  # step 1's share of the epochs
    records: TwoOrMore = 15


class HolisticPU(Algorithm):
    pairs_batches = True

    def __init__(self, params: Trends, parts: Parts) -> None:
        super().__init__(params, parts)
        # Phases change between epochs.
        epochs = parts.settings.epochs
        self.warm_up = math.ceil(params.warm_up * epochs) / epochs
        self.period = self.warm_up / params.records
        self.teacher = parts.ema(self.network)
        self.history: list[Tensor] = []
        self.is_positive: Tensor | None = None  # z, once step 1 is over
        self.reached = 0.0

    def pace(self, progress: float) -> float:
        """Return the learning rate's factor. Both phases follow one cosine, which the first phase leaves early."""
        reach = FIRST_PHASE_REACH if progress < self.warm_up else 1
        return math.cos(7 * math.pi / 16 * reach * self._share_of_phase(progress))

    def start_epoch(self, data: Sample, progress: float) -> None:
        if progress >= self.warm_up and self.is_positive is None:
            found = split_by_trend(np.array([s.cpu().numpy() for s in self.history]))
            self.is_positive = self.parts.row_state()
            self.is_positive[~data.is_labeled] = as_tensor(found).to(self.is_positive)
            self.network = self.parts.network()
        if self.is_positive is not None:
            self.parts.note(estimated_positive_share=self.is_positive[~data.is_labeled].mean())

    def loss(self, x: Tensor, batch: IndexedBatch) -> Tensor:
        import torch

        self.teacher.decay = max(0, 1 - batch.stride / (2 * self.period))  # a memory of two periods
        self.reached = batch.progress + batch.stride
        weak, strong = self.network(torch.cat([self.parts.augment(x), self.parts.augment(x, strong=True)])).chunk(2)
        if self.is_positive is None:
            target = torch.full_like(weak, LABELED_TARGET)
            positive = (cross_entropy(weak, target) + cross_entropy(strong, target)) / 2
            return positive.dot(batch.labeled) + logistic_loss(-weak).dot(batch.unlabeled)
        targets = self._share_of_phase(batch.progress) ** 0.8 * self.is_positive[batch.index]
        is_confident = weak.detach().abs().sigmoid() >= CONFIDENT
        unlabeled = cross_entropy(weak, targets) + is_confident * cross_entropy(strong, weak.detach() >= 0)
        return logistic_loss(weak).dot(batch.labeled) + unlabeled.dot(batch.unlabeled)

    def after_step(self) -> None:
        if self.is_positive is not None:
            return
        self.teacher.update()
        if self.reached + 1e-9 >= (len(self.history) + 1) * self.period:
            data = self.parts.data
            self.history.append(data.scores(self.teacher.predict, ~data.is_labeled).sigmoid())

    def _share_of_phase(self, progress: float) -> float:
        if progress < self.warm_up:
            return progress / self.warm_up
        return (progress - self.warm_up) / (1 - self.warm_up)


def split_by_trend(history: np.ndarray) -> np.ndarray:
    """Decide which rows are positive, from their s in each record. Without two records none is."""
    if len(history) < 2:
        return np.zeros(history.shape[-1], bool)
    changes = np.diff(history.astype(float), axis=0)
    trends = np.log1p(changes + changes**2 / 2).mean(axis=0)
    cut = natural_break(trends)
    if cut > 0 and (trends < LARGEST_NEGATIVE_TREND).any():
        cut = natural_break(trends[trends < LARGEST_NEGATIVE_TREND])
    return trends > cut


def natural_break(values: np.ndarray) -> float:
    """The largest value of the lower of the two groups whose squared deviations have the least sum."""
    ordered = np.sort(values)
    if len(ordered) == 1:
        return float(ordered[0])
    sizes = np.arange(1, len(ordered))
    sums = ordered.cumsum()[:-1]
    explained = sums**2 / sizes + (ordered.sum() - sums) ** 2 / sizes[::-1]
    return float(ordered[explained.argmax()])


SPEC = algorithm_spec(
    HolisticPU,
    name="holistic_pu",
    version=2,
    title="HolisticPU",
    citation="Wang et al. (2023)",
    native=("cc",),
    params=Trends,
    search={"warm_up": Range(0.1, 0.6)},
    needs=(),
    settings=(),
    cost=7,
)
