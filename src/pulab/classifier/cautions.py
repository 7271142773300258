"""What a fit cannot know, and what in its data does not fit its assumptions. The gravest comes first."""

from collections.abc import Iterator

import numpy as np

from pulab.classifier.learning import Outcome
from pulab.classifier.options import Options
from pulab.core.data import PUData
from pulab.core.scenarios import is_one_sample
from pulab.estimation import ensemble, scar
from pulab.estimation.calibration import Calibration
from pulab.estimation.quality import impossible
from pulab.estimation.threads import one_thread

FEW_LABELED = 50
SHARED_ROWS = 0.5
NAMES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1", "auc": "AUC"}


def verdict(outcome: Outcome, options: Options) -> str | None:
    """What a reader must know before any number."""
    if not outcome.model.about["has_signal"]:
        also = " The data cannot tell the prior either." if options.prior == "auto" else ""
        return f"No better than chance: the features do not tell the labeled rows from the others.{also}"
    if options.has_own_prior:
        return (
            "The data cannot tell how many rows are positive: with biased labels that rests on the method's model "
            f"alone, which gives a prior of {outcome.model.prior:.3g}."
        )
    if outcome.estimate and outcome.estimate.is_open:
        lower, upper = outcome.estimate.interval
        _, fewest, most = outcome.model.about["hidden_positives"]
        return (
            f"The data cannot tell how many rows are positive: it leaves the prior open between {lower:.2g} and "
            f"{upper:.2g}, and so {fewest:.0f} to {most:.0f} of the unlabeled rows. The ranking does not depend on "
            "that. Give a prior if you can."
        )
    return None


def warnings_of(outcome: Outcome, options: Options) -> Iterator[str]:
    data = outcome.folds.data
    if outcome.model.about["has_signal"] and not options.models_bias:
        yield from _impossible_quality(outcome)
        if options.prior != "auto":
            yield from _biased_labels(outcome)
    predicted = np.unique(outcome.logits > 0)
    if len(predicted) == 1:
        called, bias = ("positive", "high") if predicted[0] else ("negative", "low")
        ranks = " The probabilities may still rank the rows well" if outcome.model.about["has_signal"] else ""
        yield (
            f"the model predicts one class for every row: {called}. Likely causes: the prior "
            f"({outcome.model.prior:.3g}) is too {bias}, the scenario is the other one, the features say little about "
            f"the class, or {data.labeled.sum()} labeled rows are too few.{ranks}"
        )
    labeled = round(outcome.held.effective_sizes[0] * data.labeled.sum() / outcome.held.labeled.sum())
    if labeled < FEW_LABELED:
        worth = f", which are worth {labeled} independent ones" if labeled < 0.9 * data.labeled.sum() else ""
        yield f"with {data.labeled.sum()} labeled rows{worth}, the model and its figures are rough"
    if is_one_sample(options.scenario):
        yield from _shared_rows(data)


def _impossible_quality(outcome: Outcome) -> Iterator[str]:
    quality = outcome.model.about["quality"]
    names = [NAMES[name] for name in impossible(quality)]
    if names:
        yield (
            f"the estimates of quality are impossible ({', '.join(names)}), by "
            "more than chance, so none is given. The labels favour the obvious positives, the prior is too high, or "
            "the scenario is wrong"
        )
    if not quality:
        yield "the newest period has too few labeled or unlabeled rows to estimate the quality on"


def _biased_labels(outcome: Outcome) -> Iterator[str]:
    with one_thread():
        scores = ensemble.held_out_scores(outcome.model.ensemble.members, outcome.folds)
        logits = Calibration.of_labels(scores, outcome.held).logits(scores)
    test = scar.ScarTest(outcome.folds, logits, outcome.held.scenario)
    if test.rejects(outcome.held.prior):
        yield scar.scar_verdict(test.p_value(outcome.held.prior))


def _shared_rows(data: PUData) -> Iterator[str]:
    pool = data.groups[~data.labeled]
    in_pool = np.isin(data.groups[data.labeled], pool).mean()
    repeated_in_pool = (np.bincount(pool)[pool] > 1).mean()
    if in_pool > SHARED_ROWS > repeated_in_pool:
        yield f"{in_pool:.0%} of the positives are in the pool too. If they were not taken out, the scenario is cc"
