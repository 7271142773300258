"""Checks of the prior that a user gives."""

from numbers import Real
from typing import Any

from pulab.core.scenarios import Scenario, most_labeled_share
from pulab.errors import InputError

RANDOM_ERRORS = 3


def as_prior(prior: Any) -> float:
    if isinstance(prior, bool) or not isinstance(prior, Real) or not 0 < float(prior) < 1:
        raise InputError(f"the prior is a share of the population, so a number between 0 and 1; got {prior!r}")
    return float(prior)


def labeled_share_noise(prior: float, rows: float) -> float:
    """How far chance can lift the labeled share of ss data above the prior."""
    return RANDOM_ERRORS * (prior * (1 - prior) / rows) ** 0.5


def check_labeled_share(prior: float, labeled_share: float, scenario: Scenario, slack: float) -> None:
    if labeled_share > most_labeled_share(prior, scenario) + slack:
        raise InputError(
            f"the prior {prior:g} is below the labeled share of the rows, {labeled_share:.4g}. In single-sample data "
            "the prior counts the labeled positives too: raise it, or use the scenario 'cc' if the positives were "
            "collected apart"
        )
