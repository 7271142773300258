"""From a PU sample to a trained network: hold-outs, early stopping, and the method's threshold."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pulab._support import hardware
from pulab.core.data import PUData
from pulab.core.learner import VALIDATION_FOLDS, Context, Scorer, Trained
from pulab.core.settings import Training
from pulab.networks.mlp import build_mlp
from pulab.training import loop
from pulab.training.device import on_device
from pulab.training.engines import Engine
from pulab.training.method import Method
from pulab.training.sampler import Sampler

THRESHOLD_FOLDS = 10


@dataclass(frozen=True, kw_only=True)
class TrainedNetwork(Trained):
    module: nn.Sequential
    threshold: float


class Checkpoint(NamedTuple):
    accuracy: float
    epoch: int
    state: dict[str, Tensor]


@hardware.repeatably()
def fit(data: PUData, method: Method, settings: Training, context: Context) -> TrainedNetwork:
    fitting = Fitting(data, method, settings, context)
    fitting.engine = loop.engine_for(fitting.module, fitting.settings, context.runtime.precision)
    for terms in loop.train(fitting.engine, fitting.features, fitting.sampler):
        fitting.end_epoch({name: term.item() for name, term in terms.items()})
        if fitting.has_ended:
            break
    return fitting.finish()


class Fitting:
    """The state of one network's training, alone or in a stack. Whoever trains `module` sets `engine`, to score it."""

    engine: Engine

    def __init__(self, data: PUData, method: Method, settings: Training, context: Context) -> None:
        self.method = method
        self.settings = method.reads(settings)
        self.context = context
        self.validation = context.validation
        if settings.early_stopping and not self.validation:
            data, self.validation = data.split(VALIDATION_FOLDS, context.seeds.batches)
        self.for_threshold = data
        if method.holds_out:
            data, self.for_threshold = data.split(THRESHOLD_FOLDS, context.seeds.batches)
        self.data = data
        self.features = on_device(data.x, context.runtime.device)
        self.module = build_mlp(data.x.shape[1], settings.hidden, context.seeds.weights).to(context.runtime.device)
        self.sampler = Sampler(
            torch.from_numpy(data.rows),
            torch.from_numpy(data.labeled),
            method=method,
            assumed=data.scenario,
            prior=data.prior,
            settings=self.settings,
            seed=context.seeds.batches,
        )
        self.curves: dict[str, list[float]] = defaultdict(list)
        self.epoch = 0
        self.best: Checkpoint | None = None

    def end_epoch(self, terms: dict[str, float]) -> None:
        self.epoch += 1
        if self.context.callback:
            terms = terms | self.context.callback(self._scorer(self._threshold()))
        for name, value in terms.items():
            self.curves[name].append(value)
        if self.settings.early_stopping and not self._has_diverged():
            accuracy = self._validation_accuracy(self._threshold())
            assert accuracy is not None
            if not self.best or accuracy >= self.best.accuracy:
                self.best = Checkpoint(accuracy, self.epoch, self._state())

    @property
    def has_ended(self) -> bool:
        is_out_of_patience = self.best is not None and self.epoch - self.best.epoch >= self.settings.patience
        return self.epoch == self.settings.epochs or is_out_of_patience or self._has_diverged()

    def finish(self) -> TrainedNetwork:
        """The network gets weights of its own, since a stack may go on training the ones that it had."""
        self.module.load_state_dict(self.best.state if self.best else self._state(), assign=True)
        self.engine = loop.engine_for(self.module, self.settings, self.context.runtime.precision)
        threshold = self._threshold()
        return TrainedNetwork(
            score=self._scorer(threshold),
            curves=dict(self.curves),
            facts={
                "kept_epoch": self.best.epoch if self.best else self.epoch,
                "validation_accuracy": self._validation_accuracy(threshold),
            },
            diverged=self._has_diverged() or not np.isfinite(threshold),
            module=self.module,
            threshold=threshold,
        )

    def predict(self, rows: Tensor) -> Tensor:
        return loop.predict(self.engine, self.features, rows).cpu()

    def _state(self) -> dict[str, Tensor]:
        return {name: values.clone() for name, values in self.module.state_dict().items()}

    def _has_diverged(self) -> bool:
        return not np.isfinite([curve[-1] for curve in self.curves.values()]).all()

    def _threshold(self) -> float:
        if not self.method.threshold:
            return 0.0
        scores = self.predict(torch.from_numpy(self.for_threshold.rows))
        return float(self.method.threshold(scores, torch.from_numpy(self.for_threshold.labeled), self.data.scenario))

    def _validation_accuracy(self, threshold: float) -> float | None:
        if not self.validation:
            return None
        return self.validation.accuracy(self.predict(torch.from_numpy(self.validation.rows)).numpy() - threshold)

    def _scorer(self, threshold: float) -> Scorer:
        @hardware.repeatably()
        def score(x: np.ndarray) -> np.ndarray:
            features = on_device(x, self.context.runtime.device)
            return loop.predict(self.engine, features, torch.arange(len(x))).cpu().numpy() - threshold

        return score
