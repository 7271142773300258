"""One run: fit one learner to one sample, and score it."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import numpy as np

from pulab._support import hardware
from pulab._support.runtime import Runtime
from pulab.core.data import PUData
from pulab.core.learner import VALIDATION_FOLDS, Context, Learner, Scorer, Seeds, Trained
from pulab.core.scoring import METRICS
from pulab.errors import InputError
from pulab.methods.plugins import blaming
from pulab.study import origin
from pulab.study.grid import Cell
from pulab.study.metrics import evaluate
from pulab.study.problem import Problem
from pulab.study.samples import Stream
from pulab.study.store import Run
from pulab.study.sweep import spell_all
from pulab.training.stack.planning import fit_stack

DECIMALS = 5
TAKEN = ("dataset", "scenario", "c", "method", "seed", "setting", "epoch")  # by other columns of curves.csv


class Attempt:
    """A run that is ready to train. A trial holds rows out for its validation score, and never sees the test split."""

    def __init__(self, cell: Cell, method: str, problem: Problem, runtime: Runtime, is_trial: bool = False) -> None:
        self.cell = cell
        self.method = method
        self.problem = problem
        self.is_trial = is_trial
        self.data = _data_for(cell, method, problem)
        self.is_positive = problem.y[problem.draw.test] == 1
        seeds = Seeds(problem.seed, Stream.WEIGHTS.torch_seed(problem.seed), Stream.BATCHES.torch_seed(problem.seed))
        self.context = Context(seeds=seeds, runtime=cell.runtime_of(method, runtime))
        if is_trial:
            self.data, validation = self.data.split(VALIDATION_FOLDS, seeds.batches)
            self.context = replace(self.context, validation=validation)
        elif cell.curves:
            self.context = replace(self.context, callback=partial(_test_accuracy, self.scored, self.is_positive))
        with blaming(cell.plugins):
            source = cell.network_plugin(method)
            if source:
                backbone = source.afresh(problem.seed).backbones[cell.training_of(method).network]
                self.context = replace(self.context, backbone=backbone)
            self.learner = _learner_for(cell, method, problem.seed)

    @property
    def scored(self) -> np.ndarray:
        validation = self.context.validation
        return self.data.x[validation.rows] if validation else self.problem.split.test_rows(self.data.x)

    def finish(self, trained: Trained, scores: np.ndarray, seconds: float, stack: int) -> Run:
        diverged = trained.diverged or not np.isfinite(scores).all()
        curves = _checked_curves(trained, self.method)
        validation_accuracy = trained.facts.get("validation_accuracy")
        if self.context.validation:
            validation_accuracy = self.context.validation.accuracy(scores)
        draw = self.problem.draw
        return Run(
            metrics={} if self.is_trial else _metrics(scores, self.is_positive, draw.resampled, diverged),
            facts={
                "prior": self.problem.prior,
                "n_labeled": int(draw.labeled.sum()),
                "n_unlabeled": int((~draw.labeled).sum()),
                "surrogate_share": _mean(curves.get("surrogate_share", [])),
                "used_prior": _rounded(self.data.prior),
                "kept_epoch": trained.facts.get("kept_epoch"),
                "validation_accuracy": None if diverged else _rounded(validation_accuracy),
                "learning_rate": self.cell.training_of(self.method).learning_rate,
                "params": spell_all(self.cell.params.get(self.cell.form(self.method).spec.name, {})),
            },
            curves={} if diverged else curves,
            origin={
                "hardware": hardware.describe(self.context.runtime.device),
                "software": origin.versions("pulab", "torch", "numba", "numpy"),
                "commit": origin.commit(),
                "finished": datetime.now(UTC).isoformat(timespec="seconds"),
                "seconds": round(seconds, 2),
                "stack": stack,
            },
        )


def train_run(cell: Cell, method: str, problem: Problem, runtime: Runtime) -> Run:
    (run,) = train_together([Attempt(cell, method, problem, runtime)])
    return run


def train_together(attempts: Sequence[Attempt]) -> list[Run]:
    """Several are a stack, and share its time equally."""
    first = attempts[0]
    started = time.process_time()  # of the core: other work on the machine does not count
    with hardware.one_thread(), blaming(first.cell.plugins):
        models = fit_stack(attempts) if len(attempts) > 1 else [first.learner.fit(first.data, first.context)]
        pairs = list(zip(attempts, models, strict=True))
        scores = [_checked_scores(trained, attempt.scored, attempt.method) for attempt, trained in pairs]
    seconds = (time.process_time() - started) / len(attempts)
    return [
        attempt.finish(trained, own, seconds, stack=len(attempts))
        for (attempt, trained), own in zip(pairs, scores, strict=True)
    ]


def _test_accuracy(test: np.ndarray, is_positive: np.ndarray, score: Scorer) -> dict[str, float]:
    return {"test_accuracy": float(((score(test) >= 0) == is_positive).mean())}


def _data_for(cell: Cell, method: str, problem: Problem) -> PUData:
    form = cell.form(method)
    split = problem.split
    x = split.columns if "raw_columns" in form.spec.needs else split.features(cell.training_of(method).compress_tails)
    if "true_classes" in form.spec.needs:
        return problem.supervised_data(x)
    return problem.data(x, form.assumed or problem.scenario, cell.given_prior)


def _learner_for(cell: Cell, method: str, seed: int) -> Learner:
    form = cell.form(method)
    spec = form.plugin.afresh(seed).specs[form.spec.name] if form.plugin else form.spec
    return spec.learner(spec.params(**cell.params.get(spec.name, {})), spec.settings(cell.training_of(method)))


def _checked_scores(trained: Trained, x: np.ndarray, method: str) -> np.ndarray:
    if not isinstance(trained, Trained):
        raise InputError(f"the learner of {method} must return a Trained from fit, such as Trained(score=function)")
    scores = np.asarray(trained.score(x))
    if scores.shape != (len(x),) or scores.dtype.kind != "f":
        raise InputError(
            f"the score of {method} must be one float for each row, positive from 0; "
            f"got {scores.dtype} of shape {scores.shape} for {len(x)} rows"
        )
    return scores


def _checked_curves(trained: Trained, method: str) -> dict[str, list[float | None]]:
    """They become columns of curves.csv."""
    for name in trained.curves:
        if not re.fullmatch(r"[A-Za-z]\w{0,39}", str(name), re.ASCII) or name in TAKEN:
            raise InputError(f"{method} has a curve {name!r}; give it a free name of letters, digits and '_'")
    if len(set(map(len, trained.curves.values()))) > 1:
        raise InputError(f"the curves of {method} differ in length; give each a value, or NaN, for every epoch")
    return {name: list(map(_rounded, curve)) for name, curve in trained.curves.items()}


def _mean(curve: list[float | None]) -> float | None:
    values = [value for value in curve if value is not None]
    return _rounded(np.mean(values)) if values and len(values) == len(curve) else None


def _metrics(
    scores: np.ndarray, is_positive: np.ndarray, resampled: np.ndarray, diverged: bool
) -> dict[str, dict[str, float | None]]:
    if diverged:
        return {"population": dict.fromkeys(METRICS), "resampled": dict.fromkeys(METRICS)}
    return {
        "population": evaluate(scores, is_positive),
        "resampled": evaluate(scores[resampled], is_positive[resampled]),
    }


def _rounded(value: float | np.floating | None) -> float | None:
    return None if value is None or not np.isfinite(value) else round(float(value), DECIMALS)
