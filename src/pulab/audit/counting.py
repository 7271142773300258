"""How many positives remain to be found in any set of rows, from a random audit.

The estimate is a regression estimate on a score that the audit had no part in, so it holds however poor that is. The
interval is Clopper and Pearson's at the effective sample size (Korn & Graubard, 1998). As theirs does, each end adds
one row that speaks against the estimate, here with the weight of the sample's heavier rows.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaincinv, expit

from pulab.audit.known import Known
from pulab.audit.recall import loosest_bound
from pulab.audit.rounds import AuditDesign

TAIL = 0.025
SLOPE_PENALTY = 0.5


class Sums(NamedTuple):
    """All that a count needs of a set of rows. e is an audited row's residual, and w and v are from the design."""

    found: np.ndarray  # the known positives
    unknown: np.ndarray
    certain: np.ndarray  # the positives that count for themselves
    open: np.ndarray  # the rows that are left to the estimate
    expected: np.ndarray  # the positives among those, by the score
    w: np.ndarray
    ww: np.ndarray
    we: np.ndarray
    v: np.ndarray
    ve: np.ndarray
    vee: np.ndarray

    @classmethod
    def by_row(cls, survey: "Survey", design: AuditDesign, mass: np.ndarray) -> Self:
        mass = mass * survey.is_covered
        e = design.truth - survey.expected
        w = mass * design.others
        v = mass**2 * design.variance
        left = mass * (1 - design.certain + design.departed[0])
        certain = mass * (design.certain * design.truth - design.departed[1])
        known = mass * (survey.truth == 1), mass * np.isnan(survey.truth), certain
        return cls(*known, left, left * survey.expected, w, w * w, w * e, v, v * e, v * e * e)

    def remaining(self, heaviest: np.ndarray | float = 0, tail: float = TAIL) -> np.ndarray:
        """Return the value, the lower and the upper end. The added row stands for at least the `heaviest` mass."""
        is_sampled = self.w > 1e-9
        w = np.where(is_sampled, self.w, 1)
        residual = self.we / w
        share = np.clip(self.expected / np.fmax(self.open, 1e-9) + residual, 0, 1)
        scatter = np.fmax(0, self.vee - 2 * residual * self.ve + residual**2 * self.v)
        added = np.where(is_sampled, np.fmax(self.ww / w, heaviest), 1)

        def end(truth: int, level: float) -> np.ndarray:
            mean = np.clip((share * w + truth * added) / (w + added), 1e-12, 1 - 1e-12)
            variance = (scatter + self.v * (mean - share) ** 2 + (added * (truth - mean)) ** 2) / (w + added) ** 2
            rows = np.fmin(mean * (1 - mean) / np.fmax(variance, 1e-300), 1e9)
            is_reached = ~is_sampled | (np.abs(share - truth) < 1e-9)
            return np.where(is_reached, truth, betaincinv(mean * rows, (1 - mean) * rows, level))

        shares = np.array([share, np.fmin(share, end(0, tail)), np.fmax(share, end(1, 1 - tail))])
        return np.clip(self.certain + self.open * shares - self.found, 0, self.unknown)


