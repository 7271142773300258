"""The figures that each ground allows, as parts of a model's `About`.

The labels alone give a ranking, and no figure. A prior or a labelling rate from outside gives a count. A random audit,
or the statement that the labels are a random choice of the positives, gives the quality too.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from pulab.classifier.options import Options
from pulab.classifier.outcome import Outcome
from pulab.core.data import PUData
from pulab.core.scenarios import (
    is_one_sample,
    label_frequency,
    population_rows,
    prior_from_share,
    prior_of_part,
    share_from_prior,
)
from pulab.estimation.audits import lists
from pulab.estimation.audits.counting import Survey
from pulab.estimation.audits.quality import audited_quality
from pulab.estimation.calibration import Calibration
from pulab.estimation.hidden import hidden_at_rate, hidden_positives
from pulab.estimation.known import Known
from pulab.estimation.observations import Grouping
from pulab.estimation.quality import Estimate, estimate_quality

FEWEST_FOR_QUALITY = 10  # rows of each kind


def by_audit(
    survey: Survey, data: PUData, new: np.ndarray, unlabeled: np.ndarray, by: Grouping | None
) -> dict[str, Any]:
    """`new` and `unlabeled` are each row's two logits."""
    pool = data.weights * ~data.labeled
    population = population_rows(data.labeled, data.scenario) & (data.weights > 0)
    hidden = survey.total(pool)
    prior, *interval = prior_from_share(hidden / pool.sum(), data.labeled_share, data.scenario).tolist()

    def quality(rows: np.ndarray) -> dict[str, Estimate]:
        if not (rows & survey.known.is_audited).any():
            return {}
        return audited_quality(survey, new, data.labeled, data.weights * rows, data.take(rows).effective_size)

    claimed = {
        "ground": "audit",
        "prior": prior,
        "prior_interval": interval,
        "hidden_positives": hidden.tolist(),
        "quality": quality(population),
        "curves": {
            "new": lists.curve(survey, expit(new), data.labeled, data.weights * population),
            "unlabeled": lists.curve(survey, expit(unlabeled), data.labeled, pool),
        },
    }
    if by:
        labeled = np.bincount(by.codes, data.weights * data.labeled)
        counts = survey.by_set(by.codes, pool)
        rates = labeled / np.fmax(labeled + counts[[0, 2, 1]], 1e-300)
        rates[2, labeled + counts[1] == 0] = 0  # with no label, it is 0 or has no meaning
        claimed["groups"] = {
            name: {
                "rows": int((by.codes == code).sum()),
                "labeled": int(data.labeled[by.codes == code].sum()),
                "audited": int(survey.known.is_audited[by.codes == code].sum()),
                "hidden_positives": counts[:, code].tolist(),
                "label_frequency": rates[:, code].tolist(),
                "quality": quality(population & (by.codes == code)),
            }
            for code, name in enumerate(by.names)
        }
    return claimed


def without_audit(outcome: Outcome, options: Options, known: Known | None) -> dict[str, Any]:
    data = outcome.data
    if not (options.has_outside_figure or options.has_random_labels):
        return {}
    if options.has_outside_figure:
        prior, *interval = options.outside_priors(data.labeled_share)
        hidden = _hidden_by_figure(data, options)
    else:
        prior, interval = data.prior, list(outcome.estimate.interval if outcome.estimate else (0, 1))
        hidden = hidden_positives(data, outcome.estimate)
    if options.has_own_prior:  # only the product of the class and the chance of a label is observed
        hidden = hidden._replace(lower=0.0, upper=float(data.weights[~data.labeled].sum()))
    if known:  # checked rows say nothing of the rest, but they are what they are
        least, most = (data.weights @ rows for rows in (known.truth == 1, ~data.labeled & (known.truth != 0)))
        hidden = Estimate(*np.clip(hidden, least, most).tolist())
    claimed: dict[str, Any] = {"ground": "outside", "prior_interval": interval, "hidden_positives": hidden}
    if not options.has_random_labels:
        return claimed
    claimed["ground"] = "random"
    if not options.models_bias:
        priors = np.array([prior, *interval])
        shares = share_from_prior(priors, data.labeled_share, data.scenario)
        if outcome.estimate:
            shares[1:] = outcome.estimate.share_interval
        claimed["quality"] = _quality_if_random(outcome, None if interval[0] == interval[1] else priors[1:])
        claimed["labeled"] = data.effective_sizes[0]
        claimed["factors"] = {
            kind: (ends[1:] / ends[0]).tolist() if ends[0] else [1, 1]
            for kind, ends in (("new", priors), ("unlabeled", shares))
        }
    return claimed


def counts_by_rate(data: PUData, rates: list[float]) -> dict[float, tuple[float, float]]:
    """By each labelling rate that the data allows, the hidden positives and the prior that it would mean."""
    pool = data.weights[~data.labeled].sum()
    counts = {c: hidden_at_rate(data, c).value for c in rates if c > label_frequency(1, data.labeled_share)}
    return {c: (n, prior_from_share(n / pool, data.labeled_share, data.scenario)) for c, n in counts.items()}


def _hidden_by_figure(data: PUData, options: Options) -> Estimate:
    """Of a range, the interval holds those of both its ends."""
    if options.label_frequency is None:
        ends = options.outside_priors(data.labeled_share)
        middle, least, most = (hidden_positives(replace(data, prior=prior), None) for prior in ends)
    else:
        rates = np.atleast_1d(options.label_frequency)
        middle, least, most = (hidden_at_rate(data, c) for c in (rates.mean(), rates.max(), rates.min()))
    return Estimate(middle.value, least.lower, most.upper)


def _quality_if_random(outcome: Outcome, priors: np.ndarray | None) -> dict[str, Estimate]:
    """By time, only the newest period is scored as future rows will be: by a model of earlier ones."""
    folds, held, scores = outcome.folds, outcome.held, outcome.scores
    interval = None
    if priors is not None:
        interval = prior_of_part(priors, folds.data.labeled_share, held.labeled_share, held.scenario)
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
