"""What is known of a table's rows: their labels, the answers that people gave, and the audits that those came from."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pulab.audit.rounds import UNSURE, AuditDesign, Round, designs_of

# These were chosen on simulated labels.
WORTH_OF_LABELS = 30  # all labels together count as at most so many answers
FEWEST_ASSUMED_NEGATIVES = 100  # and the unknown rows as at least so many negatives


class Changes(NamedTuple):
    """The number of rows that have changed since the last audit was drawn."""

    added: int = 0
    removed: int = 0
    labeled: int = 0


class Known(NamedTuple):
    labeled: np.ndarray
    answers: np.ndarray  # 1, 0, UNSURE or NaN for each row. A row that has an answer and a label has 1.
    # Each is a list of the audits' rounds. There are two if it is open whether the checks came before or after them.
    timings: Sequence[Sequence[Round]] = ()
    changes: Changes = Changes()
    warnings: Sequence[str] = ()

    @classmethod
    def of_labels(cls, labeled: np.ndarray) -> Self:
        return cls(labeled, np.full(len(labeled), np.nan))

    @property
    def rounds(self) -> Sequence[Round]:
        return self.timings[-1] if self.timings else ()

    @property
    def truth(self) -> np.ndarray:
        """The answers that a model can learn from."""
        return np.where(self.answers == UNSURE, np.nan, self.answers)

    @property
    def is_known(self) -> np.ndarray:
        return ~np.isnan(self.truth)

    @property
    def is_positive(self) -> np.ndarray:
        return self.labeled | (self.answers == 1)

    @property
    def is_found(self) -> np.ndarray:
        return ~self.labeled & (self.answers == 1)

    @property
    def is_unread(self) -> np.ndarray:
        """Mark the rows that have neither a label nor an answer."""
        return ~self.labeled & np.isnan(self.answers)

    @property
    def is_audited(self) -> np.ndarray:
        """Mark the rows of the random samples."""
        rows = [row for round in self.rounds for row in round.sample[~round.is_removed]]
        return np.isin(np.arange(len(self.labeled)), rows)

    @property
    def is_checked(self) -> np.ndarray:
        return self.is_known & ~self.is_audited

    @property
    def is_covered(self) -> np.ndarray:
        """Mark the rows that the estimate of some audit includes."""
        return np.any([np.zeros_like(self.labeled), *(round.reach(~self.is_unread) for round in self.rounds)], axis=0)

    @property
    def was_unlabeled(self) -> np.ndarray:
        """Mark the unlabeled rows, and those that got their label after a draw or with an answer."""
        return np.any([~self.labeled, self.is_known, *(round.frame for round in self.rounds)], axis=0)

    @property
    def negatives(self) -> np.ndarray:
        """Mark the checked rows that are negative."""
        return self.is_checked & (self.answers == 0)

    def training_weights(self) -> np.ndarray:
        """Weigh the rows for a model of the known positives against all others.

        The unknown rows weigh as much together as the labeled ones. An answer weighs more than a label where those are
        many, since it shows what is hidden, and the labels may not.
        """
        labels = (self.labeled & ~self.is_known).sum()
        of_unknown = min(1, max(labels, FEWEST_ASSUMED_NEGATIVES) / max(1, (~self.labeled & ~self.is_known).sum()))
        return np.where(self.is_known, max(1, labels / WORTH_OF_LABELS), np.where(self.labeled, 1, of_unknown))

    def designs(self) -> list[AuditDesign]:
        truth = np.where(self.labeled, 1, self.answers)
        return [design for rounds in self.timings for design in designs_of(rounds, truth)]