class Survey(NamedTuple):
    """Counts of positives, estimated from an audit.

    Its counts are arrays of the values, the lower and the upper ends. They leave out the rows that no audit covers.

    It estimates all the positives that a draw could reach, and then subtracts those that are known by now. So a count
    needs the `mass` of the labeled rows too, since some may have been unlabeled at a draw.
    """

    truth: np.ndarray  # 1 for a labeled row, and NaN for one that is unread or unsure
    is_covered: np.ndarray
    designs: list[AuditDesign]
    expected: np.ndarray  # each row's chance of being positive, by a score that its answer had no part in
    most: float  # the rows that can remain, by the bound on the recall

    @classmethod
    def of(cls, known: Known, logits: np.ndarray) -> Self:
        """Combine an audit's rounds into estimates. `logits` are used where a draw has kept no scores of its own."""
        truth = np.where(known.labeled, 1, known.truth)
        expected = _regression(known, _scores_at_the_draw(known, logits))
        return cls(truth, known.is_covered, known.designs(), expected, loosest_bound(known).most_remaining())

    def total(self, mass: np.ndarray) -> np.ndarray:
        return self._by_set(np.zeros(len(mass), int), mass)[:, 0]

    def by_set(self, sets: np.ndarray, mass: np.ndarray) -> np.ndarray:
        """Count in each set, so that the values add up to the total. `sets` has a number from 0 for each row."""
        (value, lower, upper), total = self._by_set(sets, mass), self.total(mass)
        shares = value if value.any() else upper
        value = shares * total[0] / max(shares.sum(), 1e-300)
        return np.array([value, np.fmin(lower, value), np.fmax(np.fmin(upper, total[2]), value)])

    def around(
        self, order: np.ndarray, counts: np.ndarray, mass: np.ndarray, tail: float = TAIL
    ) -> tuple[np.ndarray, np.ndarray]:
        """Count among the first `counts` of the rows `order`, and among the rest of them."""
        above, below = [], []
        for design in self.designs:
            sums = Sums.by_row(self, design, mass)
            running = np.array([np.append(0, part[order].cumsum())[[*counts, -1]] for part in sums])
            above.append(Sums(*running[:, :-1]).remaining(tail=tail))
            below.append(Sums(*(running[:, -1:] - running[:, :-1])).remaining(tail=tail))
        return widest(above), widest(below)

    def _by_set(self, sets: np.ndarray, mass: np.ndarray) -> np.ndarray:
        counts = []
        for design in self.designs:
            heaviest = np.zeros(sets.max() + 1)
            if np.ptp(mass[mass > 0]):  # a few heavy rows can all have escaped the sample
                np.maximum.at(heaviest, sets, mass * design.if_drawn * np.isnan(self.truth))
            sums = Sums(*(np.bincount(sets, part) for part in Sums.by_row(self, design, mass)))
            counts.append(sums.remaining(heaviest))
        return np.fmin(widest(counts), self.most * mass.max())


def widest(estimates: list[np.ndarray]) -> np.ndarray:
    """What holds under each reading of the audit."""
    values, lower, upper = np.swapaxes(estimates, 0, 1)
    return np.array([values.mean(axis=0), lower.min(axis=0), upper.max(axis=0)])


def share_of(part: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Return part / (part + rest) with its bounds. It is lowest where the part is least and the rest is most."""
    whole = part + rest[[0, 2, 1]]
    if_none = np.reshape([0.0, 0, 1], (3, *[1] * (part.ndim - 1)))
    return np.where(whole > 1e-9, part / np.fmax(whole, 1e-9), if_none)


def _scores_at_the_draw(known: Known, logits: np.ndarray) -> np.ndarray:
    """Give each row its score at the first draw that could reach it. Each model has its own scale, so standardise."""
    scores = np.full(len(logits), np.nan)
    for round in known.rounds:
        of_round = (logits if round.scores is None else round.scores)[round.frame]
        standardised = (of_round - of_round.mean()) / max(of_round.std(), 1e-9)
        scores[round.frame] = np.where(np.isnan(scores[round.frame]), standardised, scores[round.frame])
    return np.nan_to_num(scores)


def _regression(known: Known, scores: np.ndarray) -> np.ndarray:
    """Return each row's chance of being positive, by a logistic line through the audited rows."""
    rows = np.concatenate([round.sample for round in known.rounds])
    y = np.concatenate([round.answers for round in known.rounds])
    z = (scores - scores[rows].mean()) / max(scores[rows].std(), 1e-9)
    if y.min() == y.max():
        return np.full(len(z), y[0])

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        t = line[0] * z[rows] + line[1]
        errors = expit(t) - y
        value = np.logaddexp(0, t).sum() - y @ t + SLOPE_PENALTY * line[0] ** 2
        return value, np.array([errors @ z[rows] + 2 * SLOPE_PENALTY * line[0], errors.sum()])

    slope, bias = minimize(loss, [0, 0], jac=True).x
    return expit(slope * z + bias)
