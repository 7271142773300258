"""What a fit cannot know, and what in its data does not fit its assumptions. The gravest comes first."""

from collections.abc import Iterator

import numpy as np

from pulab.classifier.evidence import Evidence
from pulab.classifier.options import Options
from pulab.classifier.out_of_fold import OutOfFold
from pulab.core.data import PUData
from pulab.core.scenarios import is_one_sample

FEW_LABELED = 50
MOST = 0.5


def verdict(scored: OutOfFold, evidence: Evidence, options: Options) -> str | None:
    """Say what a reader must know before any number."""
    failure = None if evidence.has_signal else _why_no_signal(scored.of_labels.data, options)
    return " ".join(filter(None, [failure, evidence.verdict()])) or None


def warnings_of(scored: OutOfFold, evidence: Evidence, options: Options) -> Iterator[str]:
    data, held = scored.of_labels.data, scored.of_labels.held
    yield from scored.known.warnings if scored.known else ()
    yield from evidence.warnings(scored, options)
    predicted = np.unique(scored.new[~np.isnan(scored.new)] > 0)
    if len(predicted) == 1:
        called, bias = ("positive", "high") if predicted[0] else ("negative", "low")
        ranks = " The probabilities may still rank the rows well" if evidence.has_signal else ""
        causes = f"the prior ({evidence.prior:.3g}) is too {bias}, the scenario is the other one, "
        yield (
            f"the model predicts one class for every row: {called}. Likely causes: "
            f"{'' if evidence.prior_origin == 'audit' else causes}the features say little about the class, or "
            f"{data.labeled.sum()} labeled rows are too few.{ranks}"
        )
    labeled = round(held.effective_sizes[0] * data.labeled.sum() / held.labeled.sum())
    if labeled < FEW_LABELED:
        alike = f" Duplicates, groups or weights leave them the information of {labeled} independent rows"
        alike = alike if labeled < 0.9 * data.labeled.sum() else ""
        yield f"with {data.labeled.sum()} labeled rows, the model and its estimates are rough.{alike}"
    if is_one_sample(options.scenario):
        yield from _shared_rows(data)


def _why_no_signal(data: PUData, options: Options) -> str:
    labeled = data.labeled.sum()
    in_one_group = 0 if data.clusters is None else np.bincount(data.clusters[data.labeled]).max()
    if in_one_group > MOST * labeled:
        return (
            f"The groups leave too little to test the model on: {in_one_group} of the {labeled} labeled rows lie in "
            "one group, which only models without them can score. The ranking may be good all the same. Use smaller "
            "groups, such as smaller spatial blocks."
        )
    if options.method != "auto" or options.estimator is not None:
        return "No better than chance: this method does not tell the labeled rows from the others. The default one may."
    return "No better than chance: the features do not tell the labeled rows from the others."


def _shared_rows(data: PUData) -> Iterator[str]:
    pool = data.groups[~data.labeled]
    in_pool = np.isin(data.groups[data.labeled], pool).mean()
    repeated_in_pool = (np.bincount(pool)[pool] > 1).mean()
    if in_pool > MOST > repeated_in_pool:
        yield f"{in_pool:.0%} of the labeled rows are among the unlabeled ones too. If so by design, the scenario is cc"
