"""What happens after each epoch of any network's training: curves, divergence and early stopping."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pulab._support import hardware
from pulab.core.data import PUData
from pulab.core.learner import VALIDATION_FOLDS, Context, Scorer, Trained
from pulab.core.settings import Training
from pulab.training.device import on_device

# How good held-out rows' raw scores are, for a method that chooses its epoch by a rule of its own.
Criterion = Callable[[np.ndarray, PUData], float]
# A run has diverged once one of these is not finite.
WATCHED = ("risk_labeled", "risk_population_ss", "loss")


@dataclass(frozen=True, kw_only=True)
class TrainedNetwork(Trained):
    module: nn.Sequential | None  # None if no one network gives the scores
    threshold: float
    networks: Sequence[nn.Sequential] = ()  # all of an algorithm's, in the order that it made them
    # Go back to the epoch that a rule of `Context.judge` found best. What was returned before no longer holds then.
    best_by: Callable[[str], "TrainedNetwork"]


class Checkpoint(NamedTuple):
    merit: float
    epoch: int
    state: dict[str, Tensor]


class Monitor(ABC):
    """`data` is what is left to train on. Training before `warm_up`, a share of the epochs, is never the one kept."""

    warm_up = 0.0

    def __init__(self, data: PUData, settings: Training, context: Context, criterion: Criterion | None = None) -> None:
        self.settings = settings
        self.context = context
        self.criterion = criterion
        self.keeps_best = (settings.early_stopping or criterion is not None) and not context.judge
        self.validation = context.validation
        if self.keeps_best and not self.validation:
            data, self.validation = data.split(VALIDATION_FOLDS, context.seeds.batches)
        self.data = data
        self.features = on_device(data.x, context.runtime.device)
        self.curves: dict[str, list[float]] = defaultdict(list)
        self.epoch = 0
        self.best: Checkpoint | None = None
        self.best_of_rule: dict[str, Checkpoint] = {}

    @abstractmethod
    def scores(self, features: Tensor, rows: Tensor) -> Tensor:
        """Of `features[rows]`, before the threshold."""

    @abstractmethod
    def threshold(self) -> float: ...

    @abstractmethod
    def state(self) -> dict[str, Tensor]:
        """A copy of all weights."""

    @abstractmethod
    def restore(self, state: dict[str, Tensor]) -> nn.Sequential | None:
        """Take these weights for good, and return the module that scores, if there is one."""

    def networks(self) -> Sequence[nn.Sequential]:
        return ()

    def predict(self, rows: Tensor) -> Tensor:
        return self.scores(self.features, rows).cpu()

    def end_epoch(self, terms: dict[str, float]) -> None:
        is_warm = self.epoch / self.settings.epochs >= self.warm_up
        self.epoch += 1
        if self.context.callback:
            terms = terms | self.context.callback(self._scorer(self.threshold()))
        for name, value in terms.items():
            self.curves[name].append(value)
        if not is_warm or self._has_diverged():
            return
        if self.context.judge:
            self._keep_for_rules(self.context.judge(self._validation_scores() - self.threshold()))
        if self.keeps_best:
            merit = self._merit()
            if not self.best or merit >= self.best.merit:
                self.best = Checkpoint(merit, self.epoch, self.state())

    @property
    def has_ended(self) -> bool:
        waited = self.epoch - self.best.epoch if self.best and self.settings.early_stopping else 0
        return self.epoch == self.settings.epochs or waited >= self.settings.patience or self._has_diverged()

    def finish(self, rule: str = "") -> TrainedNetwork:
        best = self.best_of_rule.get(rule, self.best)
        module = self.restore(best.state if best else self.state())
        threshold = self.threshold()
        return TrainedNetwork(
            score=self._scorer(threshold),
            curves=dict(self.curves),
            facts={
                "kept_epoch": best.epoch if best else self.epoch,
                "validation_accuracy": self._validation_accuracy(threshold) if self.validation else None,
            },
            diverged=self._has_diverged() or not np.isfinite(threshold),
            module=module,
            threshold=threshold,
            networks=self.networks(),
            best_by=self.finish,
        )

    def _keep_for_rules(self, merits: dict[str, float]) -> None:
        state = cache(self.state)
        for rule, merit in merits.items():
            if rule not in self.best_of_rule or merit >= self.best_of_rule[rule].merit:
                self.best_of_rule[rule] = Checkpoint(merit, self.epoch, state())

    def _has_diverged(self) -> bool:
        return any(not np.isfinite(curve[-1]) for name, curve in self.curves.items() if name in WATCHED)

    def _merit(self) -> float:
        assert self.validation
        if self.criterion:
            return self.criterion(self._validation_scores(), self.validation)
        return self._validation_accuracy(self.threshold())

    def _validation_accuracy(self, threshold: float) -> float:
        assert self.validation
        return self.validation.accuracy(self._validation_scores() - threshold)

    def _validation_scores(self) -> np.ndarray:
        assert self.validation
        return self.predict(torch.from_numpy(self.validation.rows)).numpy()

    def _scorer(self, threshold: float) -> Scorer:
        @hardware.repeatably()
        def score(x: np.ndarray) -> np.ndarray:
            features = on_device(x, self.context.runtime.device)
            return self.scores(features, torch.arange(len(x))).cpu().numpy() - threshold

        return score
