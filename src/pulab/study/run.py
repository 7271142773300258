"""One run: train one method on one sample, and score it."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np

from pulab._support import hardware
from pulab.core.scenarios import Scenario, population_rows, prior_from_share
from pulab.core.scoring import METRICS
from pulab.core.settings import Runtime
from pulab.methods import ORACLE
from pulab.methods.plugins import blaming, find_method
from pulab.study import origin
from pulab.study.grid import Cell
from pulab.study.labelling import relabel
from pulab.study.metrics import evaluate
from pulab.study.samples import Sample, Stream
from pulab.study.store import Run
from pulab.study.sweep import HIGHEST_PRIOR, Labelling, scaled_prior
from pulab.tables.preprocessing import Preprocessor
from pulab.training.fitting import Scorer, Task, fit

CURVE_DECIMALS = 5


class Problem:
    """What the runs of one seed and one labelling share.

    `x` holds a table's columns, of which some are `categorical`, or embeddings if that is None.
    Embeddings may be a mapped file: on a CPU, batches are read from it and no copy is made.
    """

    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        categorical: Sequence[int] | None,
        sample: Sample,
        scenario: Scenario,
        labelling: Labelling,
        seed: int,
    ) -> None:
        self.columns = x
        self.categorical = categorical
        self.x = x if categorical is None else Preprocessor.fit(x[sample.train], categorical).transform(x)
        if labelling != "random":
            sample = relabel(sample, self.x, y, scenario, labelling, Stream.LABELLING.generator(seed))
        self.y = y
        self.sample = sample
        self.scenario = scenario
        self.seed = seed
        self.prior = float(y[sample.train].mean())

    def task(self, assumed: Scenario, given_prior: str) -> Task:
        rows = self.sample.rows
        labeled = self.sample.labeled
        if given_prior == "estimated":
            prior = min(HIGHEST_PRIOR, float(prior_from_share(self._positive_share, labeled.mean(), assumed)))
        else:
            prior = scaled_prior(self.prior, given_prior)
        return Task(rows, labeled, rows, assumed, prior)

    def supervised_task(self) -> Task:
        """The sample of the population with its true classes, which is ss data at c = 1."""
        rows = self.sample.rows[population_rows(self.sample.labeled, self.scenario)]
        return Task(rows, self.y[rows] == 1, rows, "ss", self.prior)

    @cached_property
    def _positive_share(self) -> float:
        from pulab.estimation.crossfit import Inputs
        from pulab.estimation.priors import estimate_from_inputs

        columns = self.columns[self.sample.rows]
        inputs = Inputs.fit(columns, self.categorical or ())
        data = inputs.sample(columns, self.sample.labeled, Stream.PRIOR.torch_seed(self.seed))
        return estimate_from_inputs(data, self.scenario).unlabeled_positive_share


def train_run(cell: Cell, method_id: str, problem: Problem, runtime: Runtime, is_trial: bool = False) -> Run:
    """A trial holds rows out for its validation score, and never sees the test split."""
    method, assumed = find_method(method_id, cell.plugins)
    sample = problem.sample
    is_positive = problem.y[problem.sample.test] == 1
    task = (
        problem.supervised_task() if method is ORACLE else problem.task(assumed or problem.scenario, cell.given_prior)
    )
    seeds = Stream.WEIGHTS.torch_seed(problem.seed), Stream.BATCHES.torch_seed(problem.seed)

    def watch(score: Scorer) -> dict[str, float]:
        return {"test_accuracy": float(((score(sample.test) >= 0) == is_positive).mean())}

    started = time.process_time()  # of the core: other work on the machine does not count
    with hardware.one_thread(), hardware.flushing_denormals(), blaming(cell.plugins):
        watcher = watch if cell.curves and not is_trial else None
        result = fit(problem.x, task, method, cell.training, runtime, seeds, is_trial, watcher)
        scores = np.zeros(0) if is_trial else result.score(sample.test)
    diverged = result.diverged or not np.isfinite(scores).all()
    curves = {name: [round(value, CURVE_DECIMALS) for value in curve] for name, curve in result.curves.items()}
    test_sets: dict[str, Any] = {} if is_trial else {"population": slice(None), "resampled": sample.resampled}
    validation = None if diverged else result.validation_accuracy
    return Run(
        metrics={
            name: dict.fromkeys(METRICS) if diverged else evaluate(scores[chosen], is_positive[chosen])
            for name, chosen in test_sets.items()
        },
        facts={
            "prior": problem.prior,
            "n_labeled": int(sample.labeled.sum()),
            "n_unlabeled": int((~sample.labeled).sum()),
            "surrogate_share": round(float(np.mean(curves["surrogate_share"])), CURVE_DECIMALS),
            "used_prior": round(task.prior, CURVE_DECIMALS),
            "kept_epoch": result.epoch,
            "validation_accuracy": validation and round(float(validation), CURVE_DECIMALS),
            "learning_rate": cell.training.learning_rate,
        },
        curves={} if diverged else curves,
        origin={
            "hardware": hardware.describe(runtime.device),
            "software": origin.versions("pulab", "torch", "numba", "numpy"),
            "commit": origin.commit(),
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(time.process_time() - started, 2),
        },
    )
