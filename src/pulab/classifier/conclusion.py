"""From a model of the labels to what may be claimed: the known rows correct it, and each figure gets its ground."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from pulab.classifier import claims, members
from pulab.classifier.fitted import Fitted
from pulab.classifier.options import Options
from pulab.classifier.outcome import Outcome
from pulab.classifier.ranking import Ranking
from pulab.core.scenarios import prior_from_share
from pulab.estimation.audits.counting import Survey
from pulab.estimation.correction import Correction, as_new, correct, level
from pulab.estimation.known import Known
from pulab.estimation.observations import Observations
from pulab.estimation.threads import Progress, one_thread, silently
from pulab.tables.frames import take_rows

NEARLY_CERTAIN = 1e-15  # 0 and 1 are kept for the rows that are known


class Conclusion(NamedTuple):
    model: Fitted
    of_labels: Outcome
    logits: np.ndarray  # of each training row as one of the population, from models that never saw its truth
    ranking: Ranking
    known: Known | None


def conclude(
    outcome: Outcome, given: Observations, options: Options, progress: Progress = silently, ranks_all: bool = False
) -> Conclusion:
    """If it `ranks_all`, the rows that no fold held out get the whole model's score."""
    known, data = given.known, outcome.data
    new, unlabeled = outcome.for_all_rows(outcome.logits), outcome.for_all_rows(outcome.if_unlabeled)
    unseen = np.flatnonzero(np.isnan(new))
    is_shifted = options.models_bias and options.has_outside_figure  # such a method ignores the prior
    if len(unseen) and (known or is_shifted or ranks_all):
        x = take_rows(given.x, unseen)
        new[unseen], unlabeled[unseen] = outcome.model.logits(x), outcome.model.logits(x, "unlabeled")
    pool = data.weights * ~data.labeled
    survey = Survey.of(known, unlabeled) if known and known.designs else None
    share = data.positive_share if options.has_outside_figure or options.has_random_labels else None
    if survey:
        share = _never_certain(survey, pool)

    correction, corrected = None, unlabeled
    with one_thread():
        if known:
            progress("Learning from the rows whose truth is known")
            correction, corrected = correct(outcome.folds, known, unlabeled, share, partial(members.of_truth, options))
        elif is_shifted:
            correction = Correction.shift(level(unlabeled, pool, data.positive_share))
            corrected = unlabeled + correction.ensemble.calibration.bias
        new = as_new(new, unlabeled, corrected) if correction else new
        if survey:
            claimed = claims.by_audit(survey, data, new, corrected, given.by)
        else:
            claimed = claims.without_audit(outcome, options, known)
    about: Any = {**outcome.model.about, **claimed}
    if correction and correction.ensemble.members:
        about["has_signal"] = True
        if share is None:
            about["prior"] = prior_from_share(
                np.average(expit(corrected), weights=pool), data.labeled_share, data.scenario
            )
    model = replace(outcome.model, correction=correction, about=about)
    return Conclusion(model, outcome, new, _ranking(corrected, given, survey), known)


def _never_certain(survey: Survey, pool: np.ndarray) -> float:
    """The audit's share of positives. One that found a single class leaves half a row for the other."""
    least = 0.5 / (1 + survey.known.is_audited.sum())
    return float(np.clip(survey.total(pool)[0] / pool.sum(), least, 1 - least))


def _ranking(logits: np.ndarray, given: Observations, survey: Survey | None) -> Ranking:
    probabilities = expit(logits).clip(NEARLY_CERTAIN, 1 - NEARLY_CERTAIN)
    rows = np.flatnonzero(~given.labeled & ~np.isnan(logits))
    order = rows[np.argsort(-probabilities[rows], kind="stable")]
    probabilities[given.labeled] = 1
    if given.known:
        probabilities = np.where(given.known.is_known, given.known.truth, probabilities)
    return Ranking(probabilities, order, survey)
