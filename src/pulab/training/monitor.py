"""What happens after each epoch of any network's training: curves, divergence, and the epoch that is kept."""

import weakref
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pulab._support import hardware
from pulab.core.data import PUData
from pulab.core.learner import VALIDATION_FOLDS, Context, Trained
from pulab.core.settings import Training
from pulab.training.networks.frozen import FrozenNetworks

# How good held-out rows' raw scores are, for a method that chooses its epoch by a rule of its own.
Criterion = Callable[[np.ndarray, PUData], float]
# A run has diverged once one of these is not finite. Neither needs the prior, which a caller may not know.
WATCHED = ("risk_population_ss", "loss")
_copies: dict[tuple[int, str], Tensor] = {}


def on_device(features: np.ndarray, device: str) -> Tensor:
    """Copy the features to a device once, for as long as their array lives. The array must not change afterwards."""
    key = id(features), device
    if key in _copies:
        return _copies[key]
    tensor = torch.from_numpy(np.ascontiguousarray(features, np.float32)).to(device)
    if device != "cpu":
        _copies[key] = tensor
        weakref.finalize(features, _copies.pop, key)
    return tensor


class Checkpoint(NamedTuple):
    merit: float
    epoch: int
    state: dict[str, Tensor]


class Monitor(ABC):
    """Watches a training's epochs, and keeps the best one.

    `data` is what is left to train on. Training before `warm_up`, a share of the epochs, is never the one kept.

    It keeps the best epoch by each rule: those of selection's judge, or else the one of early stopping or a criterion.
    """

    warm_up = 0.0
    changing: tuple[str, ...] = ("curves", "epoch", "best")  # the attributes that a run needs to resume
    earlier_seconds = 0.0  # that it had trained for by then

    def __init__(self, data: PUData, settings: Training, context: Context, criterion: Criterion | None = None) -> None:
        self.settings = settings
        self.context = context
        self.criterion = criterion
        self.keeps_best = bool(context.judge or settings.early_stopping or criterion)
        self.validation = context.validation
        if self.keeps_best and not self.validation:
            data, self.validation = data.split(VALIDATION_FOLDS, context.seeds.batches)
        self.data = data
        self.features = on_device(data.x, context.runtime.device)
        self.curves: dict[str, list[float]] = defaultdict(list)
        self.epoch = 0
        self.best: dict[str, Checkpoint] = {}  # by rule
        self._restored: Checkpoint | None = None

    @abstractmethod
    def scores(self, features: Tensor, rows: Tensor) -> Tensor:
        """Return the scores of `features[rows]`, before the threshold is applied."""

    @abstractmethod
    def threshold(self) -> float: ...

    @abstractmethod
    def state(self) -> dict[str, Tensor]:
        """A copy of all weights."""

    @abstractmethod
    def restore(self, state: dict[str, Tensor]) -> None: ...

    @abstractmethod
    def networks(self) -> tuple[Sequence[nn.Sequential], bool]:
        """Return the networks to export, and whether the scores follow from them alone."""

    def predict(self, rows: Tensor) -> Tensor:
        return self.scores(self.features, rows).cpu()

    def end_epoch(self, terms: dict[str, float]) -> None:
        is_warm = self.epoch / self.settings.epochs >= self.warm_up
        self.epoch += 1
        if self.context.callback:
            terms = terms | self.context.callback(partial(self._score, threshold=self.threshold()))
        for name, value in terms.items():
            self.curves[name].append(value)
        if self.keeps_best and is_warm and not self._has_diverged():
            self._keep_if_best()

    @property
    def has_ended(self) -> bool:
        best = self._best_by_first_rule
        waited = self.epoch - best.epoch if best and self.settings.early_stopping else 0
        return self.epoch == self.settings.epochs or waited >= self.settings.patience or self._has_diverged()

    def finish(self) -> Trained:
        kept = self._best_by_first_rule or Checkpoint(np.nan, self.epoch, self.state())
        return replace(self._trained(kept), by_rule=lambda rule: self._trained(self.best.get(rule, kept)))

    def merit(self, scores: np.ndarray, validation: PUData) -> float:
        """How good early stopping, or the method's criterion, finds the held-out rows' raw scores."""
        return self.criterion(scores, self._held) if self.criterion else validation.accuracy(scores - self.threshold())

    @cached_property
    def _held(self) -> PUData:
        assert self.validation
        return self.validation.alone()

    @property
    def _best_by_first_rule(self) -> Checkpoint | None:
        return next(iter(self.best.values()), None)

    def _keep_if_best(self) -> None:
        assert self.validation
        scores = self.predict(torch.from_numpy(self.validation.rows)).numpy()
        judge = self.context.judge
        merits = judge(scores - self.threshold()) if judge else {"": self.merit(scores, self.validation)}
        state = cache(self.state)
        for rule, merit in merits.items():
            if rule not in self.best or merit >= self.best[rule].merit:
                self.best[rule] = Checkpoint(merit, self.epoch, state())

    def _has_diverged(self) -> bool:
        return any(not np.isfinite(curve[-1]) for name, curve in self.curves.items() if name in WATCHED)

    def _trained(self, checkpoint: Checkpoint) -> Trained:
        """Return the model of a checkpoint.

        The models of several epochs share the networks, so each takes its weights back whenever it is used.
        """

        def score(x: np.ndarray) -> np.ndarray:
            self._go_back(checkpoint)
            return self._score(x, threshold)

        def export() -> FrozenNetworks:
            self._go_back(checkpoint)
            return self._frozen(threshold)

        self._go_back(checkpoint)
        threshold = self.threshold()
        return Trained(
            score=score,
            curves=dict(self.curves),
            facts={"kept_epoch": checkpoint.epoch, "validation_accuracy": self._validation_accuracy(threshold)},
            earlier_seconds=self.earlier_seconds,
            diverged=self._has_diverged() or not np.isfinite(threshold),
            export=export,
        )

    def _go_back(self, checkpoint: Checkpoint) -> None:
        if self._restored is not checkpoint:
            self.restore(checkpoint.state)
            self._restored = checkpoint

    def _validation_accuracy(self, threshold: float) -> float | None:
        if not self.validation:
            return None
        return self.validation.accuracy(self.predict(torch.from_numpy(self.validation.rows)).numpy() - threshold)

    @hardware.repeatably()
    def _score(self, x: np.ndarray, threshold: float) -> np.ndarray:
        features = on_device(x, self.context.runtime.device)
        return self.scores(features, torch.arange(len(x))).cpu().numpy() - threshold

    def _frozen(self, threshold: float) -> FrozenNetworks:
        networks, give_the_scores = self.networks()
        states = (network.state_dict() for network in networks)
        return FrozenNetworks(
            networks=[{name: values.cpu().numpy().copy() for name, values in state.items()} for state in states],
            can_score=give_the_scores and not self.context.backbone,
            training=self.settings,
            width=self.data.x.shape[1],
            image_shape=self.data.image_shape,
            threshold=threshold,
            assumed=self.data.scenario,
        )
