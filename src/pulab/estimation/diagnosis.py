"""Given the prior, does PU data look single-sample or case-control? docs/classifier.md explains the rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from pulab._support.text_tables import Table, number
from pulab.core.checks import as_prior, labeled_share_noise
from pulab.core.folds import effective_rows
from pulab.core.indicators import as_labeled
from pulab.core.scenarios import SCENARIO_QUESTION, share_from_prior
from pulab.errors import InputError
from pulab.estimation.crossfit import Folds
from pulab.estimation.ensemble import labeled_logits
from pulab.estimation.priors import EstimatedPrior, PriorEstimate

Verdict = Literal["ss", "cc", "undecided"]
TOP_SHARES = (0.1, 0.25, 0.5, 0.75)
ERRORS_BELOW = 2.5
ERRORS_APART = 5
WHY_A_PRIOR = (
    "Case-control data looks exactly like single-sample data from a population with more positives, so only a prior "
    "from outside the data can tell them apart."
)


class Evidence(NamedTuple):
    """Above the score that `top` of the labeled rows reach."""

    top: float
    ratio: float  # the share of the unlabeled rows there, over `top`: at least their share of positives
    error: float  # its standard error under cc


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict
    reason: str
    labeled_share: float
    expected: dict[str, float]  # the unlabeled rows' share of positives under each scenario
    evidence: tuple[Evidence, ...] = ()

    def __str__(self) -> str:
        parts = [f"Verdict: {self.verdict}. {self.reason}"]
        if self.evidence:
            rows = [[f"{100 * e.top:.0f}%", number(e.ratio, 3), number(e.error, 3)] for e in self.evidence]
            parts += [
                f"{self.labeled_share:.1%} of the rows are labeled. The share of positives among the unlabeled rows "
                f"should be {self.expected['ss']:.3f} under ss, and {self.expected['cc']:.3f} under cc. Each line "
                "estimates it, too high where the classes overlap:",
                Table("", ["Top of the labeled rows", "Estimate", "Standard error"], rows).text(),
            ]
        if self.verdict == "undecided":
            parts.append(SCENARIO_QUESTION)
        return "\n\n".join(parts)


def diagnose_scenario(X: Any, s: Any, *, prior: float | None = None, random_state: Any = None) -> Diagnosis:
    """Say whether the data looks single-sample or case-control. Print the result to see its evidence.

    Parameters
    ----------
    X : array or data frame of shape (rows, columns)
    s : array of shape (rows,)
        1 for a labeled row; 0, -1 or False for an unlabeled one.
    prior : float, optional
        The population's share of positives, known from elsewhere. Without it the verdict is "undecided".
    random_state : int, optional

    Returns
    -------
    An object with `verdict` ("ss", "cc" or "undecided"), `reason`, `expected` and `evidence`.
    """
    if prior is None:
        return without_prior(as_labeled(s))
    prior = as_outside_prior(prior)
    return diagnose(Folds.read(X, s, random_state), prior)


def as_outside_prior(prior: Any) -> float:
    if isinstance(prior, EstimatedPrior | PriorEstimate) or (isinstance(prior, str) and prior == "auto"):
        raise InputError(
            f"a prior estimated from the same data only confirms the scenario that it assumed. {WHY_A_PRIOR} "
            "If it was estimated from other data whose scenario you know, pass it as a plain float"
        )
    return as_prior(prior)


def without_prior(labeled: np.ndarray) -> Diagnosis:
    return Diagnosis("undecided", f"Without a prior the data cannot tell. {WHY_A_PRIOR}", float(labeled.mean()), {})


def diagnose(folds: Folds, prior: float) -> Diagnosis:
    labeled = folds.data.labeled
    logits = labeled_logits(folds)
    n_labeled, n_unlabeled = (effective_rows(folds.data.groups[side]) for side in (labeled, ~labeled))
    evidence = []
    for threshold in np.quantile(logits[labeled], 1 - np.array(TOP_SHARES), method="lower"):
        t, unlabeled = ((logits[side] >= threshold).mean() for side in (labeled, ~labeled))  # ties can raise t
        variance = prior * t * (1 - prior * t) / n_unlabeled + prior**2 * t * (1 - t) / n_labeled
        evidence.append(Evidence(float(t), float(unlabeled / t), float(np.sqrt(variance) / t)))
    share = float(labeled.mean())
    expected = {"ss": float(share_from_prior(prior, share, "ss")), "cc": prior}
    verdict, reason = judge(evidence, prior, share, len(labeled))
    return Diagnosis(verdict, reason, share, expected, tuple(evidence))


def judge(evidence: Sequence[Evidence], prior: float, labeled_share: float, rows: int) -> tuple[Verdict, str]:
    """Overlap only raises the estimates, so a low one refutes cc, while one near the prior does not refute ss."""
    gap = prior - share_from_prior(prior, labeled_share, "ss")
    at_median = evidence[TOP_SHARES.index(0.5)]
    if labeled_share > prior + labeled_share_noise(prior, rows):
        return "cc", "More rows are labeled than one sample with this prior would hold positives."
    if any(e.ratio + ERRORS_BELOW * e.error < prior for e in evidence):
        return "ss", (
            "The unlabeled rows hold clearly fewer positives than the prior. A prior that is too high, or labels that "
            "favour the obvious positives, would look the same."
        )
    if gap <= ERRORS_APART * at_median.error:
        return "undecided", "With this many rows and labels, the two scenarios predict nearly the same data."
    if all(abs(e.ratio - prior) < gap / 2 for e in evidence):
        return "cc", "At every threshold, the unlabeled rows hold about as many positives as the prior."
    return "undecided", "The classes overlap too much, or the prior is too low: estimates this high fit both scenarios."
