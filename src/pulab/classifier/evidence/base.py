"""What every source of evidence says, and what it says unless it knows better."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel

from pulab.audit.groups import GroupEstimates
from pulab.audit.known import Known
from pulab.classifier.model import Rows
from pulab.classifier.options import Options
from pulab.classifier.out_of_fold import OutOfFold
from pulab.classifier.training import PriorOrigin
from pulab.core.data import PUData
from pulab.core.scenarios import is_one_sample
from pulab.core.scoring import Rates
from pulab.errors import InputError, Key
from pulab.estimation.hidden import Top
from pulab.estimation.quality import Estimate, label_auc

DRAW_AN_AUDIT = "have about 200 random rows looked up, and fit again. 'pulab audit' draws them."


class Evidence(BaseModel, frozen=True):
    """What a classifier's counts and estimates are based on.

    The numbers are saved in the model's file, so a change of a field needs a migration.
    """

    source: str
    prior: float  # that the probabilities add up to
    prior_origin: PriorOrigin
    prior_interval: tuple[float, float]
    has_signal: bool
    label_auc: Estimate | None = None  # out of fold, of labeled against unlabeled rows
    hidden_positives: Estimate | None = None
    answered: int = 0  # the unlabeled rows that someone has looked up
    found: int = 0  # the positives among them
    found_weight: float = 0
    not_covered: int | None = None  # the other unlabeled rows that no audit could have drawn
    recall_at_least: float | None = None
    estimated_quality: dict[str, Estimate] = {}
    by_group: dict[str, GroupEstimates] = {}

    next_step: ClassVar[str | None] = None
    doubt_of_probabilities: ClassVar[str | None] = None

    @staticmethod
    def shared_fields(scored: OutOfFold) -> dict[str, Any]:
        fit, data = scored.of_labels, scored.of_labels.data
        known = scored.known or Known.of_labels(data.labeled)
        return {
            "answered": int((~known.labeled & ~known.is_unread).sum()),
            "found": int(known.is_found.sum()),
            "found_weight": float(data.weights @ known.is_found),
            "not_covered": int((known.is_unread & ~known.is_covered & (data.weights > 0)).sum()),
            "prior": fit.model.prior,
            "prior_origin": fit.prior_origin,
            "has_signal": fit.has_signal or scored.has_learnt_truth,
            "label_auc": label_auc(scored.new[fit.held.rows], fit.held),
        }

    @property
    def count(self) -> Estimate | None:
        """The number of hidden positives, if it is worth printing."""
        return self.hidden_positives

    @property
    def remaining(self) -> Estimate | None:
        """The hidden positives that are not found yet."""
        return self.count and Estimate(*(max(0.0, end - self.found_weight) for end in self.count))

    @property
    def quality(self) -> dict[str, Estimate]:
        """The estimates of performance that may be claimed."""
        return {}

    @property
    def knows_top(self) -> bool:
        return False

    def tops(self, probabilities: np.ndarray, counts: np.ndarray, rows: Rows) -> list[Top]:
        """Estimate what so many of the highest of these probabilities hold."""
        raise InputError(
            "the labels alone cannot tell what the top rows hold. Draw a random audit with draw_audit, and fit with ",
            *(Key("audit"), ". Or, if the labeled rows are a random choice of the positives, "),
            Key("random_labels", True),
        )

    def accuracy(self, data: PUData, new: np.ndarray, unlabeled: np.ndarray) -> float:
        """Estimate the accuracy on these rows, from their two logits. It assumes SCAR."""
        # A fold of grouped rows can have more labels than the prior allows.
        prior = max(self.prior, data.labeled_share) if is_one_sample(data.scenario) else self.prior
        return float(Rates.of(data.labeled, new > 0, data.scenario, prior, data.weight).accuracy)

    def prior_sentence(self) -> str | None:
        return None

    def basis_of_count(self) -> str:
        raise NotImplementedError

    def basis_of_quality(self) -> str:
        return ""

    def quality_notes(self) -> Iterator[str]:
        """Yield what a reader of the table of performance must know, beside its basis."""
        yield from ()

    def verdict(self) -> str | None:
        """Say what the data cannot tell, if a reader must know that before any number."""
        return None

    def warnings(self, scored: OutOfFold, options: Options) -> Iterator[str]:
        yield from ()
