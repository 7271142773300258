"""Fit a whole model: the prior if need be, the cross-fitted parts, and their calibration."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from pulab.classifier.fitted import About, Fitted
from pulab.classifier.options import Options
from pulab.core.checks import check_labeled_share
from pulab.core.data import PUData
from pulab.core.folds import FOLDS
from pulab.core.learner import Context, Learner, Seeds, Trained
from pulab.core.scenarios import is_one_sample
from pulab.errors import InputError
from pulab.estimation import ensemble
from pulab.estimation.calibration import Calibration
from pulab.estimation.crossfit import Folds
from pulab.estimation.priors import PriorEstimate, estimate_from_folds
from pulab.estimation.quality import estimate_quality
from pulab.networks.frozen import FrozenMLP
from pulab.networks.trees import TrainedTrees, Trees

WIDE_INTERVAL = 0.3
FEW_LABELED = 50
SHARED_ROWS = 0.5
PROBE_ROWS = 5000
SCORE_DEVIATION = 2
Progress = Callable[[str], None]


class Diverged(InputError):
    """A study counts it as a failed run."""


class Outcome(NamedTuple):
    model: Fitted
    # For each training row, from the models that never saw it: 1 if it is labeled, and NaN if none held it out.
    probabilities: np.ndarray
    warnings: list[str]


def check_prior(options: Options, labeled: np.ndarray) -> None:
    if options.prior != "auto":
        check_labeled_share(options.prior, labeled, options.scenario, slack=1 / len(labeled))  # a fold's is rounded


def learn(
    columns: np.ndarray,
    labeled: np.ndarray,
    categorical: Sequence[int],
    options: Options,
    seed: int,
    progress: Progress = lambda step: None,
) -> Outcome:
    folds = Folds.of(columns, labeled, categorical, seed, options.folds)
    members = _fit_rankers(folds, options, progress)
    estimate = None
    if options.prior == "auto":
        progress("Estimating the prior")
        estimate = _estimate_prior(folds, members, options)
    prior = float(estimate.prior) if estimate else options.prior
    data = replace(folds.data, assumed=options.scenario, prior=prior)
    learner = options.learner(len(data.rows))
    if learner:
        models = _cross_fit(learner, data, folds, options, progress)
        members["trees" if isinstance(models[0], Trees) else "network"] = models

    progress("Calibrating")
    held = data.take(folds.is_held)
    with ensemble.limited_threads(folds):
        scores = ensemble.held_out_scores(members, folds)
        calibration = Calibration.fit(scores, held.labeled, options.scenario, prior)
    logits = calibration.logits(scores)
    model = Fitted(
        preprocessor=folds.preprocessor,
        ensemble=ensemble.Ensemble(members, calibration),
        scenario=options.scenario,
        prior=prior,
        labeled_share=labeled.mean(),
        layout=None,
        about=About(
            parameters={**options.model_dump(mode="json", exclude={"method"}), "method": options.method_name},
            prior_estimate=asdict(estimate) if estimate else None,
            quality=estimate_quality(logits, held.labeled, held.groups, options.scenario, prior),
        ),
    )
    probabilities = np.full(len(labeled), np.nan)
    probabilities[folds.is_held] = expit(logits + model.shift("unlabeled"))
    probabilities[labeled] = 1
    return Outcome(model, probabilities, list(_warnings(data, logits, estimate)))


def _fit_rankers(folds: Folds, options: Options, progress: Progress) -> ensemble.Members:
    chosen = [kind for kind in ensemble.RANKERS if kind == options.method]
    members = {}
    for kind in ensemble.rankers_for(folds) if options.method == "auto" else chosen:
        progress("Fitting the linear model" if kind == "linear" else "Fitting boosted trees")
        members[kind] = ensemble.fit_ranker(kind, folds)
    return members


def _estimate_prior(folds: Folds, members: ensemble.Members, options: Options) -> PriorEstimate:
    """Always from the same models, so that with one seed the candidates of a search are scored with one prior."""
    if options.folds != FOLDS:
        return estimate_from_folds(folds.dealt_again(FOLDS), options.scenario)
    has_usual_models = list(members) == ensemble.rankers_for(folds)
    return estimate_from_folds(folds, options.scenario, members=members if has_usual_models else None)


def _cross_fit(
    learner: Learner, data: PUData, folds: Folds, options: Options, progress: Progress
) -> list[ensemble.Model]:
    from pulab._support import hardware  # torch takes seconds to import

    runtime = hardware.resolve(options.device, options.precision)
    splits = folds.splits()
    models = []
    for number, (rows, _) in enumerate(splits, 1):
        name = "nnpu" if options.method == "auto" else options.method_name
        progress(f"Training with {name}, fold {number} of {len(splits)}")
        weights, batches = np.random.default_rng([folds.seed, *rows[:50]]).integers(2**32, size=2).tolist()
        trained = learner.fit(data.take(rows), Context(seeds=Seeds(folds.seed, weights, batches), runtime=runtime))
        # Folds stop after different epochs, and so on different scales. One calibration must serve them all.
        probe = rows[:: 1 + len(rows) // PROBE_ROWS]
        deviation = float(trained.score(data.x[probe]).std())
        if trained.diverged or not np.isfinite(deviation):
            rate = options.training(len(data.rows)).learning_rate
            raise Diverged(f"training diverged at the learning rate {rate:g}; set a lower one")
        models.append(_frozen(trained, scale=SCORE_DEVIATION / deviation if deviation > 1e-9 else 1))
    return models


def _frozen(trained: Trained, scale: float) -> ensemble.Model:
    from pulab.training.monitor import TrainedNetwork

    if isinstance(trained, TrainedTrees):
        return trained.trees.scaled(scale)
    assert isinstance(trained, TrainedNetwork)
    return FrozenMLP.of(trained.module, trained.threshold, scale)


def _warnings(data: PUData, logits: np.ndarray, estimate: PriorEstimate | None) -> Iterator[str]:
    if estimate:
        lower, upper = estimate.interval
        if upper - lower > WIDE_INTERVAL:
            yield f"the data leaves the prior open between {lower:.2f} and {upper:.2f}; give one if you can"
    predicted = np.unique(logits > 0)
    if len(predicted) == 1:
        verdict, bias = ("positive", "high") if predicted[0] else ("negative", "low")
        yield (
            f"the model predicts one class for every row: {verdict}. Likely causes: the prior ({data.prior:.3g}) is "
            f"too {bias}, the scenario is the other one, the features say little about the class, or "
            f"{data.labeled.sum()} labeled rows are too few. The probabilities may still rank the rows well"
        )
    if data.labeled.sum() < FEW_LABELED:
        yield f"with {data.labeled.sum()} labeled rows, the model and its figures are rough"
    pool = data.groups[~data.labeled]
    in_pool = np.isin(data.groups[data.labeled], pool).mean()
    repeated_in_pool = (np.bincount(pool)[pool] > 1).mean()
    if is_one_sample(data.scenario) and in_pool > SHARED_ROWS > repeated_in_pool:
        yield f"{in_pool:.0%} of the positives are in the pool too. If they were not taken out, the scenario is cc"
