"""Give a task's learner its data, train it, and describe what it learned."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np
import torch

from pulab._support import hardware
from pulab._support.files import digest, is_disk_full, replacing
from pulab._support.runtime import Runtime
from pulab.core.data import PUData
from pulab.core.learner import VALIDATION_FOLDS, Context, Learner, Scorer, Seeds, Trained, check_trained, checked_scores
from pulab.core.scenarios import population_rows
from pulab.errors import InputError
from pulab.methods.plugins import cause_of
from pulab.methods.sealing import sealed
from pulab.study.config.selection import RULES, merits
from pulab.study.config.sweep import spell_all
from pulab.study.metrics import prior_cut
from pulab.study.running import origin
from pulab.study.running.scoring import check_not_probabilities, checked_curves, mean_of, metrics_of, rounded
from pulab.study.running.task import Task
from pulab.study.samples.draws import Stream
from pulab.study.samples.problem import Problem
from pulab.study.storage.folders import CHECKPOINTS
from pulab.study.storage.store import Run, saved_file
from pulab.training.stack.planning import fit_stack

ROWS_FOR_A_CUT = 2000  # the share above it is then within about a point of the prior


class ReadyTask:
    """A task that is ready to train: its `learner`, with the `data` and the `context` for it."""

    def __init__(self, task: Task, problem: Problem, runtime: Runtime) -> None:
        self.task = task
        self.problem = problem
        self.variant = task.cell.variant(task.method)
        self.training = task.cell.training_of(task.method)
        self.is_positive = problem.y[problem.draw.test] == 1
        self.data = self._data()
        seeds = Seeds(task.seed, Stream.WEIGHTS.torch_seed(task.seed), Stream.BATCHES.torch_seed(task.seed))
        validation = None
        if task.is_trial:
            self.data, validation = self.data.split(VALIDATION_FOLDS, seeds.batches)
        network_plugin = task.cell.network_plugin(task.method)
        view_plugin = task.cell.augmentation_plugin(task.method)
        views = view_plugin.afresh(task.seed) if view_plugin else None
        has_curve = task.cell.has_test_curve(task.method)
        # A run has one key with and without a test curve, and under any version, but not one state.
        self.checkpoint = CHECKPOINTS / digest(task.key, has_curve, origin.versions("pulab", "torch"))
        self.context = Context(
            seeds=seeds,
            runtime=task.cell.runtime_of(task.method, runtime),
            validation=validation,
            callback=partial(_test_accuracy, self._test_rows, self.is_positive) if has_curve else None,
            backbone=network_plugin.afresh(task.seed).backbones[self.training.network] if network_plugin else None,
            augmentation=views.augmentations[self.training.augmentation] if views else None,
            checkpoint=self.checkpoint,
            judge=self._judge if task.is_trial and "judge" in self.variant.spec.needs else None,
        )
        self.learner = self._learner()

    def finish(self, trained: Trained) -> Run:
        """Return the run or the trial, still without its origin."""
        if not self.task.is_trial:
            run, _ = self._score(trained, saves=True)
            return run
        by_epoch: dict[Any, tuple[Run, dict[str, float]]] = {}  # rules often agree
        by_rule = {}
        for rule in sorted(RULES, key=lambda rule: rule != self.task.rule):
            kept = trained.by_rule(rule) if trained.by_rule else trained
            epoch = kept.facts.get("kept_epoch")
            if epoch not in by_epoch:
                by_epoch[epoch] = self._score(kept, saves=rule == self.task.rule)
            run, by_merit = by_epoch[epoch]
            of_epoch = {fact: run.facts[fact] for fact in ("kept_epoch", "validation_accuracy", "prior_cut")}
            by_rule[rule] = {"merit": by_merit.get(rule), "metrics": run.metrics, "facts": of_epoch}
        if not self.problem.has_training_truth:  # then the oracle has nothing to choose by
            by_rule["oracle"] |= {"merit": None, "metrics": metrics_of(None, self.is_positive, np.empty(0))}
        run, _ = next(iter(by_epoch.values()))
        return replace(run, metrics={}, facts={**run.facts, "by_rule": by_rule})

    def failed(self, error: Exception) -> Run:
        metrics = metrics_of(None, self.is_positive, self.problem.draw.resampled)
        return Run(metrics, {**self._facts, "kept_epoch": None, "failure": cause_of(error)}, curves={}, origin={})

    @property
    def _facts(self) -> dict[str, Any]:
        labeled = self.problem.draw.labeled
        counts = {"n_labeled": int(labeled.sum()), "n_unlabeled": int((~labeled).sum())}
        return {"prior": self.problem.prior, **counts, "used_prior": rounded(self.data.prior)}

    @property
    def _test_rows(self) -> np.ndarray:
        return self.problem.split.test_rows(self.data.x)

    @property
    def _params(self) -> dict[str, Any]:
        return self.task.cell.params.get(self.variant.spec.name, {})

    def _data(self) -> PUData:
        needs = self.variant.spec.needs
        split = self.problem.split
        x = split.columns if "raw_columns" in needs else split.features(self.training.compress_tails)
        if "true_classes" in needs:
            return self.problem.supervised_data(x)
        cell = self.task.cell
        data = self.problem.data(x, self.variant.assumed or self.problem.scenario, cell.given_prior)
        wanted = cell.n_negative_of(self.task.method)
        return self.problem.with_negatives(data, wanted, cell.negatives) if wanted else data

    def _learner(self) -> Learner:
        spec, _, plugin = self.variant
        spec = plugin.afresh(self.task.seed).specs[spec.name] if plugin else spec
        make = partial(spec.learner, spec.params(**self._params), spec.settings(self.training))
        return sealed(make, self.task.method) if plugin else make()

    def _judge(self, scores: np.ndarray) -> dict[str, float]:
        held = self.context.validation
        assert held
        scenario = "ss" if "true_classes" in self.variant.spec.needs else self.problem.scenario
        return merits(held, self.problem.y[held.rows], scenario, scores)

    def _score(self, trained: Trained, saves: bool) -> tuple[Run, dict[str, float]]:
        """Return the run of this model and, for a trial, its merit by each rule."""
        method = self.task.method
        held = self.context.validation
        held_scores = checked_scores(trained, self.data.x[held.rows], method) if held else np.empty(0)
        scores = checked_scores(trained, self._test_rows, method)
        diverged = trained.diverged or not (np.isfinite(held_scores).all() and np.isfinite(scores).all())
        if self.variant.plugin and "callback" not in self.variant.spec.needs:
            check_not_probabilities(scores, method)
        curves = checked_curves(trained, method)
        validation_accuracy = held.accuracy(held_scores) if held else trained.facts.get("validation_accuracy")
        cut = None if diverged else self._prior_cut(trained, held_scores)
        facts: dict[str, Any] = {
            **self._facts,
            "prior_cut": cut,
            "surrogate_share": mean_of(curves.get("surrogate_share", [])),
            "kept_epoch": trained.facts.get("kept_epoch"),
            "validation_accuracy": None if diverged else rounded(validation_accuracy),
            "learning_rate": self.training.learning_rate,
            "params": spell_all(self._params),
        }
        if saves and self.task.cell.save and not diverged:
            facts |= self._save(trained, scores)
        metrics = metrics_of(None if diverged else scores, self.is_positive, self.problem.draw.resampled, cut)
        run = Run(metrics, facts, curves={} if diverged else curves, origin={})
        return run, self._judge(held_scores) if held and not diverged else {}

    def _prior_cut(self, trained: Trained, held_scores: np.ndarray) -> float | None:
        """Find the prior's threshold on the population's held-out rows, or else its training rows. Never test rows."""
        held = self.context.validation
        if held:
            return prior_cut(held_scores[population_rows(held.labeled, held.scenario)], self.data.prior)
        rows = self.data.population
        spread = np.linspace(0, len(rows) - 1, min(len(rows), ROWS_FOR_A_CUT), dtype=int)
        scores = checked_scores(trained, self.data.x[rows[spread]], self.task.method)
        return prior_cut(scores, self.data.prior) if np.isfinite(scores).all() else None

    def _save(self, trained: Trained, scores: np.ndarray) -> dict[str, list[str]]:
        """Write the run's files, and return the facts that list them."""
        from pulab.study.storage.saved_model import SavedModel  # it needs scikit-learn, which is slow to import

        wanted = self.task.cell.save
        if "scores" in wanted:
            with replacing(saved_file(self.task.place, "scores")) as temporary:
                np.savez_compressed(temporary, row=self.problem.draw.test, positive=self.is_positive, score=scores)
        if "models" in wanted:
            if not trained.export:
                return {"saved": [what for what in wanted if what != "models"], "unsavable": ["models"]}
            split = self.problem.split
            preprocessor = None if self.data.x is split.columns else split.preprocessors[self.training.compress_tails]
            model = SavedModel(trained.export(), preprocessor, self.data.x.shape[1], split.fitted_columns)
            model.write(saved_file(self.task.place, "models"))
        return {"saved": list(wanted)}


