"""A model's performance against the true classes, from a random audit.

The intervals are those of a Bayesian bootstrap, among the rows that are called positive and among the others. On
each side the lower ends add one row that is called wrongly, and the upper ends one that is called rightly. For a
single share that is Clopper and Pearson's interval.
"""

import numpy as np

from pulab.audit.counting import TAIL, Survey, widest
from pulab.audit.rounds import AuditDesign
from pulab.estimation.quality import METRIC_NAMES, Estimate

DRAWS = 1000
BINS = 200


def audited_quality(survey: Survey, logits: np.ndarray, mass: np.ndarray, worth: float) -> dict[str, Estimate]:
    """Estimate the metrics from an audit, for rows weighted by `mass` whose effective sample size is `worth`.

    The `logits` must come from models that never saw the rows' true classes.
    """
    rows = np.flatnonzero(mass)
    edges = np.unique([0, *np.quantile(logits[rows], np.linspace(0, 1, BINS))])
    bins = edges.searchsorted(logits[rows])
    is_called = np.append(-np.inf, edges) >= 0
    units = mass[rows] * worth / mass.sum()

    def under(design: AuditDesign) -> np.ndarray:
        truth, certain = design.truth[rows], design.certain[rows]
        masses = _Masses(bins, is_called, truth, units * certain, units * (1 - certain), units * design.others[rows])
        value = _scores(masses.estimated(survey.expected[rows]), is_called)[:, 0]
        lower = np.quantile(_scores(masses.drawn(is_right=False), is_called), TAIL, axis=1)
        upper = np.quantile(_scores(masses.drawn(is_right=True), is_called), 1 - TAIL, axis=1)
        return np.array([value, np.fmin(value, lower), np.fmax(value, upper)])

    estimates = widest(list(map(under, survey.designs)))
    return {name: Estimate(*column) for name, column in zip(METRIC_NAMES, estimates.T.tolist(), strict=True)}


class _Masses:
    """The negatives and the positives in each bin of the scores, as arrays of the shape (2, draws, bins)."""

    def __init__(
        self,
        bins: np.ndarray,
        is_called: np.ndarray,
        truth: np.ndarray,
        certain: np.ndarray,
        left: np.ndarray,
        others: np.ndarray,
    ) -> None:
        self.bins = bins
        self.is_called = is_called
        self.left = left

        def by_class(values: np.ndarray) -> np.ndarray:
            return np.array([self._by_bin(values * (truth == y)) for y in (0, 1)])[:, None]

        self.certain = by_class(certain)
        self.sampled = by_class(others)
        self.weight = by_class(others**2) / np.fmax(self.sampled, 1e-300)  # of one audited row there

    def estimated(self, expected: np.ndarray) -> np.ndarray:
        """Estimate a total from the audit. A side without an audited row has what the score leads one to expect."""
        by_score = np.array([self._by_bin(self.left * share) for share in (1 - expected, expected)])[:, None]
        masses = self.certain.copy()
        for side in (self.is_called, ~self.is_called):
            sampled = self.sampled * side
            masses += _scaled(sampled if sampled.any() else by_score * side, self._by_bin(self.left) @ side)
        return masses

    def drawn(self, is_right: bool) -> np.ndarray:
        rng = np.random.default_rng(0)
        shape = 2, DRAWS, len(self.is_called)
        masses = rng.gamma(self.certain, size=shape)
        sampled = rng.gamma(self.sampled / np.fmax(self.weight, 1e-300), size=shape) * self.weight
        for called in (False, True):
            side = self.is_called == called
            left = self._by_bin(self.left) * side
            if left.sum() < 1e-9:
                continue
            audited = self.sampled * side
            added = np.average(self.weight, weights=audited) if audited.any() else 1
            of_side = sampled * side
            places = rng.choice(len(left), DRAWS, p=left / left.sum())
            of_side[int(called == is_right), np.arange(DRAWS), places] += added * rng.exponential(size=DRAWS)
            masses += _scaled(of_side, rng.gamma(left.sum(), size=(DRAWS, 1)))
        return masses

    def _by_bin(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.bins, values, len(self.is_called))


def _scaled(masses: np.ndarray, total: np.ndarray) -> np.ndarray:
    return masses / np.fmax(masses.sum(axis=(0, 2)), 1e-300)[:, None] * total


def _scores(masses: np.ndarray, is_called: np.ndarray) -> np.ndarray:
    """Compute the metrics for each draw, in the order of `METRIC_NAMES`."""
    negatives, positives = masses
    hits, alarms = positives @ is_called, negatives @ is_called
    all_positives, all_negatives = positives.sum(axis=1), negatives.sum(axis=1)
    in_order = (positives * (negatives.cumsum(axis=1) - negatives / 2)).sum(axis=1)
    fractions = [
        (hits + all_negatives - alarms, all_positives + all_negatives),
        (hits, hits + alarms),
        (hits, all_positives),
        (2 * hits, hits + alarms + all_positives),
        (in_order, all_positives * all_negatives),
    ]
    return np.array([part / np.fmax(whole, 1e-300) for part, whole in fractions])
