"""Fit each part of a model, once for each fold."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from pulab.classifier.options import Options
from pulab.core.data import PUData
from pulab.core.learner import Context, Learner, Seeds, Trained, check_trained, checked_scores
from pulab.errors import InputError
from pulab.estimation import ensemble, own, trees
from pulab.estimation.crossfit import Folds
from pulab.estimation.ensemble import Members, Model
from pulab.estimation.own import LiveModel
from pulab.estimation.threads import Progress, meanwhile
from pulab.methods.sealing import has_own_loop

PROBE_ROWS = 5000
SCORE_DEVIATION = 2


class Diverged(InputError):
    """The error of a network whose training diverged. A study counts it as a failed run."""


def fit_rankers(folds: Folds, options: Options, progress: Progress) -> Members:
    """The models of labeled against unlabeled rows, which need no prior."""
    if options.estimator is not None:
        progress(f"Fitting {type(options.estimator).__name__}")
        return {"own": own.cross_fit(options.estimator, folds)}
    if options.method == "trees":
        return {"boosted": trees.cross_fit(folds, progress)}
    if options.method not in ("auto", "linear"):
        return {}
    if options.method == "auto" and folds.is_sparse:
        return _fit_linear_and_trees(folds, progress)
    if not _has_trees_in_a_blend(folds, options):
        return _fit_linear(folds, progress)
    with meanwhile(partial(_fit_linear_and_trees, folds), progress) as others:
        as_labeled = replace(folds.data, assumed="ss", prior=folds.data.labeled_share)
        network = _train(
            "the network", partial(options.ranking_learner, len(folds.blocks)), as_labeled, folds, options, progress
        )
    return others.result() | network


def fit_method(data: PUData, folds: Folds, options: Options, progress: Progress) -> Members:
    """The PU method's models, if there is one, and its models of the chance of a label as "propensity"."""
    if not (options.spec and folds.featurizer.preprocessor) or _has_trees_in_a_blend(folds, options):
        return {}
    return _train(options.spec.name, partial(options.learner, len(data.rows)), data, folds, options, progress)


def of_truth(options: Options, folds: Folds) -> Members:
    """The models for the few rows whose truth is known. There `folds` has the positives as its labeled rows."""
    if options.estimator is not None:
        return {"own": own.cross_fit(options.estimator, folds)}
    return ensemble.fit_rankers(["linear"] if options.method == "linear" else ensemble.rankers_for(folds), folds)


def _has_trees_in_a_blend(folds: Folds, options: Options) -> bool:
    return options.method == "auto" and folds.is_table


def _fit_linear(folds: Folds, progress: Progress) -> Members:
    progress("Fitting the linear model")
    return ensemble.fit_rankers(["linear"], folds)


def _fit_linear_and_trees(folds: Folds, progress: Progress) -> Members:
    """Cross-fit the linear model and the trees.

    The trees come last, since they can use the core that the network leaves.
    """
    return _fit_linear(folds, progress) | {"boosted": trees.cross_fit(folds, progress)}


def _train(
    name: str, make_learner: Callable[[], Learner], data: PUData, folds: Folds, options: Options, progress: Progress
) -> Members:
    from pulab._support import hardware  # torch takes seconds to import

    runtime = hardware.resolve(options.device, options.precision)
    members = defaultdict(list)
    for number, (rows, _) in enumerate(folds.splits, 1):
        progress(f"Training {name}, fold {number} of {len(folds.splits)}")
        weights, batches = np.random.default_rng([folds.seed, *rows[:50]]).integers(2**32, size=2).tolist()
        context = Context(seeds=Seeds(folds.seed, weights, batches), runtime=runtime)
        sample = replace(folds.part(rows), assumed=data.assumed, prior=data.prior, groups=folds.blocks[rows])
        sample = replace(sample, negative=None if data.negative is None else data.negative[rows]).unweighted(batches)
        learner = make_learner()
        is_users = options.spec is options.method and has_own_loop(learner)
        trained = learner.fit(sample.alone() if is_users else sample, context)
        check_trained(trained, name)
        # Folds stop after different epochs, and so on different scales. One calibration must serve them all.
        probe = rows[:: 1 + len(rows) // PROBE_ROWS]
        deviation = float(checked_scores(trained, data.x[probe], name).std())
        if trained.diverged or not np.isfinite(deviation):
            rate = options.training(len(data.rows)).learning_rate
            raise Diverged(f"training diverged at the learning rate {rate:g}; set a lower one")
        is_rescaled = deviation > 1e-9 and not options.models_bias
        for kind, model in _members(trained, SCORE_DEVIATION / deviation if is_rescaled else 1).items():
            members[kind].append(model)
    return dict(members)


def _members(trained: Trained, scale: float) -> dict[str, Model]:
    exported = trained.export().members(scale) if trained.export else {}
    return exported or {"live": LiveModel(trained.score, scale)}
