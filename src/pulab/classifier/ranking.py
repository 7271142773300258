"""The unlabeled training rows in the order of their probability, and what the top of that list holds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from pulab import migrations
from pulab.audit import lists
from pulab.audit.correction import level
from pulab.audit.counting import Survey
from pulab.audit.rounds import UNSURE, AuditDesign
from pulab.classifier.evidence import Evidence
from pulab.classifier.out_of_fold import OutOfFold
from pulab.errors import InputError, Key
from pulab.estimation.hidden import Top

LEAST_REMAINING = 0.1  # rows
NEARLY_CERTAIN = 1e-15  # 0 and 1 are kept for the rows that are known


class Choice(NamedTuple):
    """How to cut the list: at a share of false rows, or by the costs of a miss and of a false alarm."""

    fdr: float | None = None
    costs: tuple[float, float] | None = None

    def check(self, has_audit: bool) -> None:
        if self.fdr is not None and self.costs is not None:
            raise InputError("a list is cut by ", Key("fdr"), " or by ", Key("costs"), "; leave one of them out")
        if self.fdr is not None and not 0 < self.fdr < 1:
            raise InputError(f"it is a share of false rows, so between 0 and 1; got {self.fdr!r}", key="fdr")
        if self.costs is not None and not (np.shape(self.costs) == (2,) and all(0 < c < np.inf for c in self.costs)):
            raise InputError("give the cost of a miss and that of a false alarm, both above 0", key="costs")
        if self != Choice() and not has_audit:
            raise InputError(
                "only a random audit can support such a list. Draw one with 'pulab audit' or draw_audit, and fit with ",
                Key("audit"),
                key="fdr" if self.fdr else "costs",
            )


@dataclass(frozen=True)
class Ranking:
    probabilities: np.ndarray  # of each training row: 0 or 1 if that is known, and NaN if no fold held it out
    order: np.ndarray  # the rows by their scores, the known ones included
    survey: Survey | None = None
    is_unsure: np.ndarray | bool = False

    @classmethod
    def of(cls, scored: OutOfFold, evidence: Evidence) -> Self:
        data, known = scored.of_labels.data, scored.known
        logits = scored.unlabeled.copy()
        if known and evidence.remaining:  # so that the list holds no more and no less than the count leaves
            counted = ~data.labeled & ~known.is_known & (scored.survey.is_covered if scored.survey else True)
            mass = data.weights * counted
            if mass.any():
                least = LEAST_REMAINING * mass[mass > 0].min()
                remaining = np.clip(evidence.remaining.value, least, mass.sum() - least)
                logits[counted] += level(logits, mass, remaining / mass.sum())
        probabilities = expit(logits).clip(NEARLY_CERTAIN, 1 - NEARLY_CERTAIN)
        rows = np.flatnonzero(~np.isnan(probabilities))
        order = rows[np.argsort(-probabilities[rows], kind="stable")]
        probabilities[data.labeled] = 1
        if not known:
            return cls(probabilities, order)
        return cls(np.where(known.is_known, known.truth, probabilities), order, scored.survey, known.answers == UNSURE)

    def as_arrays(self) -> dict[str, Any]:
        """Return it for a pickle, which must name none of pulab's classes."""
        survey = self.survey and tuple(self.survey._replace(designs=list(map(tuple, self.survey.designs))))  # type: ignore[arg-type]
        return {"probabilities": self.probabilities, "order": self.order, "survey": survey, "is_unsure": self.is_unsure}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> Self:
        arrays = migrations.ranking(arrays)
        survey = None
        if arrays.get("survey"):
            truth, is_covered, designs, *rest = arrays["survey"]
            survey = Survey(truth, is_covered, list(map(AuditDesign._make, designs)), *rest)
        return cls(arrays["probabilities"], arrays["order"], survey, arrays.get("is_unsure", False))

    @cached_property
    def rows(self) -> np.ndarray:
        """The list: those that have neither a label nor an answer."""
        return self.order[((self.probabilities % 1 > 0) & np.logical_not(self.is_unsure))[self.order]]

    def tops(self, counts: np.ndarray, evidence: Evidence) -> list[Top]:
        if not len(self.rows):
            raise InputError("the truth of every row is known, so none is left to rank")
        counts = np.minimum(counts, len(self.rows))
        if self.survey:
            return lists.tops(self.survey, self.order, self.rows, self.probabilities, counts)
        return evidence.tops(self.probabilities[self.rows], counts, "unlabeled")

    def cut(self, choice: Choice) -> np.ndarray:
        choice.check(has_audit=bool(self.survey))
        if self.survey and choice.fdr:
            return self.rows[: lists.longest_list(self.survey, self.order, self.rows, choice.fdr)]
        if not choice.costs:
            raise InputError("give ", Key("fdr"), " or ", Key("costs"))
        miss, alarm = choice.costs
        return self.rows[self.probabilities[self.rows] * miss > (1 - self.probabilities[self.rows]) * alarm]
