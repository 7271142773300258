"""The two ways in which positive and unlabeled data arises."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args

import numpy as np

from pulab.errors import InputError, listing

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from torch import Tensor

Scenario = Literal["ss", "cc"]
SCENARIOS: tuple[Scenario, ...] = get_args(Scenario)
SCENARIO_NAMES: dict[str, str] = {"ss": "single-sample", "cc": "case-control"}

SCENARIO_QUESTION = (
    "Ask how the data was collected: were the labeled positives taken out of the unlabeled pool? If they were, or if "
    "one table has a label on some of its positives, it is ss. If the pool is a sample of the whole population, "
    "with all its positives still in it, it is cc. Two files can be either."
)

Mask = TypeVar("Mask", np.ndarray, "Tensor")


def population_rows(labeled: Mask, scenario: Scenario) -> Mask:
    """Mark the rows that are a sample of the population: all in ss, the unlabeled ones in cc."""
    return ~labeled | (scenario == "ss")


def unlabeled_positive_share(prior: float, c: float, scenario: Scenario) -> float:
    """The share of positives among the unlabeled rows (Eq. 2 of the paper for ss)."""
    return prior * (1 - c) / (1 - prior * c) if scenario == "ss" else prior


def share_from_prior(prior: Any, labeled_share: Any, scenario: Scenario) -> Any:
    """α, the share of positives among the unlabeled rows, given the labeled share of all rows."""
    return np.maximum(0, (prior - labeled_share) / (1 - labeled_share)) if scenario == "ss" else prior


def prior_from_share(positive_share: Any, labeled_share: Any, scenario: Scenario) -> Any:
    return population_mean(1, positive_share, labeled_share, scenario)


def population_mean(of_labeled: Any, of_unlabeled: Any, labeled_share: Any, scenario: Scenario) -> Any:
    """A mean over the population, from the means over the labeled and the unlabeled rows."""
    return labeled_share * of_labeled + (1 - labeled_share) * of_unlabeled if scenario == "ss" else of_unlabeled


def label_frequency(positive_share: Any, labeled_share: Any) -> Any:
    """c, the labeled share of all the sample's positives, in either scenario."""
    return labeled_share / (labeled_share + (1 - labeled_share) * positive_share)


def check_scenario(scenario: Any) -> Scenario:
    if not (isinstance(scenario, str) and scenario in SCENARIOS):
        raise InputError(f"scenario must be 'ss' or 'cc', got {scenario!r}")
    return "ss" if scenario == "ss" else "cc"


def kappa(prior: Any, labeled_share: Any, scenario: Scenario) -> Any:
    """What a PU row is worth to a G-test, in fully labelled rows. docs/hypothesis-testing.md derives it."""
    a = labeled_share
    return (1 - prior) / prior * (a / (1 - a) if scenario == "ss" else a * (1 - a))


def sample_pu(
    y: ArrayLike,
    *,
    scenario: Scenario,
    c: float,
    n: int | None = None,
    random_state: int | np.random.Generator | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw positive and unlabeled data from fully labelled data.

    Parameters
    ----------
    y : array of shape (rows,)
        The true classes: 1/0, 1/-1 or booleans. Their positive share is the prior π.
    scenario : "ss" or "cc"
        "ss" (single-sample) takes n rows without replacement and labels each positive with
        probability c. "cc" (case-control) draws ⌈A·c·π·n⌉ labeled rows from the positives and
        ⌈A·(1 − c)·n⌉ unlabeled rows from all rows, both with replacement; A = 1 / (1 − c + cπ).
    c : float in (0, 1]
        The label frequency: the labeled share of the sample's positives. Below 1 for "cc".
    n : int, optional
        The size of the sample; by default the number of rows.
    random_state : int or numpy.random.Generator, optional

    Returns
    -------
    rows : indices into y. They can repeat under "cc".
    s : for each of them, 1 if it is labeled and 0 if not.

    Examples
    --------
    >>> rows, s = sample_pu([1, 0, 1, 0], scenario="ss", c=1)
    >>> rows.tolist(), s.tolist()
    ([0, 1, 2, 3], [1, 0, 1, 0])

    References
    ----------
    Mielniczuk & Wawrzeńczyk, arXiv:2312.02095, section 3.
    """
    positive = as_positive_mask(y, "y")
    n = len(positive) if n is None else n
    check_scenario(scenario)
    if not 0 < c <= 1:
        raise InputError(f"c must be in (0, 1], got {c!r}")
    if scenario == "cc" and c == 1:
        raise InputError("c = 1 leaves case-control data with no unlabeled rows; use c < 1")
    if n < 1 or (scenario == "ss" and n > len(positive)):
        raise InputError(f"n must be at least 1, and for 'ss' at most the {len(positive)} rows; got {n}")

    rng = np.random.default_rng(random_state)
    if scenario == "ss":
        rows = np.sort(rng.permutation(len(positive))[:n])
        return rows, (positive[rows] & (rng.random(n) < c)).astype(int)

    prior = positive.mean()
    scale = n / (1 - c + c * prior)
    # Rounding first keeps 250.00000000000003 from becoming 251.
    sizes = [math.ceil(round(scale * share, 8)) for share in (c * prior, 1 - c)]
    labeled = rng.choice(np.flatnonzero(positive), sizes[0])
    unlabeled = rng.choice(len(positive), sizes[1])
    return np.concatenate([labeled, unlabeled]), np.repeat([1, 0], sizes)


def as_positive_mask(values: ArrayLike, name: str) -> np.ndarray:
    classes = np.asarray(values)
    if classes.ndim != 1:
        raise InputError(f"{name} must have one dimension, got shape {classes.shape}")
    found = set((classes if classes.dtype == object else np.unique(classes)).tolist())
    if not (found <= {0, 1} or found <= {-1, 1}):
        raise InputError(f"{name} must hold 1/0, 1/-1 or booleans, found {listing(sorted(found, key=str))}")
    if 1 not in found:
        raise InputError(f"{name} has no positive row")
    return classes == 1
