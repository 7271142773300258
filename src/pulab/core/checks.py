"""Checks of what a user says about PU data: the label indicator and the prior."""

from numbers import Real
from typing import Any

import numpy as np

from pulab.core.scenarios import Scenario
from pulab.errors import InputError, listing

RANDOM_ERRORS = 3


def as_labeled(s: Any, name: str = "s") -> np.ndarray:
    """The label indicator as booleans. Both kinds of row must occur."""
    values = np.asarray(s)
    if values.ndim != 1:
        raise InputError(f"{name} must have one dimension, got shape {values.shape}")
    found = {str(v): v for v in (values if values.dtype == object else np.unique(values)).tolist()}
    numbers = {value if isinstance(value, Real | np.bool_) else None for value in found.values()}
    if not (numbers <= {0, 1} or numbers <= {-1, 1}):
        # scikit-learn's own words for these faults, which its tools look for.
        is_continuous = any(isinstance(value, float) and value % 1 > 0 for value in found.values())
        kind = "Unknown label type: continuous. " if is_continuous else "Only binary classification is supported. "
        raise InputError(
            f"{kind * (len(found) > 2)}{name} must hold 1/0, 1/-1 or booleans, where 1 marks a labeled positive and "
            f"the other an unlabeled row; found {listing((found[text] for text in sorted(found)), 10)}"
        )
    if 1 not in numbers:
        raise InputError(f"{name} holds one class only: no row is labeled; mark the known positives with 1")
    if len(numbers) == 1:
        raise InputError(f"{name} holds one class only: no row is unlabeled; add the unlabeled rows, marked with 0")
    return values == 1


def as_prior(prior: Any) -> float:
    if isinstance(prior, bool) or not isinstance(prior, Real) or not 0 < float(prior) < 1:
        raise InputError(f"the prior is a share of the population, so a number between 0 and 1; got {prior!r}")
    return float(prior)


def labeled_share_noise(prior: float, rows: int) -> float:
    """How far chance can lift the labeled share of ss data above the prior."""
    return RANDOM_ERRORS * (prior * (1 - prior) / rows) ** 0.5


def check_labeled_share(prior: float, labeled: np.ndarray, scenario: Scenario, slack: float) -> None:
    if scenario == "ss" and labeled.mean() > prior + slack:
        raise InputError(
            f"the prior {prior:g} is below the labeled share of the rows, {labeled.mean():.4g}. In single-sample data "
            "the prior counts the labeled positives too: raise it, or use the scenario 'cc' if the positives were "
            "collected apart"
        )