def train_together(fits: Sequence[ReadyTask], on_failure: Callable[[Exception], object] | None = None) -> list[Run]:
    """Train one task, or several as a stack whose time they share equally.

    With `on_failure`, a method's error fails these runs alone.
    """
    first = fits[0]
    started = time.process_time()  # of the core: other work on the machine does not count
    try:
        with hardware.one_thread():
            models = fit_stack(fits) if len(fits) > 1 else [first.learner.fit(first.data, first.context)]
            check_trained(models[0], first.task.method)
            seconds = (time.process_time() - started) / len(fits) + models[0].earlier_seconds
            runs = [fit.finish(trained) for fit, trained in zip(fits, models, strict=True)]
    except Exception as error:
        if not on_failure or _is_the_machines(error):
            raise
        on_failure(error)
        seconds = (time.process_time() - started) / len(fits)
        runs = [fit.failed(error) for fit in fits]
    made = {
        "hardware": hardware.describe(first.context.runtime.device),
        "software": origin.versions("pulab", "torch", "numba", "numpy"),
        "commit": origin.commit(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(seconds, 2),
        "stack": len(fits),
    }
    return [replace(run, origin=made) for run in runs]


def _is_the_machines(error: Exception) -> bool:
    """Check whether the machine caused an error. The job then fails, and can be run again with more memory."""
    is_the_devices = isinstance(error, InputError) and error.key == "device"
    is_the_gpus = isinstance(error, torch.OutOfMemoryError) or "CUDA error" in str(error)
    return is_the_devices or is_the_gpus or isinstance(error, MemoryError) or is_disk_full(error)


def _test_accuracy(test: np.ndarray, is_positive: np.ndarray, score: Scorer) -> dict[str, float]:
    return {"test_accuracy": float(((score(test) >= 0) == is_positive).mean())}
