"""One run: fit one learner to one sample, and score it."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from pulab._support import hardware
from pulab._support.files import replacing
from pulab._support.runtime import Runtime
from pulab.core.data import PUData
from pulab.core.learner import VALIDATION_FOLDS, Context, Learner, Scorer, Seeds, Trained
from pulab.errors import InputError
from pulab.methods.plugins import blaming
from pulab.study import origin
from pulab.study.grid import Cell
from pulab.study.metrics import METRICS, evaluate
from pulab.study.problem import Problem
from pulab.study.samples import Stream
from pulab.study.selection import RULES, merits
from pulab.study.store import Run, saved_file
from pulab.study.sweep import spell_all
from pulab.training.algorithms.learner import AlgorithmLearner
from pulab.training.learner import LossLearner
from pulab.training.monitor import TrainedNetwork
from pulab.training.stack.planning import fit_stack

DECIMALS = 5
TAKEN = ("dataset", "scenario", "c", "method", "seed", "setting", "epoch")  # by other columns of curves.csv
Role = Literal[
    "run",
    "tuning",  # a trial that scores held-out rows after its last epoch, and never sees the test split
    "selection",  # a trial that keeps, for each rule, the epoch that is best on held-out rows
]


class Outcome(NamedTuple):
    """A trained model, with its scores of the held-out rows and of the test split where a role needs them."""

    trained: Trained
    held: np.ndarray
    test: np.ndarray

    @property
    def diverged(self) -> bool:
        return self.trained.diverged or not (np.isfinite(self.held).all() and np.isfinite(self.test).all())


class Saving(NamedTuple):
    """Where the scores and the model go, if the cell saves them, and for a trial the rule whose epoch is kept."""

    place: Path
    rule: str = ""


class Attempt:
    """A run or a trial that is ready to train."""

    def __init__(
        self,
        cell: Cell,
        method: str,
        problem: Problem,
        runtime: Runtime,
        role: Role = "run",
        saving: Saving | None = None,
    ) -> None:
        self.cell = cell
        self.method = method
        self.problem = problem
        self.role = role
        self.saving = saving
        self.data = _data_for(cell, method, problem)
        self.is_positive = problem.y[problem.draw.test] == 1
        seeds = Seeds(problem.seed, Stream.WEIGHTS.torch_seed(problem.seed), Stream.BATCHES.torch_seed(problem.seed))
        self.context = Context(seeds=seeds, runtime=cell.runtime_of(method, runtime))
        if role != "run":
            self.data, validation = self.data.split(VALIDATION_FOLDS, seeds.batches)
            self.context = replace(self.context, validation=validation)
        if role != "tuning" and cell.curves:
            self.context = replace(self.context, callback=partial(_test_accuracy, self.test_rows, self.is_positive))
        with blaming(cell.plugins):
            source = cell.network_plugin(method)
            if source:
                backbone = source.afresh(problem.seed).backbones[cell.training_of(method).network]
                self.context = replace(self.context, backbone=backbone)
            self.learner = _learner_for(cell, method, problem.seed)
        if role == "selection" and isinstance(self.learner, LossLearner | AlgorithmLearner):
            self.context = replace(self.context, judge=self.judge)

    @property
    def test_rows(self) -> np.ndarray:
        return self.problem.split.test_rows(self.data.x)

    def judge(self, scores: np.ndarray) -> dict[str, float]:
        held = self.context.validation
        assert held
        scenario = "ss" if "true_classes" in self.cell.form(self.method).spec.needs else self.problem.scenario
        return merits(held, self.problem.y[held.rows] == 1, scenario, scores)

    def finish(self, trained: Trained) -> Run:
        """Without its origin."""
        if self.role != "selection":
            outcome = self._score(trained)
            run = self._describe(outcome)
            return replace(run, facts=run.facts | self._save(outcome))
        outcomes: dict[Any, tuple[Run, dict[str, float]]] = {}  # by epoch, as rules often agree
        by_rule = {}
        for rule in RULES:
            kept = self._best_by(rule, trained)
            epoch = kept.facts.get("kept_epoch")
            if epoch not in outcomes:
                outcome = self._score(kept)
                outcomes[epoch] = self._describe(outcome), {} if outcome.diverged else self.judge(outcome.held)
            run, own_merits = outcomes[epoch]
            of_epoch = {fact: run.facts[fact] for fact in ("kept_epoch", "validation_accuracy")}
            by_rule[rule] = {"merit": own_merits.get(rule), "metrics": run.metrics, "facts": of_epoch}
        saved = self._save(self._score(self._best_by(self.saving.rule, trained))) if self.saving else {}
        return replace(run, metrics={}, facts={**run.facts, **saved, "by_rule": by_rule})

    def _best_by(self, rule: str, trained: Trained) -> Trained:
        return trained.best_by(rule) if self.context.judge and isinstance(trained, TrainedNetwork) else trained

    def _save(self, outcome: Outcome) -> dict[str, list[str]]:
        """The facts that say what was."""
        if not self.saving or outcome.diverged:
            return {}
        if "scores" in self.cell.save:
            with replacing(saved_file(self.saving.place, "scores")) as temporary:
                np.savez_compressed(
                    temporary, row=self.problem.draw.test, positive=self.is_positive, score=outcome.test
                )
        if "models" in self.cell.save and not self._save_model(
            outcome.trained, saved_file(self.saving.place, "models")
        ):
            return {"saved": [what for what in self.cell.save if what != "models"], "unsavable": ["models"]}
        return {"saved": list(self.cell.save)}

    def _save_model(self, trained: Trained, path: Path) -> bool:
        from pulab.study.saved_model import write_model  # it needs scikit-learn's models, which are slow to import

        settings = self.cell.training_of(self.method)
        preprocessor = self.problem.split.preprocessors.get(settings.compress_tails)
        form = self.cell.form(self.method)
        is_ours = not form.plugin or isinstance(self.learner, LossLearner | AlgorithmLearner)
        return is_ours and write_model(path, trained, self.data, settings, preprocessor, is_built_in=not form.plugin)

    def _score(self, trained: Trained) -> Outcome:
        held = self.context.validation
        nothing = np.empty(0)
        return Outcome(
            trained,
            held=_checked_scores(trained, self.data.x[held.rows], self.method) if held else nothing,
            test=nothing if self.role == "tuning" else _checked_scores(trained, self.test_rows, self.method),
        )

    def _describe(self, outcome: Outcome) -> Run:
        trained = outcome.trained
        diverged = outcome.diverged
        curves = _checked_curves(trained, self.method)
        validation_accuracy = trained.facts.get("validation_accuracy")
        if self.context.validation:
            validation_accuracy = self.context.validation.accuracy(outcome.held)
        draw = self.problem.draw
        return Run(
            metrics={} if self.role == "tuning" else _metrics(outcome.test, self.is_positive, draw.resampled, diverged),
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
            origin={},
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
        _check_trained(models[0], first.method)
        seconds = (time.process_time() - started) / len(attempts)
        runs = [attempt.finish(trained) for attempt, trained in zip(attempts, models, strict=True)]
    made = {
        "hardware": hardware.describe(first.context.runtime.device),
        "software": origin.versions("pulab", "torch", "numba", "numpy"),
        "commit": origin.commit(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(seconds, 2),
        "stack": len(attempts),
    }
    return [replace(run, origin=made) for run in runs]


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


def _check_trained(trained: Trained, method: str) -> None:
    if not isinstance(trained, Trained):
        raise InputError(f"the learner of {method} must return a Trained from fit, such as Trained(score=function)")


def _checked_scores(trained: Trained, x: np.ndarray, method: str) -> np.ndarray:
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
    population = evaluate(scores, is_positive)
    is_whole = np.array_equal(np.sort(resampled), np.arange(len(scores)))  # as in ss data
    return {
        "population": population,
        "resampled": population if is_whole else evaluate(scores[resampled], is_positive[resampled]),
    }


def _rounded(value: float | np.floating | None) -> float | None:
    return None if value is None or not np.isfinite(value) else round(float(value), DECIMALS)
