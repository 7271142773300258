"""What a fit cannot know, and what in its data does not fit its assumptions. The gravest comes first."""

from collections.abc import Iterator

import numpy as np

from pulab.classifier.conclusion import Conclusion
from pulab.classifier.options import Options
from pulab.classifier.outcome import Outcome
from pulab.core.data import PUData
from pulab.core.scenarios import is_one_sample
from pulab.estimation import scar
from pulab.estimation.calibration import Calibration
from pulab.estimation.quality import impossible
from pulab.estimation.threads import one_thread

FEW_LABELED = 50
SHARED_ROWS = 0.5
MOST_UNREACHED = 0.1
NAMES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1", "auc": "AUC"}


def verdict(fit: Conclusion, options: Options) -> str | None:
    """What a reader must know before any number."""
    about, estimate = fit.model.about, fit.of_labels.estimate
    is_estimated = about["ground"] == "random" and not options.has_outside_figure
    if not about["has_signal"]:
        cause = "the features do not tell the labeled rows from the others."
        if options.method != "auto" or options.estimator is not None:
            cause = "this method does not tell the labeled rows from the others. The default one may."
        return f"No better than chance: {cause}{' The data cannot tell the prior either.' if is_estimated else ''}"
    if is_estimated and options.has_own_prior:
        return (
            "The data cannot tell how many rows are positive: with biased labels that rests on the method's model "
            f"alone, which gives a prior of {fit.model.prior:.3g}."
        )
    if is_estimated and estimate and estimate.is_open:
        lower, upper = estimate.interval
        _, fewest, most = about["hidden_positives"] or ()
        return (
            f"The data cannot tell how many rows are positive: it leaves the prior open between {lower:.2g} and "
            f"{upper:.2g}, and so {fewest:.0f} to {most:.0f} of the unlabeled rows. An audit would settle that. "
            "Another prior also blends the models anew, which can reorder rows."
        )
    return None


def warnings_of(fit: Conclusion, options: Options) -> Iterator[str]:
    about, outcome = fit.model.about, fit.of_labels
    data = outcome.folds.data
    if about["ground"] == "audit":
        yield from _against_the_audit(fit, options)
    elif about["has_signal"] and not options.models_bias:
        if about["ground"] == "random":
            yield from _impossible_quality(about["quality"])
        if options.has_outside_figure:
            yield from _biased_labels(outcome, options)
    predicted = np.unique(fit.logits[~np.isnan(fit.logits)] > 0)
    if len(predicted) == 1:
        called, bias = ("positive", "high") if predicted[0] else ("negative", "low")
        ranks = " The probabilities may still rank the rows well" if about["has_signal"] else ""
        causes = f"the prior ({fit.model.prior:.3g}) is too {bias}, the scenario is the other one, "
        yield (
            f"the model predicts one class for every row: {called}. Likely causes: "
            f"{'' if about['ground'] == 'audit' else causes}the features say little about the class, or "
            f"{data.labeled.sum()} labeled rows are too few.{ranks}"
        )
    labeled = round(outcome.held.effective_sizes[0] * data.labeled.sum() / outcome.held.labeled.sum())
    if labeled < FEW_LABELED:
        worth = f", which are worth {labeled} independent ones" if labeled < 0.9 * data.labeled.sum() else ""
        yield f"with {data.labeled.sum()} labeled rows{worth}, the model and its figures are rough"
    if is_one_sample(options.scenario):
        yield from _shared_rows(data)


def _against_the_audit(fit: Conclusion, options: Options) -> Iterator[str]:
    assert fit.ranking.survey
    known = fit.ranking.survey.known
    if len(known.designs) > 1:
        yield (
            "the intervals allow for rows that were checked before the audit was drawn, and for ones checked after. "
            "They are narrower if you say which, with 'rounds'"
        )
    if known.unreached > MOST_UNREACHED:
        yield (
            f"the audit's chances account for only {1 - known.unreached:.0%} of the unlabeled rows. That is right for "
            "the first part of a draw. If some rows had no chance of being drawn, no interval holds"
        )
    if options.has_outside_figure:
        prior, lowest, highest = options.outside_priors(fit.model.labeled_share)
        lower, upper = fit.model.prior_interval
        if highest < lower or lowest > upper:
            yield f"the audit puts the prior at {lower:.3g} to {upper:.3g}, not {prior:.3g}, and has the last word"


def _impossible_quality(quality: dict) -> Iterator[str]:
    names = [NAMES[name] for name in impossible(quality)]
    if names:
        yield (
            f"the estimates of quality are impossible ({', '.join(names)}), by "
            "more than chance, so none is given. The labels favour the obvious positives, the prior is too high, or "
            "the scenario is wrong"
        )
    if not quality:
        yield "the newest period has too few labeled or unlabeled rows to estimate the quality on"


def _biased_labels(outcome: Outcome, options: Options) -> Iterator[str]:
    with one_thread():
        logits = Calibration.of_labels(outcome.scores, outcome.held).logits(outcome.scores)
    test = scar.ScarTest(outcome.folds, logits, outcome.held.scenario)
    priors = np.unique(options.outside_priors(outcome.model.labeled_share)) * outcome.held.prior / outcome.model.prior
    if all(map(test.rejects, priors)):
        yield scar.scar_verdict(max(map(test.p_value, priors)))


def _shared_rows(data: PUData) -> Iterator[str]:
    pool = data.groups[~data.labeled]
    in_pool = np.isin(data.groups[data.labeled], pool).mean()
    repeated_in_pool = (np.bincount(pool)[pool] > 1).mean()
    if in_pool > SHARED_ROWS > repeated_in_pool:
        yield f"{in_pool:.0%} of the positives are in the pool too. If they were not taken out, the scenario is cc"
