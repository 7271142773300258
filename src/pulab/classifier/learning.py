"""Fit a whole model: the prior if need be, the cross-fitted parts, and their calibration."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from pulab.classifier import members as fitting
from pulab.classifier.fitted import About, Fitted
from pulab.classifier.options import Options
from pulab.core.checks import check_labeled_share
from pulab.core.data import PUData
from pulab.core.folds import FOLDS
from pulab.core.scenarios import is_one_sample, population_logit, population_rows, prior_of_part, unlabeled_shift
from pulab.estimation import ensemble
from pulab.estimation.calibration import Calibration
from pulab.estimation.crossfit import Dealt, Folds, as_seed
from pulab.estimation.ensemble import Ensemble, Model
from pulab.estimation.hidden import hidden_positives
from pulab.estimation.observations import Observations
from pulab.estimation.priors import PriorEstimate, estimate_from_folds
from pulab.estimation.quality import Estimate, estimate_quality, has_signal
from pulab.estimation.threads import Progress, one_thread, silently
from pulab.tables.columns.layout import Field, Layout

FEWEST_FOR_QUALITY = 10  # rows of each kind


class Outcome(NamedTuple):
    model: Fitted
    folds: Folds
    held: PUData  # the rows that were held out, with the scenario and their prior
    logits: np.ndarray  # theirs, from the models that never saw them
    # For each training row: 1 if it is labeled, else its probability given that, and NaN if no fold held it out.
    probabilities: np.ndarray
    estimate: PriorEstimate | None


def check_prior(options: Options, given: Observations) -> None:
    if options.prior != "auto":
        share = float(np.average(given.labeled, weights=given.weight))
        check_labeled_share(options.prior, share, options.scenario, 1 / len(given.labeled))  # a fold's is rounded


def learn(given: Observations, options: Options, seed: int | None, progress: Progress = silently) -> Outcome:
    """Without a seed the models are random, but the prior is not: the candidates of a search must share it."""
    dealt = Dealt(as_seed(None) if seed is None else seed, options.folds)
    folds = Folds.of(given, dealt, options.featurizer_for(given))
    members = fitting.fit_rankers(folds, options, progress)
    by_kind = ensemble.held_out_by_kind(members, folds)
    estimate = None
    if options.prior == "auto" and not options.has_own_prior:
        progress("Estimating the prior")
        estimate = _estimate_prior(given, folds, by_kind, options, as_seed(0) if seed is None else seed)
    prior = float(estimate.prior) if estimate else np.nan if options.prior == "auto" else options.prior
    data = replace(folds.data, assumed=options.scenario, prior=prior)
    of_method = fitting.fit_method(data, folds, options, progress)
    propensities = of_method.pop("propensity", ())
    members |= of_method
    scores = np.column_stack([*(by_kind | ensemble.held_out_by_kind(of_method, folds)).values()])

    progress("Calibrating")
    held = replace(data.take(folds.held.rows), prior=float(_among_held(prior, data, folds)))
    with one_thread():
        calibration = Calibration.unchanged() if options.models_bias else Calibration.fit(scores, held)
    logits, if_unlabeled = _held_out_logits(calibration.logits(scores), propensities, folds, held)
    held = held.scored(logits)
    data = replace(data, likeness=held.likeness)
    if options.has_own_prior:
        prior = held.mean(expit(logits), population_rows(held.labeled, held.scenario))
        data, held = replace(data, prior=prior), replace(held, prior=prior)
    model = Fitted(
        featurizer=folds.featurizer,
        ensemble=Ensemble(members, calibration),
        propensities=propensities,
        scenario=options.scenario,
        prior=data.prior,
        labeled_share=data.labeled_share,
        layout=given.layout,
        about=_about(options, data, held, logits, estimate),
    )
    if given.kept is not None:
        model.about["kept"] = given.kept
    if folds.is_table and isinstance(given.x, np.ndarray):
        names = map(str, given.kept or range(given.x.shape[1]))
        model.about["usual"] = (given.layout or Layout(tuple(map(Field, names)))).usual_values(given.x)
    if not options.models_bias:
        with one_thread():
            model.about["quality"] = _quality(scores, data, folds, held, estimate)
    probabilities = np.full(len(data.rows), np.nan)
    probabilities[held.rows] = expit(if_unlabeled)
    probabilities[data.labeled] = 1
    return Outcome(model, folds, held, logits, probabilities, estimate)


def _held_out_logits(
    calibrated: np.ndarray, propensities: Sequence[Model], folds: Folds, held: PUData
) -> tuple[np.ndarray, np.ndarray]:
    """As rows of the population, and as rows that stayed unlabeled."""
    if not propensities:
        return calibrated, calibrated + unlabeled_shift(held.labeled_share, held.prior, held.scenario)
    log_unlabeled = log_expit(-ensemble.held_out_scores({"propensity": propensities}, folds)[:, 0])
    return population_logit(calibrated, log_unlabeled, held.scenario), calibrated + log_unlabeled


def _estimate_prior(
    given: Observations, folds: Folds, scores: dict[str, np.ndarray], options: Options, seed: int
) -> PriorEstimate:
    """From the same folds and models whatever the other parameters, unless the user brings their own of those."""
    if options.estimator is not None:
        return estimate_from_folds(folds, options.scenario, scores=scores["own"][:, None])
    usual = folds
    if folds.featurizer.preprocessor and not isinstance(given.x, np.ndarray):  # a sparse matrix was made dense
        usual = Folds.of(given, Dealt(seed))
    elif not (given.splits or folds.is_by_time) and (folds.seed, options.folds) != (seed, FOLDS):
        usual = folds.dealt_again(Dealt(seed))
    kinds = ensemble.rankers_for(usual)
    scores = scores if usual is folds else {}
    missing = ensemble.fit_rankers([kind for kind in kinds if kind not in scores], usual)
    scores = scores | ensemble.held_out_by_kind(missing, usual)
    return estimate_from_folds(usual, options.scenario, scores=np.column_stack([scores[kind] for kind in kinds]))


def _among_held(prior: Any, data: PUData, folds: Folds) -> Any:
    return prior_of_part(prior, data.labeled_share, folds.held.labeled_share, data.scenario)


def _quality(
    scores: np.ndarray, data: PUData, folds: Folds, held: PUData, estimate: PriorEstimate | None
) -> dict[str, Estimate]:
    """By time, only the newest period is scored as future rows will be: by a model of earlier ones."""
    interval = _among_held(np.array(estimate.interval), data, folds) if estimate else None
    if not folds.is_by_time:
        logits = Calibration.cross_fitted(scores, held, folds.blocks[held.rows], folds.seed)
        return estimate_quality(logits, held, None if interval is None else tuple(interval))
    is_newest = np.isin(held.rows, folds.splits[-1].held)
    newest = held.take(is_newest)
    if min(newest.labeled.sum(), (~newest.labeled).sum()) < FEWEST_FOR_QUALITY:
        return {}
    earlier = held.take(~is_newest).with_labeled_share(held.labeled_share)
    logits = Calibration.fit(scores[~is_newest], earlier).logits(scores[is_newest])
    # Both the prior and the rate of labelling may have moved. The scores tell which.
    prior = newest.mean(expit(logits), population_rows(newest.labeled, newest.scenario))
    prior = max(prior, newest.labeled_share) if is_one_sample(newest.scenario) else prior
    ends = None if interval is None else tuple(interval * prior / held.prior)
    return estimate_quality(logits, replace(newest, prior=prior), ends)


def _about(options: Options, data: PUData, held: PUData, logits: np.ndarray, estimate: PriorEstimate | None) -> About:
    hidden = hidden_positives(data, estimate)
    if options.has_own_prior:  # only the product of the class and the chance of a label is observed
        hidden = hidden._replace(lower=0.0, upper=float(data.weights[~data.labeled].sum()))
    return About(
        parameters=options.as_saved(),
        prior_estimate=asdict(replace(estimate, histogram=None)) if estimate else None,
        quality={},
        has_signal=has_signal(logits, held),
        hidden_positives=hidden,
    )
