"""One run: fit one learner to one sample, and score it."""

import time
from dataclasses import replace
from datetime import UTC, datetime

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

DECIMALS = 5


def train_run(cell: Cell, method: str, problem: Problem, runtime: Runtime, is_trial: bool = False) -> Run:
    """A trial holds rows out for its validation score, and never sees the test split."""
    data = _data_for(cell, method, problem)
    test = problem.test_rows(data.x)
    is_positive = problem.y[problem.draw.test] == 1
    seeds = Seeds(problem.seed, Stream.WEIGHTS.torch_seed(problem.seed), Stream.BATCHES.torch_seed(problem.seed))
    context = Context(seeds=seeds, runtime=cell.runtime_of(method, runtime))

    def test_accuracy(score: Scorer) -> dict[str, float]:
        return {"test_accuracy": float(((score(test) >= 0) == is_positive).mean())}

    if is_trial:
        data, validation = data.split(VALIDATION_FOLDS, seeds.batches)
        context = replace(context, validation=validation)
    elif cell.curves:
        context = replace(context, callback=test_accuracy)

    started = time.process_time()  # of the core: other work on the machine does not count
    with hardware.one_thread(), blaming(cell.plugins):
        trained = _learner_for(cell, method, problem.seed).fit(data, context)
        scored = data.x[context.validation.rows] if context.validation else test
        scores = _checked_scores(trained, scored, method)
    seconds = time.process_time() - started
    diverged = trained.diverged or not np.isfinite(scores).all()

    curves = {name: [round(value, DECIMALS) for value in curve] for name, curve in trained.curves.items()}
    validation_accuracy = trained.facts.get("validation_accuracy")
    if context.validation:
        validation_accuracy = context.validation.accuracy(scores)
    return Run(
        metrics={} if is_trial else _metrics(scores, is_positive, problem.draw.resampled, diverged),
        facts={
            "prior": problem.prior,
            "n_labeled": int(problem.draw.labeled.sum()),
            "n_unlabeled": int((~problem.draw.labeled).sum()),
            "surrogate_share": _rounded(np.mean(curves["surrogate_share"]) if "surrogate_share" in curves else None),
            "used_prior": _rounded(data.prior),
            "kept_epoch": trained.facts.get("kept_epoch"),
            "validation_accuracy": None if diverged else _rounded(validation_accuracy),
            "learning_rate": cell.training.learning_rate,
        },
        curves={} if diverged else curves,
        origin={
            "hardware": hardware.describe(context.runtime.device),
            "software": origin.versions("pulab", "torch", "numba", "numpy"),
            "commit": origin.commit(),
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(seconds, 2),
        },
    )


def _data_for(cell: Cell, method: str, problem: Problem) -> PUData:
    form = cell.form(method)
    x = problem.columns if "raw_columns" in form.spec.needs else problem.features(cell.training.compress_tails)
    if "true_classes" in form.spec.needs:
        return problem.supervised_data(x)
    return problem.data(x, form.assumed or problem.scenario, cell.given_prior)


def _learner_for(cell: Cell, method: str, seed: int) -> Learner:
    form = cell.form(method)
    spec = form.plugin.afresh(seed).specs[form.spec.name] if form.plugin else form.spec
    return spec.learner(spec.params(**cell.params.get(spec.name, {})), spec.settings(cell.training))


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
    return None if value is None else round(float(value), DECIMALS)
