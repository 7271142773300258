"""A bound on the positives that remain, which holds whenever the reader decides to stop.

To test whether m positives remain, we bet against each row of an audit being positive, at the odds that m would give.
If m or more remain, such bets are fair at best, so they multiply the stake by 20 with a chance of at most 5%, however
long one plays (Ville's inequality; Waudby-Smith & Ramdas, 2020). Checked rows only change how many are known.

The missed positives are taken to lie where the audits were least likely to look. A find with a higher chance than
that costs less in proportion.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logsumexp

from pulab.audit.known import Known
from pulab.audit.rounds import UNSURE, Round, cohorts_of
from pulab.errors import InputError

ERROR = 0.05
# The stake is spread over players. Each believes that m is too high by a share of all hidden positives, and has a most
# that they risk on one row. They were chosen on simulated data.
SURPLUS, MOST_RISKED = np.array(list(product([0.1, 0.3, 1], [0.6, 0.9]))).T[:, :, None]
FEWEST_TO_JUDGE = 50  # answers
SLOWEST_PACE = 2  # it was chosen on simulated data too


class Reads(NamedTuple):
    """The answered start of one round. Its arrays have a column for each read, and two have a row for each cohort."""

    chance: np.ndarray  # the least that an unread row had of being that read
    unfound: np.ndarray  # the positives that are known today, and were still to be found in this round
    loss: np.ndarray  # the share of a bet that the read lost: 0 for a negative

    @classmethod
    def of(cls, round: Round, cohorts: np.ndarray, is_positive: np.ndarray) -> Self:
        lowest = np.full(cohorts.max() + 1, np.inf)
        np.minimum.at(lowest, cohorts[round.frame], round.chance[round.frame])
        lowest[np.isinf(lowest)] = 0
        steps, of_read = np.arange(len(round.sample)), cohorts[round.sample]
        chance = lowest[:, None] / (round.drawn - lowest[:, None] * steps)
        own = round.sample_chance / (round.drawn - round.sample_chance * steps)
        finds = np.zeros(chance.shape)
        finds[of_read, steps] = (round.answers > 0) & ~round.is_removed
        unfound = np.bincount(cohorts, is_positive & round.frame)[:, None] - finds.cumsum(axis=1) + finds
        return cls(chance, unfound, (round.answers > 0) * np.minimum(1, chance[of_read, steps] / own))

    @classmethod
    def planned(cls, reads: int, finds: int, rows: int, cohorts: int) -> Self:
        """Return so many reads among so many `rows` with equal chances, with the finds spread evenly over them."""
        found = np.rint(np.linspace(0, finds, reads + 1))
        unfound = np.eye(cohorts, 1) * (finds - found[:-1])
        return cls(np.ones((cohorts, 1)) / (rows - np.arange(reads)), unfound, np.diff(found))

    def winnings(self, remaining: int, hidden: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each player's log gain from the known rows, and from each remaining positive in each cohort."""
        risked = np.minimum(MOST_RISKED, SURPLUS * hidden / (remaining + self.unfound.sum(axis=0)))
        of_known = risked @ (self.chance * self.unfound).sum(axis=0) + np.log1p(-risked * self.loss).sum(axis=1)
        return of_known, risked @ self.chance.T


class RecallBound(NamedTuple):
    """A lower confidence bound on the share of all positives that are known.

    It counts rows, whatever their weights. An unsure row may be a positive that remains.
    """

    rounds: Sequence[Reads]
    unread: np.ndarray  # the rows of each cohort
    known: int  # the positives, labeled or found
    found: int  # those that were once hidden, with the unsure rows
    unsure: int

    @classmethod
    def of(cls, known: Known, rounds: Sequence[Round]) -> Self:
        cohorts = cohorts_of(rounds, ~known.is_unread)
        is_unsure = known.answers == UNSURE
        may_be_positive = known.is_positive | is_unsure
        return cls(
            rounds=[Reads.of(round, cohorts, may_be_positive) for round in rounds],
            unread=np.bincount(cohorts, known.is_unread),
            known=int(known.is_positive.sum()),
            found=int((may_be_positive & known.was_unlabeled).sum()),
            unsure=int(is_unsure.sum()),
        )

    def most_remaining(self) -> int:
        return self.unsure + bisect_left(range(1, int(self.unread.sum()) + 1), True, key=self._rules_out)

    def recall(self) -> float:
        """Return the least share of all positives that is known."""
        return self.known / max(1, self.known + self.most_remaining())

    def most_missed(self, target: float, finds: int = 0) -> int:
        """Return how many unread positives the `target` recall allows, after so many further finds."""
        return int((self.known + finds) * (1 - target) / target + 1e-9) - self.unsure

    def reads_needed(self, target: float, remaining: float) -> int:
        """Return the further random reads until the bound reaches the `target`, if so many positives remain."""
        rows = int(self.unread.sum())

        def suffice(reads: int) -> bool:
            finds = round(remaining * reads / rows)
            too_many = self.most_missed(target, finds) + 1
            planned = Reads.planned(reads, finds, rows, len(self.unread))
            return too_many > rows - reads or (too_many > 0 and self._rules_out(too_many, planned))

        return bisect_left(range(rows), True, key=suffice)

    def ranking_pays(self, target: float, checked: np.ndarray) -> bool:
        """Tell from the `checked` answers, in their order, whether the best rows are still cheaper to read.

        They are as long as they hold twice the share of positives that the `target` allows among the unread rows.
        """
        rows_a_miss = self.unread.sum() / max(1, self.most_missed(target) + 1)
        window = max(FEWEST_TO_JUDGE, round(rows_a_miss))
        return bool(len(checked) < window or checked[-window:].mean() > SLOWEST_PACE / rows_a_miss)

    def _rules_out(self, remaining: int, planned: Reads | None = None) -> bool:
        today = remaining + int(planned.loss.sum() if planned else 0)
        hidden = self.found + today
        gains = np.zeros(len(SURPLUS))
        of_a_positive = np.zeros((len(SURPLUS), len(self.unread)))
        for reads in self.rounds:
            of_known, by_cohort = reads.winnings(today, hidden)
            gains += of_known
            of_a_positive += by_cohort
        if planned:
            of_known, by_cohort = planned.winnings(remaining, hidden)
            gains += of_known + remaining * by_cohort[:, 0]
        # The remaining positives fill the cohorts that were searched least.
        order = of_a_positive.argsort(axis=1)
        placed = np.diff(np.minimum(self.unread[order].cumsum(axis=1), today), prepend=0)
        gains += (placed * np.take_along_axis(of_a_positive, order, axis=1)).sum(axis=1)
        return bool(logsumexp(gains) >= np.log(len(gains) / ERROR))


def check_target(recall: float) -> None:
    if not 0 < recall < 1:
        raise InputError(f"it is a share of the positives, so between 0 and 1; got {recall!r}", key="recall")


def loosest_bound(known: Known) -> RecallBound:
    """Return the bound that holds whether the checks came before or after the audit."""
    return max((RecallBound.of(known, rounds) for rounds in known.timings or [()]), key=RecallBound.most_remaining)
