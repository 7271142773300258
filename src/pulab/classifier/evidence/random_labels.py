"""Labels that the user states to be selected completely at random (SCAR) give a count and the model's performance."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit

from pulab.classifier.evidence.known_prior import KnownPrior, within_checked_rows
from pulab.classifier.model import Rows
from pulab.classifier.options import Options
from pulab.classifier.out_of_fold import OutOfFold
from pulab.classifier.training import LabelFit
from pulab.core.scenarios import is_one_sample, population_rows, prior_of_part, share_from_prior
from pulab.errors import InputError, Key
from pulab.estimation.calibration import Calibration
from pulab.estimation.hidden import Top, hidden_positives, tops_if_random
from pulab.estimation.quality import METRIC_NAMES, Estimate, estimate_quality, impossible

FEWEST_FOR_QUALITY = 10  # rows of each kind
SCAR = "the labeled rows are a random choice of the positives"


class RandomLabels(KnownPrior, frozen=True):
    source: str = "random labels"
    is_open: bool = False  # whether the data leaves the estimated prior open
    is_by_time: bool = False
    factors: dict[str, tuple[float, float]] = {}  # noqa: RUF012  by `Rows`, how far the prior's interval reaches
    effective_labeled: float = 0  # what the labeled rows are worth in independent ones

    next_step: ClassVar = None

    @classmethod
    def of(cls, scored: OutOfFold, options: Options) -> Self:  # type: ignore[override]
        fit, given = scored.of_labels, options.given_prior
        data, estimate = fit.data, fit.estimate
        if given:
            priors, hidden = given.priors(data.labeled_share), given.hidden_positives(data)
        else:
            priors = Estimate(data.prior, *(estimate.interval if estimate else (0, 1)))
            hidden = hidden_positives(data, estimate)
        if fit.prior_origin == "method":  # only the product of the class and the chance of a label is observed
            hidden = hidden._replace(lower=0.0, upper=float(data.weights[~data.labeled].sum()))
        return cls(
            **cls.shared_fields(scored),
            **({} if options.models_bias else _performance(fit, np.array(priors))),
            prior_interval=priors[1:],
            hidden_positives=within_checked_rows(hidden, scored),
            is_open=bool(estimate and estimate.is_open),
            is_by_time=fit.folds.is_by_time,
        )

    @property
    def is_estimated(self) -> bool:
        return self.prior_origin not in ("prior", "label_frequency")

    @property
    def count(self) -> Estimate | None:
        """An estimate from labels that show no signal says nothing."""
        return self.hidden_positives if self.has_signal or not self.is_estimated else None

    @property
    def quality(self) -> dict[str, Estimate]:
        return self.estimated_quality if self.has_signal and not impossible(self.estimated_quality) else {}

    @property
    def knows_top(self) -> bool:
        return bool(self.quality)

    def tops(self, probabilities: np.ndarray, counts: np.ndarray, rows: Rows) -> list[Top]:
        if not self.knows_top:
            raise InputError(
                "this fit has no estimate of its performance, as its warning said; fit with ", Key("audit")
            )
        return tops_if_random(probabilities, counts, self.factors[rows], self.effective_labeled)

    def prior_sentence(self) -> str | None:
        if self.prior_origin == "method":
            return None
        if not self.is_estimated:
            return super().prior_sentence()
        how = "the middle of the range that fits the data" if self.is_open else "estimated"
        lower, upper = self.prior_interval
        return f"Prior: {self.prior:.3g}, {how} (95% interval {lower:.3g} to {upper:.3g})."

    def basis_of_count(self) -> str:
        if not self.is_estimated:
            return super().basis_of_count()
        return (
            f"This is based on your statement that {SCAR}. It is too low, often many times, if labels favour some "
            "positives, and too high if the classes overlap."
        )

    def basis_of_quality(self) -> str:
        condition = "the scenario is right" if self.is_estimated else "the prior and the scenario are right"
        return f"This holds if {condition}, and {SCAR}, as you stated."

    def quality_notes(self) -> Iterator[str]:
        if self.is_by_time:
            yield "The estimates are those of the newest period, from models of the earlier ones."
        if len(set(self.prior_interval)) > 1:
            yield "The intervals allow for the uncertainty of the prior."
        if any(lower <= 1 < value for value, lower, _ in self.quality.values()):
            yield "Chance, or a prior that is a little too high, can put an estimate above 1."

    def verdict(self) -> str | None:
        if self.is_estimated and not self.has_signal:
            return "The data cannot tell the prior either."
        if self.prior_origin == "method":
            return (
                "The data cannot tell how many rows are positive: with biased labels that is based on the method's "
                f"model alone, which gives a prior of {self.prior:.3g}."
            )
        if self.is_open and self.hidden_positives:
            (lower, upper), (_, fewest, most) = self.prior_interval, self.hidden_positives
            return (
                f"The data cannot tell how many rows are positive: it leaves the prior open between {lower:.2g} and "
                f"{upper:.2g}, and so {fewest:.0f} to {most:.0f} of the unlabeled rows. An audit would settle that. "
                "Giving a prior can also change the order of the rows."
            )
        return None

    def warnings(self, scored: OutOfFold, options: Options) -> Iterator[str]:
        if not self.has_signal or options.models_bias:
            return
        if names := [METRIC_NAMES[name] for name in impossible(self.estimated_quality)]:
            yield (
                f"the estimates of performance are impossible ({', '.join(names)}), by more than chance, so none is "
                "given. The labels favour the obvious positives, the prior is too high, or the scenario is wrong"
            )
        if not self.estimated_quality:
            yield "the newest period has too few labeled or unlabeled rows to estimate the performance on"
        yield from super().warnings(scored, options)


def _performance(fit: LabelFit, priors: np.ndarray) -> dict[str, Any]:
    """Return the fields that the metrics and the top rows need. `priors` has the value and the two ends."""
    data = fit.data
    shares = share_from_prior(priors, data.labeled_share, data.scenario)
    if fit.estimate:
        shares[1:] = fit.estimate.share_interval
    by_rows = {"new": priors, "unlabeled": shares}
    return {
        "estimated_quality": _quality(fit, None if priors[1] == priors[2] else priors[1:]),
        "effective_labeled": data.effective_sizes[0],
        "factors": {rows: (ends[1:] / ends[0]).tolist() if ends[0] else [1, 1] for rows, ends in by_rows.items()},
    }


def _quality(fit: LabelFit, priors: np.ndarray | None) -> dict[str, Estimate]:
    """Estimate it on the held-out rows. By time, only the newest period is scored as future rows will be."""
    folds, held, scores = fit.folds, fit.held, fit.scores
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
