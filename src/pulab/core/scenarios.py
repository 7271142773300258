"""The two ways in which positive and unlabeled data arises. No other module branches on them in a formula.

π is the prior, a the labeled share of all rows, α the share of positives among the unlabeled rows,
c the label frequency, and p the probability that a row of the population is positive.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args

import numpy as np

from pulab.core.indicators import as_indicator
from pulab.errors import InputError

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

HIGHEST_C = 0.999
Mask = TypeVar("Mask", np.ndarray, "Tensor")


def is_one_sample(scenario: Scenario) -> bool:
    """Whether the labeled rows were taken out of the population's sample, and their number is by chance."""
    return scenario == "ss"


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


def share_at_frequency(c: Any, labeled_share: Any) -> Any:
    """α at this label frequency. It is above 1 where the unlabeled rows are too few for that."""
    return labeled_share * (1 - c) / (c * (1 - labeled_share))


def prior_of_part(prior: Any, labeled_share: float, of_part: float, scenario: Scenario) -> Any:
    """The prior among rows with another labeled share, such as later ones. In ss they keep c, and in cc the prior."""
    return np.minimum(prior * of_part / labeled_share, HIGHEST_C) if scenario == "ss" else prior


def most_labeled_share(prior: Any, scenario: Scenario) -> Any:
    """Return the largest possible labeled share. In a single sample, only its positives can be labeled."""
    return prior if scenario == "ss" else np.ones_like(prior)


def label_probability(p: Any, c: Any, scenario: Scenario) -> Any:
    """P(labeled | x) within the sample: c·p in ss, and in cc that with the odds p·c / (1 − c)."""
    return c * p if scenario == "ss" else c * p / (1 - c + c * p)


def label_misfit(
    p: np.ndarray, labeled: np.ndarray, labeled_share: float, prior: float, scenario: Scenario
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's −log P(its label indicator | x), without constants and the −log p of a labeled row.

    The second array is its derivative by the logit of p.
    """
    slope = p * (1 - p)
    if scenario == "ss":
        c = min(labeled_share / prior, HIGHEST_C)
        return ~labeled * -np.log1p(-c * p), ~labeled * c * slope / (1 - c * p)
    odds = labeled_share / (1 - labeled_share) / prior  # c / (1 − c)
    return np.log1p(odds * p), odds * slope / (1 + odds * p)


def unlabeled_shift(labeled_share: float, prior: float, scenario: Scenario) -> float:
    """What staying unlabeled adds to the logit of p: in ss the probability becomes (1 − c)p / (1 − cp)."""
    return float(np.log1p(-min(labeled_share / prior, HIGHEST_C))) if scenario == "ss" else 0.0


def population_logit(logit: Any, log_unlabeled_chance: Any, scenario: Scenario) -> Any:
    """The logit of p, from that of a model of all rows as one sample, and log(1 − e(x)) for its propensity e.

    Pooled cc data have too many positives. Their population is the rows that such a model leaves unlabeled.
    """
    return logit if scenario == "ss" else logit + log_unlabeled_chance


def unlabeled_mass(of_population: Any, of_labeled: Any, labeled_share: float, scenario: Scenario) -> Any:
    """P(x, unlabeled), from P(x) in the population and P(x, labeled) in the sample."""
    return of_population - of_labeled if scenario == "ss" else (1 - labeled_share) * of_population


def check_scenario(scenario: Any) -> Scenario:
    if not (isinstance(scenario, str) and scenario in SCENARIOS):
        raise InputError(f"scenario must be 'ss' or 'cc', got {scenario!r}")
    return "ss" if scenario == "ss" else "cc"


def kappa(prior: Any, labeled_share: Any, scenario: Scenario) -> Any:
    """What a PU row is worth to a G-test, in fully labelled rows. docs/power-formulas.md derives it."""
    a = labeled_share
    return (1 - prior) / prior * (a / (1 - a) if scenario == "ss" else a * (1 - a))


def best_labeled_share(prior: Any, scenario: Scenario) -> Any:
    """Return the labeled share at which κ, and so the test's power, is highest."""
    return prior if scenario == "ss" else np.full_like(prior, 0.5)


def labeled_share_for(wanted_kappa: Any, prior: Any, scenario: Scenario) -> Any:
    """The smallest a that gives this κ. It is above `best_labeled_share` where none does."""
    target = wanted_kappa * prior / (1 - prior)  # a / (1 − a) in ss, a·(1 − a) in cc
    if scenario == "ss":
        return target / (1 + target)
    return 2 * target / (1 + np.sqrt((1 - 4 * target).clip(min=0)))


def relabel(
    rows: np.ndarray,
    labeled: np.ndarray,
    population: np.ndarray,
    is_positive: np.ndarray,
    chances: Callable[[np.ndarray], np.ndarray],
    scenario: Scenario,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw as many labeled rows again, each positive with its `chances`. `rows` were sampled from `population`."""
    if scenario == "ss":
        positives = rows[is_positive[rows]]
        chosen = rng.choice(positives, labeled.sum(), replace=False, p=chances(positives))
        return rows, np.isin(rows, chosen)
    positives = population[is_positive[population]]
    redrawn = rows.copy()
    redrawn[labeled] = rng.choice(positives, labeled.sum(), p=chances(positives))
    return redrawn, labeled


def sample_by_counts(
    is_positive: np.ndarray, scenario: Scenario, n_labeled: int, n_unlabeled: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The rows, all drawn without replacement, and which are labeled.

    In cc a labeled row is in U too only where no other positive is left, so that the samples are independent.
    """
    shuffled = rng.permutation(len(is_positive))
    if scenario == "cc":
        labeled = shuffled[is_positive[shuffled]][::-1][:n_labeled]
        return np.concatenate([labeled, shuffled[:n_unlabeled]]), np.arange(n_labeled + n_unlabeled) < n_labeled
    rows = np.sort(shuffled[: n_labeled + n_unlabeled])
    positives = rows[is_positive[rows]]
    if len(positives) < n_labeled:
        problem = f"a single sample of {len(rows)} rows has only {len(positives)} positives"
        raise InputError(f"{problem}; lower it, or raise n_unlabeled", key="n_labeled", value=n_labeled)
    return rows, np.isin(rows, rng.choice(positives, n_labeled, replace=False))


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
        The seed of the draw.

    Returns
    -------
    rows : array of int
        Indices into y. They can repeat under "cc".
    s : array of int
        For each of those rows, 1 if it is labeled and 0 if not.

    References
    ----------
    Mielniczuk & Wawrzeńczyk, arXiv:2312.02095, section 3.

    Examples
    --------
    >>> from pulab import sample_pu
    >>> rows, s = sample_pu([1, 0, 1, 0], scenario="ss", c=1)
    >>> rows.tolist(), s.tolist()
    ([0, 1, 2, 3], [1, 0, 1, 0])
    """
    positive = as_indicator(y, "y")
    if not positive.any():
        raise InputError("y has no positive row")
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
