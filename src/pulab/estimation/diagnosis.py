"""Given the prior, does PU data look single-sample or case-control? docs/classifier-details.md has the rule."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import bdtr, betaincinv

from pulab._support.text_tables import Table, number
from pulab.core.checks import labeled_share_noise
from pulab.core.data import PUData
from pulab.core.indicators import as_labeled
from pulab.core.scenarios import SCENARIO_QUESTION, SCENARIOS, most_labeled_share, share_from_prior
from pulab.estimation.crossfit import Folds
from pulab.estimation.ensemble import labeled_logits
from pulab.estimation.priors import as_outside_prior
from pulab.estimation.scar import ScarTest, scar_verdict

Verdict = Literal["ss", "cc", "undecided"]
TOP_SHARES = (0.1, 0.25, 0.5, 0.75)
LEVEL = 0.005  # for each threshold
ERRORS_APART = 5
QUANTILES = 2000
WHY_A_PRIOR = (
    "Case-control data looks exactly like single-sample data from a population with more positives, so only a prior "
    "from another source can tell them apart."
)


class Clue(NamedTuple):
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
    evidence: tuple[Clue, ...] = ()
    scar_p_values: dict[str, float] = field(default_factory=dict)  # of `check_scar`, under each scenario that is left

    def __str__(self) -> str:
        parts = [f"Verdict: {self.verdict}. {self.reason}"]
        if self.evidence:
            rows = [[f"{100 * e.top:.0f}%", number(e.ratio, 3), number(e.error, 3)] for e in self.evidence]
            parts += [
                f"{self.labeled_share:.1%} of the rows are labeled. The share of positives among the unlabeled rows "
                f"should be {self.expected['ss']:.3f} under ss, and {self.expected['cc']:.3f} under cc. Each line "
                "estimates it from the rows that score as high as that share of the labeled ones. It is too high "
                "where the classes overlap:",
                Table("", ["Share of the labeled rows", "Estimate", "Standard error"], rows).text(),
            ]
        for scenario, p_value in self.scar_p_values.items():
            parts.append(f"If the data is {scenario}, {scar_verdict(p_value)}.")
        if self.verdict == "undecided":
            parts.append(SCENARIO_QUESTION)
        return "\n\n".join(parts)


def diagnose_scenario(
    X: Any,
    s: Any,
    *,
    prior: float | None = None,
    random_state: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    features: Any = None,
) -> Diagnosis:
    """Say whether the data looks single-sample or case-control. Print the result to see its evidence.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (rows, columns)
        The features.
    s : array of shape (rows,)
        1 for a labeled row; 0, -1 or False for an unlabeled one.
    prior : float, optional
        The population's share of positives, known from elsewhere. Without it the verdict is "undecided".
    random_state : int, optional
        The seed of the random choices.
    sample_weight, groups, times : array of shape (rows,), optional
        As in `PUClassifier.fit`.
    features : list of names or positions, optional
        The columns to use, as in `PUClassifier`.

    Returns
    -------
    Diagnosis
        With `verdict` ("ss", "cc" or "undecided"), `reason`, `expected`, `evidence` and `scar_p_values`.

    Examples
    --------
    >>> from pulab import diagnose_scenario
    >>> X, s = [[row / 1000] for row in range(1000)], [0] * 500 + [0, 1, 1, 1] * 125
    >>> diagnose_scenario(X, s, prior=0.5, random_state=0).verdict
    'ss'
    """
    if prior is None:
        return without_prior(as_labeled(s))
    prior = as_outside_prior(prior)
    return diagnose(
        Folds.read(X, s, random_state, sample_weight=sample_weight, groups=groups, times=times, features=features),
        prior,
    )


def without_prior(labeled: np.ndarray) -> Diagnosis:
    return Diagnosis("undecided", f"Without a prior the data cannot tell. {WHY_A_PRIOR}", float(labeled.mean()), {})


def diagnose(folds: Folds, prior: float) -> Diagnosis:
    logits = labeled_logits(folds)
    data = folds.held.scored(logits)
    thresholds = np.quantile(logits[data.labeled], 1 - np.array(TOP_SHARES), method="lower")
    evidence = tuple(_evidence(logits >= threshold, data, prior) for threshold in thresholds)
    p_value = min(_chance_of_so_few(part, data, prior) for part in evidence)
    share = data.labeled_share
    expected = {"ss": float(share_from_prior(prior, share, "ss")), "cc": prior}
    verdict, reason = judge(evidence, prior, share, data.size_for_shares, p_value)
    scenarios = SCENARIOS if verdict == "undecided" else [verdict]
    possible = [scenario for scenario in scenarios if share <= most_labeled_share(prior, scenario)]
    scar: dict[str, float] = {scenario: ScarTest(folds, logits, scenario).p_value(prior) for scenario in possible}
    return Diagnosis(verdict, reason, share, expected, evidence, scar)


def _evidence(is_above: np.ndarray, data: PUData, prior: float) -> Clue:
    n_labeled, n_unlabeled = data.effective_sizes
    t, unlabeled = (data.mean(is_above, side) for side in (data.labeled, ~data.labeled))  # ties can raise t
    variance = prior * t * (1 - prior * t) / n_unlabeled + prior**2 * t * (1 - t) / n_labeled
    return Clue(t, unlabeled / t, float(np.sqrt(variance) / t))


def _chance_of_so_few(evidence: Clue, data: PUData, prior: float) -> float:
    """Return the chance under cc of so few unlabeled rows above the threshold. It is valid for few labels too."""
    n_labeled, n_unlabeled = data.effective_sizes
    t = evidence.top
    # The k-th highest of n labeled rows has a Beta(k, n − k + 1) share of all positives above it.
    true_shares = betaincinv(t * n_labeled, (1 - t) * n_labeled + 1, (np.arange(QUANTILES) + 0.5) / QUANTILES)
    so_few = bdtr(round(evidence.ratio * t * n_unlabeled), round(n_unlabeled), prior * true_shares)
    return float(so_few.mean())


def judge(
    evidence: Sequence[Clue], prior: float, labeled_share: float, rows: float, p_value: float
) -> tuple[Verdict, str]:
    """Decide between the scenarios, and give the reason.

    Overlap only raises the estimates, so a low one refutes cc, while one near the prior does not refute ss.
    """
    gap = prior - share_from_prior(prior, labeled_share, "ss")
    at_median = evidence[TOP_SHARES.index(0.5)]
    if labeled_share > prior + labeled_share_noise(prior, rows):
        return "cc", "More rows are labeled than one sample with this prior would hold positives."
    if p_value < LEVEL:
        return "ss", (
            "The unlabeled rows hold clearly fewer positives than the prior. A prior that is too high, or labels that "
            "favour the obvious positives, would look the same."
        )
    if gap <= ERRORS_APART * at_median.error:
        return "undecided", "The estimates are too uncertain to tell the scenarios apart. More labels would help."
    if all(abs(e.ratio - prior) < gap / 2 for e in evidence):
        return "cc", "At every threshold, the unlabeled rows hold about as many positives as the prior."
    return "undecided", "The classes overlap too much, or the prior is too low: estimates this high fit both scenarios."
