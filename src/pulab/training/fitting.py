"""From a PU sample to a trained network: hold-outs, early stopping, and the method's threshold."""

import copy
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pulab._support import hardware
from pulab.core.folds import hold_out
from pulab.core.scenarios import Scenario
from pulab.core.scoring import Rates
from pulab.core.settings import Runtime, Training
from pulab.training import loop
from pulab.training.engines.autograd import build_mlp
from pulab.training.method import Method

VALIDATION_FOLDS = 5  # one of them is held out
THRESHOLD_FOLDS = 10

# The scores of rows of the features, shifted so that a row is called positive from 0.
Scorer = Callable[[np.ndarray], np.ndarray]


class Task(NamedTuple):
    rows: np.ndarray  # of the features
    labeled: np.ndarray  # for each of `rows`
    groups: np.ndarray  # for each of `rows`: copies share a number, and are never parted
    assumed: Scenario
    prior: float

    def split(self, folds: int, seed: int) -> tuple["Task", "Task"]:
        is_held = hold_out(self.groups, self.labeled, folds, np.random.default_rng([seed, folds]))
        rest, held = (Task(self.rows[p], self.labeled[p], self.groups[p], *self[3:]) for p in (~is_held, is_held))
        return rest, held


class Fit(NamedTuple):
    module: nn.Sequential
    threshold: float
    score: Scorer
    curves: dict[str, list[float]]  # a value an epoch
    epoch: int  # the one that was kept
    validation_accuracy: float | None  # its PU estimate, under the assumed scenario

    @property
    def diverged(self) -> bool:
        return not np.isfinite([self.threshold, *(curve[-1] for curve in self.curves.values())]).all()


@hardware.one_thread()
@hardware.flushing_denormals()
def fit(
    x: np.ndarray,
    task: Task,
    method: Method,
    settings: Training,
    runtime: Runtime,
    seeds: tuple[int, int],
    validates: bool = False,
    watch: Callable[[Scorer], dict[str, float]] | None = None,
) -> Fit:
    """`seeds` are those of the weights and of the batches. What `watch` returns after an epoch joins the curves."""
    features = torch.from_numpy(x).to(runtime.device)
    settings = method.reads(settings)
    validation = None
    if validates or settings.early_stopping:
        task, validation = task.split(VALIDATION_FOLDS, seeds[1])
    task, reference = task.split(THRESHOLD_FOLDS, seeds[1]) if method.holds_out else (task, task)
    module = build_mlp(x.shape[1], settings.hidden, seeds[0]).to(runtime.device)
    network = loop.prepare(module, settings, runtime.precision)

    def raw_scores(rows: np.ndarray) -> Tensor:
        return loop.predict(network, features, torch.from_numpy(rows).to(runtime.device)).cpu()

    def current() -> tuple[float, Scorer]:
        threshold = 0.0
        if method.threshold:
            is_labeled = torch.from_numpy(reference.labeled)
            threshold = float(method.threshold(raw_scores(reference.rows), is_labeled, task.assumed))
        return threshold, lambda rows: raw_scores(rows).numpy() - threshold

    def accuracy(score: Scorer, held: Task) -> float:
        return Rates.of(held.labeled, score(held.rows) >= 0, held.assumed, held.prior).accuracy

    curves: dict[str, list[float]] = defaultdict(list)
    best_accuracy = -np.inf
    best_epoch = 0
    best_state = None
    sample = torch.from_numpy(task.rows), torch.from_numpy(task.labeled)
    epochs = loop.train(
        network,
        features,
        *sample,
        method=method,
        assumed=task.assumed,
        prior=task.prior,
        settings=settings,
        seed=seeds[1],
    )
    for epoch, terms in enumerate(epochs, 1):
        values = {name: term.item() for name, term in terms.items()} | (watch(current()[1]) if watch else {})
        for name, value in values.items():
            curves[name].append(value)
        if not np.isfinite(list(values.values())).all():
            break
        if validation and settings.early_stopping:
            latest = accuracy(current()[1], validation)
            if latest >= best_accuracy:
                best_accuracy = latest
                best_epoch = epoch
                best_state = copy.deepcopy(module.state_dict())
            elif epoch - best_epoch >= settings.patience:
                break

    if best_state:
        module.load_state_dict(best_state)
        network = loop.prepare(module, settings, runtime.precision)
        epoch = best_epoch
    threshold, score = current()
    return Fit(module, threshold, score, dict(curves), epoch, accuracy(score, validation) if validation else None)
