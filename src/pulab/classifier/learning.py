"""Fit a model to the labels: the prior if need be, the cross-fitted parts, and their calibration."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
from scipy.special import expit, log_expit

from pulab.classifier import members as fitting
from pulab.classifier.fitted import About, Fitted
from pulab.classifier.options import Options
from pulab.classifier.outcome import Outcome
from pulab.core.data import PUData
from pulab.core.folds import FOLDS
from pulab.core.scenarios import population_logit, population_rows, prior_of_part, unlabeled_shift
from pulab.estimation import ensemble
from pulab.estimation.calibration import Calibration
from pulab.estimation.crossfit import Dealt, Folds, as_seed
from pulab.estimation.ensemble import Ensemble, Model
from pulab.estimation.observations import Observations
from pulab.estimation.priors import PriorEstimate, estimate_from_folds
from pulab.estimation.quality import has_signal
from pulab.estimation.threads import Progress, one_thread, silently
from pulab.tables.columns.layout import Field, Layout
from pulab.tables.frames import MOST_TABLE_COLUMNS


def learn(given: Observations, options: Options, seed: int | None, progress: Progress = silently) -> Outcome:
    """Without a seed the models are random, but the prior is not: the candidates of a search must share it."""
    dealt = Dealt(as_seed(None) if seed is None else seed, options.folds)
    folds = Folds.of(given, dealt, options.featurizer_for(given))
    members = fitting.fit_rankers(folds, options, progress)
    by_kind = ensemble.held_out_by_kind(members, folds)
    estimate = None
    prior = np.nan
    if options.has_outside_figure:
        prior = options.outside_priors(folds.data.labeled_share).value
    elif not options.has_own_prior:
        progress("Estimating the prior")
        estimate = _estimate_prior(given, folds, by_kind, options, as_seed(0) if seed is None else seed)
        prior = float(estimate.prior)
    data = replace(folds.data, assumed=options.scenario, prior=prior)
    negative = given.known and given.known.is_checked & (given.known.truth == 0)
    of_method = fitting.fit_method(replace(data, negative=negative), folds, options, progress)
    propensities = of_method.pop("propensity", ())
    scores = np.column_stack([*(by_kind | ensemble.held_out_by_kind(of_method, folds)).values()])

    progress("Calibrating")
    among_held = prior_of_part(prior, data.labeled_share, folds.held.labeled_share, data.scenario)
    held = replace(data.take(folds.held.rows), prior=float(among_held))
    with one_thread():
        calibration = Calibration.unchanged() if options.models_bias else Calibration.fit(scores, held)
    logits, if_unlabeled, of_a_label = _held_out_logits(calibration.logits(scores), propensities, folds, held)
    held = held.scored(logits)
    if options.has_own_prior:
        prior = held.mean(expit(logits), population_rows(held.labeled, held.scenario))
        held = replace(held, prior=prior)
    layout = _layout_of(given, folds)
    model = Fitted(
        featurizer=folds.featurizer,
        ensemble=Ensemble(members | of_method, calibration),
        propensities=propensities,
        scenario=options.scenario,
        prior=prior,
        labeled_share=data.labeled_share,
        layout=given.layout,
        typical=layout.typical_values(given.x) if layout and len(layout.fields) <= MOST_TABLE_COLUMNS else None,
        about=_about(given, folds, options, estimate, has_signal(of_a_label, held)),
    )
    return Outcome(model, folds, held, scores, logits, if_unlabeled, estimate)


def _held_out_logits(
    calibrated: np.ndarray, propensities: Sequence[Model], folds: Folds, held: PUData
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As rows of the population and as rows that stayed unlabeled, and a score of the chance of a label."""
    if not propensities:
        return calibrated, calibrated + unlabeled_shift(held.labeled_share, held.prior, held.scenario), calibrated
    propensity = ensemble.held_out_scores({"propensity": propensities}, folds)[:, 0]
    log_unlabeled = log_expit(-propensity)
    new = population_logit(calibrated, log_unlabeled, held.scenario)
    return new, calibrated + log_unlabeled, log_expit(calibrated) + log_expit(propensity)


def _estimate_prior(
    given: Observations, folds: Folds, scores: dict[str, np.ndarray], options: Options, seed: int
) -> PriorEstimate:
    """From the same folds and models whatever the other parameters, unless the model is to judge by itself."""
    if options.estimates_by_itself:
        return estimate_from_folds(folds, options.scenario, scores=np.column_stack([*scores.values()]))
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


def _about(
    given: Observations, folds: Folds, options: Options, estimate: PriorEstimate | None, is_signal: bool
) -> About:
    """It claims nothing yet."""
    about = About(
        parameters=options.as_saved(),
        prior_estimate=asdict(replace(estimate, histogram=None)) if estimate else None,
        has_signal=is_signal,
        ground="labels",
        quality={},
        hidden_positives=None,
    )
    if given.kept is not None:
        about["kept"] = given.kept
    layout = _layout_of(given, folds)
    if layout and folds.is_table:
        about["usual"] = layout.usual_values(given.x)
    return about


def _layout_of(given: Observations, folds: Folds) -> Layout | None:
    """An array's columns are named by their places. Embeddings and sparse matrices have none."""
    if not isinstance(given.x, np.ndarray):
        return None
    if given.layout or not folds.is_table:
        return given.layout
    return Layout(tuple(Field(str(place)) for place in given.kept or range(given.x.shape[1])))
