"""From a PU sample to a trained network: hold-outs, early stopping, and the method's threshold."""

import copy
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pulab._support import hardware
from pulab.core.data import PUData
from pulab.core.learner import VALIDATION_FOLDS, Context, Scorer, Trained
from pulab.core.settings import Training
from pulab.networks.mlp import build_mlp
from pulab.training import loop
from pulab.training.method import Method

THRESHOLD_FOLDS = 10


@dataclass(frozen=True, kw_only=True)
class TrainedNetwork(Trained):
    module: nn.Sequential
    threshold: float


class Checkpoint(NamedTuple):
    accuracy: float
    epoch: int
    state: dict[str, Any]


@hardware.one_thread()
@hardware.flushing_denormals()
def fit(data: PUData, method: Method, settings: Training, context: Context) -> TrainedNetwork:
    return Fitting(data, method, method.reads(settings), context).run()


class Fitting:
    """The state of one network's training."""

    def __init__(self, data: PUData, method: Method, settings: Training, context: Context) -> None:
        self.method = method
        self.settings = settings
        self.context = context
        self.validation = context.validation
        if settings.early_stopping and not self.validation:
            data, self.validation = data.split(VALIDATION_FOLDS, context.seeds.batches)
        self.for_threshold = data
        if method.holds_out:
            data, self.for_threshold = data.split(THRESHOLD_FOLDS, context.seeds.batches)
        self.data = data
        self.features = self._on_device(data.x)
        self.module = build_mlp(data.x.shape[1], settings.hidden, context.seeds.weights).to(context.runtime.device)
        self.engine = loop.engine_for(self.module, settings, context.runtime.precision)
        self.curves: dict[str, list[float]] = defaultdict(list)
        self.best: Checkpoint | None = None

    def run(self) -> TrainedNetwork:
        epochs = loop.train(
            self.engine,
            self.features,
            torch.from_numpy(self.data.rows),
            torch.from_numpy(self.data.labeled),
            method=self.method,
            assumed=self.data.scenario,
            prior=self.data.prior,
            settings=self.settings,
            seed=self.context.seeds.batches,
        )
        for epoch, terms in enumerate(epochs, 1):
            self._record(terms)
            if self._has_diverged() or self._stops_early(epoch):
                break
        if self.best:
            self.module.load_state_dict(self.best.state)
            self.engine = loop.engine_for(self.module, self.settings, self.context.runtime.precision)
            epoch = self.best.epoch
        threshold = self._threshold()
        return TrainedNetwork(
            score=self._scorer(threshold),
            curves=dict(self.curves),
            facts={"kept_epoch": epoch, "validation_accuracy": self._validation_accuracy(threshold)},
            diverged=self._has_diverged() or not np.isfinite(threshold),
            module=self.module,
            threshold=threshold,
        )

    def _record(self, terms: dict[str, Tensor]) -> None:
        values = {name: term.item() for name, term in terms.items()}
        if self.context.callback:
            values |= self.context.callback(self._scorer(self._threshold()))
        for name, value in values.items():
            self.curves[name].append(value)

    def _has_diverged(self) -> bool:
        return not np.isfinite([curve[-1] for curve in self.curves.values()]).all()

    def _stops_early(self, epoch: int) -> bool:
        """Keeps the best epoch so far on the way."""
        if not self.settings.early_stopping:
            return False
        accuracy = self._validation_accuracy(self._threshold())
        assert accuracy is not None
        if not self.best or accuracy >= self.best.accuracy:
            self.best = Checkpoint(accuracy, epoch, copy.deepcopy(self.module.state_dict()))
        return epoch - self.best.epoch >= self.settings.patience

    def _threshold(self) -> float:
        if not self.method.threshold:
            return 0.0
        scores = self._raw_scores(self.for_threshold)
        return float(self.method.threshold(scores, torch.from_numpy(self.for_threshold.labeled), self.data.scenario))

    def _validation_accuracy(self, threshold: float) -> float | None:
        if not self.validation:
            return None
        return self.validation.accuracy(self._raw_scores(self.validation).numpy() - threshold)

    def _raw_scores(self, part: PUData) -> Tensor:
        return loop.predict(self.engine, self.features, self._on_device(part.rows)).cpu()

    def _scorer(self, threshold: float) -> Scorer:
        def score(x: np.ndarray) -> np.ndarray:
            features = self._on_device(np.ascontiguousarray(x, np.float32))
            rows = torch.arange(len(x), device=features.device)
            with hardware.one_thread(), hardware.flushing_denormals():
                return loop.predict(self.engine, features, rows).cpu().numpy() - threshold

        return score

    def _on_device(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.context.runtime.device)
