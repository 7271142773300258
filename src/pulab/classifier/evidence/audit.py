"""A random audit gives the count, the model's performance and the top rows, however the labels came about."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from scipy.special import expit

from pulab.audit import lists
from pulab.audit.counting import Survey
from pulab.audit.groups import Grouping, group_estimates
from pulab.audit.known import Known
from pulab.audit.quality import audited_quality
from pulab.classifier.evidence.base import Evidence
from pulab.classifier.model import Rows
from pulab.classifier.options import Options
from pulab.classifier.out_of_fold import OutOfFold
from pulab.core.data import PUData
from pulab.core.scenarios import population_rows
from pulab.estimation.hidden import Top, tops_on_curve
from pulab.estimation.quality import NORMAL_95, Estimate


class Audit(Evidence, frozen=True):
    source: str = "audit"
    is_by_time: bool = False
    curves: dict[str, dict[str, list]]  # by `Rows`, what a list down to each score holds
    overconfidence: float = 0  # the accuracy that the probabilities expect, minus the audit's

    @classmethod
    def of(cls, scored: OutOfFold, known: Known, survey: Survey, by: Grouping | None) -> Self:
        data, folds = scored.of_labels.data, scored.of_labels.folds
        remaining = survey.total(data.weights)
        # A row that got its label after a draw is still one of the sample that it was drawn from.
        pool = known.was_unlabeled & survey.is_covered & (data.weights > 0)
        population = population_rows(~known.was_unlabeled, data.scenario) & survey.is_covered & (data.weights > 0)
        prior, lower, upper = _prior(remaining, known.is_positive[population], data.take(population))
        # By time, only the newest period is scored as future rows will be.
        judged = population & np.isin(data.rows, folds.splits[-1].held) if folds.is_by_time else population
        is_audited = known.is_audited

        def quality_of(rows: np.ndarray) -> dict[str, Estimate]:
            rows = rows & judged
            if not (rows & is_audited).any():
                return {}
            return audited_quality(survey, scored.new, data.weights * rows, data.take(rows).effective_size)

        quality = quality_of(judged)
        expected = quality and _expected_accuracy(data.take(judged), scored.new[judged], scored.unlabeled[judged])
        fields = cls.shared_fields(scored)
        positives = known.is_positive.sum()
        recall = positives / (positives + survey.most)
        fields.update(prior=prior, prior_origin="audit", recall_at_least=recall)
        return cls(
            **fields,
            prior_interval=(lower, upper),
            hidden_positives=Estimate(*(remaining + fields["found_weight"]).tolist()),
            estimated_quality=quality,
            by_group=group_estimates(survey, known, data, by, quality_of) if by else {},
            is_by_time=folds.is_by_time,
            curves={
                "new": lists.curve(survey, expit(scored.new), data.weights * population),
                "unlabeled": lists.curve(survey, expit(scored.unlabeled), data.weights * pool),
            },
            overconfidence=expected - quality["accuracy"].value if expected else 0,
        )

    @property
    def quality(self) -> dict[str, Estimate]:
        return self.estimated_quality

    @property
    def knows_top(self) -> bool:
        return True

    def tops(self, probabilities: np.ndarray, counts: np.ndarray, rows: Rows) -> list[Top]:
        return tops_on_curve(probabilities, counts, self.curves[rows])

    def accuracy(self, data: PUData, new: np.ndarray, unlabeled: np.ndarray) -> float:
        """Estimate the accuracy from the probabilities, corrected by how far the audit found them off."""
        return _expected_accuracy(data, new, unlabeled) - self.overconfidence

    def prior_sentence(self) -> str:
        lower, upper = self.prior_interval
        return f"Prior: {self.prior:.3g}, from the audit (95% interval {lower:.3g} to {upper:.3g})."

    def basis_of_count(self) -> str:
        return "This is based on the audit's random draw and its answers. It is valid even if the labels are biased."

    def basis_of_quality(self) -> str:
        return "This is based on the audit. No row was scored by a model that had seen its truth."

    def quality_notes(self) -> Iterator[str]:
        if self.is_by_time:
            yield "The estimates are those of the newest period."

    def warnings(self, scored: OutOfFold, options: Options) -> Iterator[str]:
        if not self.quality:
            yield "the newest period has no audited row to estimate the performance on"
        if options.given_prior:
            prior, lowest, highest = options.given_prior.priors(scored.model.labeled_share)
            lower, upper = self.prior_interval
            if highest < lower or lowest > upper:
                yield f"the audit puts the prior at {lower:.3g} to {upper:.3g}, not {prior:.3g}; the audit's is used"


def _prior(remaining: np.ndarray, is_positive: np.ndarray, population: PUData) -> list[float]:
    """Return the population's share of positives. Its interval adds the chance in which rows the data has."""
    share, lower, upper = (population.weights @ is_positive + remaining) / population.weights.sum()
    by_chance = NORMAL_95 * np.sqrt(share * (1 - share) / population.size_for_shares)
    ends = share - np.hypot(share - lower, by_chance), share + np.hypot(upper - share, by_chance)
    return np.clip([share, *ends], 0, 1).tolist()


def _expected_accuracy(data: PUData, new: np.ndarray, unlabeled: np.ndarray) -> float:
    positive = np.where(data.labeled, 1, expit(unlabeled))
    return data.mean(np.where(new > 0, positive, 1 - positive), population_rows(data.labeled, data.scenario))
