"""Fit a whole model: the prior if need be, the cross-fitted parts, and their calibration."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from pulab.classifier.fitted import Fitted
from pulab.classifier.options import Options
from pulab.core.checks import check_labeled_share
from pulab.estimation import ensemble
from pulab.estimation.calibration import Calibration
from pulab.estimation.crossfit import FOLDS, Inputs, Sample
from pulab.estimation.priors import PriorEstimate, estimate_from_inputs
from pulab.estimation.quality import estimate_quality
from pulab.networks import frozen as network
from pulab.tables.columns.layout import Layout

WIDE_INTERVAL = 0.3
Progress = Callable[[str], None]


class Outcome(NamedTuple):
    model: Fitted
    # For each training row, from the models that never saw it: 1 if it is labeled, and NaN if none held it out.
    probabilities: np.ndarray
    warnings: list[str]


def learn(
    columns: np.ndarray, labeled: np.ndarray, layout: Layout | None, options: Options, seed: int, progress: Progress
) -> Outcome:
    scenario = options.scenario
    prior = options.prior
    estimate = None
    if prior != "auto":
        check_labeled_share(prior, labeled, scenario, slack=1 / len(labeled))  # a fold's share is rounded
    inputs = Inputs.fit(columns, layout.categorical if layout else ())
    sample = inputs.sample(columns, labeled, seed, options.folds)

    usual = ensemble.rankers_for(sample)
    kinds = usual if options.method == "auto" else [kind for kind in ensemble.RANKERS if kind == options.method]
    members = {}
    for kind in kinds:
        progress(f"Fitting the {kind} model" if kind == "linear" else "Fitting boosted trees")
        members[kind] = ensemble.fit_ranker(kind, sample)
    if prior == "auto":
        progress("Estimating the prior")
        # Always from the same models, so that the candidates of a search are scored with the same prior.
        has_them = kinds == usual and options.folds == FOLDS
        basis = sample if options.folds == FOLDS else inputs.sample(columns, labeled, seed)
        estimate = estimate_from_inputs(basis, scenario, members=members if has_them else None)
        prior = float(estimate.prior)
    if options.network_method:
        members["network"] = _fit_networks(sample, options, prior, progress)

    progress("Calibrating")
    held = sample.is_held
    with ensemble.limited_threads(sample):
        scores = ensemble.held_out_scores(members, sample)
        calibration = Calibration.fit(scores, labeled[held], scenario, prior)
    logits = calibration.logits(scores)
    method = options.method if isinstance(options.method, str) else options.method.name
    about = {
        "parameters": {**options.model_dump(mode="json", exclude={"method"}), "method": method},
        "prior_estimate": estimate and asdict(estimate),
        "quality": estimate_quality(logits, labeled[held], sample.groups[held], scenario, prior),
    }
    model = Fitted(inputs, ensemble.Ensemble(members, calibration), scenario, prior, labeled.mean(), layout, about)
    probabilities = np.full(len(labeled), np.nan)
    probabilities[held] = expit(logits + model.shift("unlabeled"))
    probabilities[labeled] = 1
    return Outcome(model, probabilities, list(_warnings(logits, prior, estimate, labeled)))


def _fit_networks(sample: Sample, options: Options, prior: float, progress: Progress) -> Sequence[ensemble.Model]:
    from pulab._support import hardware  # torch takes seconds to import

    method = options.network_method
    splits = sample.splits()
    networks = []
    assert method
    settings = options.training(len(sample.x))
    runtime = hardware.resolve(options.device, options.precision)
    for fold, (rows, _) in enumerate(splits, 1):
        progress(f"Training the network with {method.name}, fold {fold} of {len(splits)}")
        networks.append(network.fit_fold(sample, rows, method, options.scenario, prior, settings, runtime))
    return networks


def _warnings(logits: np.ndarray, prior: float, estimate: PriorEstimate | None, labeled: np.ndarray) -> Iterator[str]:
    if estimate and estimate.interval[1] - estimate.interval[0] > WIDE_INTERVAL:
        lower, upper = estimate.interval
        yield f"the data leaves the prior open between {lower:.2f} and {upper:.2f}; give one if you can"
    calls = np.unique(logits > 0)
    if len(calls) == 1:
        yield (
            f"the model predicts one class for every row: {'positive' if calls[0] else 'negative'}. Likely causes: the "
            f"prior ({prior:.3g}) is too {'high' if calls[0] else 'low'}, the scenario is the other one, the features "
            f"say little about the class, or {labeled.sum()} labeled rows are too few. The probabilities may still "
            "rank the rows well"
        )
