"""A known class prior or label frequency gives a count of the hidden positives."""

from collections.abc import Iterator
from typing import ClassVar, Self

import numpy as np

from pulab.classifier.evidence.base import DRAW_AN_AUDIT, Evidence
from pulab.classifier.given_prior import GivenPrior
from pulab.classifier.options import Options
from pulab.classifier.out_of_fold import OutOfFold
from pulab.classifier.training import LabelFit
from pulab.estimation import scar
from pulab.estimation.calibration import Calibration
from pulab.estimation.quality import Estimate
from pulab.estimation.threads import one_thread


class KnownPrior(Evidence, frozen=True):
    source: str = "prior"

    next_step: ClassVar[str | None] = f"For the model's performance and what the top rows hold, {DRAW_AN_AUDIT}"

    @classmethod
    def of(cls, scored: OutOfFold, given: GivenPrior) -> Self:
        data = scored.of_labels.data
        _, lowest, highest = given.priors(data.labeled_share)
        hidden = within_checked_rows(given.hidden_positives(data), scored)
        return cls(**cls.shared_fields(scored), prior_interval=(lowest, highest), hidden_positives=hidden)

    def prior_sentence(self) -> str | None:
        lower, upper = self.prior_interval
        ends = f" (from {lower:.3g} to {upper:.3g})" if lower < upper else ""
        origin = "as given" if self.prior_origin == "prior" else "by the label frequency"
        return f"Prior: {self.prior:.3g}{ends}, {origin}."

    def basis_of_count(self) -> str:
        return "This is based on the number that you gave, and is only as accurate as that number."

    def warnings(self, scored: OutOfFold, options: Options) -> Iterator[str]:
        if options.given_prior and self.has_signal and not options.models_bias:
            yield from _biased_labels(scored.of_labels, options.given_prior)


def within_checked_rows(hidden: Estimate, scored: OutOfFold) -> Estimate:
    """Clip a count. Checked rows say nothing of the rest, but they are what they are."""
    data, known = scored.of_labels.data, scored.known
    if not known:
        return hidden
    least, most = (data.weights @ rows for rows in (known.is_found, ~data.labeled & (known.truth != 0)))
    return Estimate(*np.clip(hidden, least, most).tolist())


def _biased_labels(fit: LabelFit, given: GivenPrior) -> Iterator[str]:
    with one_thread():
        logits = Calibration.of_labels(fit.scores, fit.held).logits(fit.scores)
    test = scar.ScarTest(fit.folds, logits, fit.held.scenario)
    priors = np.unique(given.priors(fit.model.labeled_share)) * fit.held.prior / fit.model.prior
    if all(map(test.rejects, priors)):
        yield scar.scar_verdict(max(map(test.p_value, priors)))
