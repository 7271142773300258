"""Draw a random audit of the unlabeled rows, and say how large it must be."""

import zlib
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from pulab.audit.known import Known
from pulab.audit.rounds import cohorts_of
from pulab.core.indicators import as_indicator
from pulab.errors import InputError
from pulab.estimation.quality import NORMAL_95

# The parts of an audit: spread evenly in case the scores mislead, by Neyman's rule, and over the top of the ranking.
EVENLY, BY_SPREAD, AT_THE_TOP = 0.65, 0.28, 0.07
TOP_ROWS = 50  # the last part is even down to about this rank
FOR_ALL = 0.1  # the part of a later audit that is spread over all rows, however well they are covered
DESIGN_EFFECT = 1.05  # what the unequal chances cost, in rows, if the scores are useless


class AuditDraw(NamedTuple):
    rows: np.ndarray  # in random order
    chance: np.ndarray  # of every row. It is 0 for those that could not be drawn.


def draw_audit(
    proba: Any, s: Any, n: int = 200, *, random_state: Any = None, sample_weight: Any = None, by: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Draw unlabeled rows at random, for someone to look up their truth.

    The rows are cut into `n` strata by their probability, smaller ones at the top, and one is drawn from each.
    Poor probabilities cost a little precision, and never the validity of an interval.

    Parameters
    ----------
    proba : array of shape (rows,)
        `PUClassifier.training_proba_`. Exactly 0 or 1 means that the truth is known, so such a row is not drawn.
    s : array of shape (rows,)
        1 for a labeled row; 0, -1 or False for an unlabeled one.
    n : int
        The number of rows. With fewer left, all are drawn.
    random_state : int, optional
        The seed of the random choices.
    sample_weight : array of shape (rows,), optional
        As in `PUClassifier.fit`. A row's chance is in proportion.
    by : array of shape (rows,), optional
        Each row's group. Small groups then get more than their share.

    Returns
    -------
    rows : array of int
        Positions among all rows. They are in random order, so any first part of them is a random audit too.
    chance : array of float
        Each of those rows' probability of being drawn.

    Examples
    --------
    >>> from pulab import draw_audit
    >>> rows, chance = draw_audit([1, 0.2, 0.2, 0.2, 0.2], [1, 0, 0, 0, 0], n=2, random_state=0)
    >>> chance.tolist()
    [0.5, 0.5]
    """
    rows, chance = draw_by_strata(proba, s, n, as_generator(random_state), sample_weight, by)
    return rows, chance[rows]


def draw_by_strata(
    proba: Any,
    s: Any,
    n: int,
    rng: np.random.Generator,
    sample_weight: Any = None,
    by: Any = None,
    known: Known | None = None,
) -> AuditDraw:
    """Draw as `draw_audit` does. Rows that the `known` audits have covered least, such as new ones, get more."""
    labeled = as_indicator(s, "s")
    proba = _by_row(proba, "proba", labeled).astype(float)
    weights = np.ones(len(labeled)) if sample_weight is None else _by_row(sample_weight, "sample_weight", labeled)
    if ((proba < 0) | (proba > 1)).any():
        raise InputError("proba must hold probabilities from 0 to 1, such as training_proba_")
    frame = _frame((known.is_unread if known else ~labeled & (proba != 0) & (proba != 1)) & (weights > 0), n)
    groups = np.zeros(len(frame), int) if by is None else pd.factorize(_by_row(by, "by", labeled)[frame])[0] + 1
    p = pd.Series(proba[frame]).fillna(np.nanmean([*proba[frame], 0.5])).to_numpy().clip(1e-15)
    weights = weights[frame].astype(float)

    n = min(int(n), len(frame))
    sizes = _sizes(p, weights, groups)
    boost = np.ones(len(frame))
    if known and known.rounds:
        earlier = np.nansum([round.chance * len(round.sample) / round.drawn for round in known.rounds], axis=0)
        boost = _boost(sizes, cohorts_of(known.rounds, ~known.is_unread)[frame], earlier[frame], n)
    shares = _capped(sizes * boost, n)
    # A stratum's rows have one chance, so rows that are due very different ones must not share a stratum.
    due = np.log2([weights / weights.mean(), boost / boost.max()]).round()
    order = np.lexsort([rng.random(len(p)), -p, groups, *-due, shares < 1])
    strata = np.bincount((shares[order].cumsum() - shares[order] / 2).astype(int))
    chance = np.zeros(len(labeled))
    chance[frame[order]] = 1 / strata.repeat(strata)
    return AuditDraw(in_drawn_order(frame[order[strata.cumsum() - 1 - rng.integers(strata)]]), chance)


def draw_evenly(is_unread: np.ndarray, n: int, rng: np.random.Generator) -> AuditDraw:
    """Give all rows one chance. That bounds the recall soonest, since a missed positive can have any score."""
    frame = _frame(is_unread, n)
    n = min(n, len(frame))
    return AuditDraw(rng.choice(frame, n, replace=False), is_unread * n / len(frame))


def as_generator(random_state: Any, earlier_draws: int = 0) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng([int(np.random.default_rng(random_state).integers(2**63)), earlier_draws])


def in_drawn_order(rows: np.ndarray) -> np.ndarray:
    """Shuffle the rows with a seed that they give themselves, so that a fit can tell which of them came first."""
    rows = np.sort(rows).astype("<i8")
    return np.random.RandomState(zlib.crc32(rows.tobytes())).permutation(rows)  # its stream is frozen


def guess_chances(frame: np.ndarray, drawn: np.ndarray, chance: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Complete the chances of a draw that kept only its own rows'. Others get the lowest of rows as heavy as they."""
    order = np.lexsort([-chance, weight[drawn]])
    lowest = np.minimum.accumulate(chance[order][::-1])[::-1]
    guessed = frame * np.interp(weight, weight[drawn][order], lowest)
    guessed[drawn] = chance
    return guessed


def rows_needed(margin: float, share: float, rows: int) -> int:
    """Return the audit size for an interval of ± `margin` on the `share` of positives among so many `rows`."""
    among_many = DESIGN_EFFECT * (NORMAL_95**2 * share * (1 - share) / margin**2 + 1 / margin)
    return int(np.ceil(among_many / (1 + among_many / rows)))


def _frame(is_open: np.ndarray, n: int) -> np.ndarray:
    if isinstance(n, bool) or not isinstance(n, Integral) or n < 1:
        raise InputError(f"n is a number of rows, so 1 or more; got {n!r}")
    if not is_open.any():
        raise InputError("no row is left to draw: each is labeled, or its truth is known")
    return np.flatnonzero(is_open)


def _boost(sizes: np.ndarray, cohorts: np.ndarray, earlier: np.ndarray, n: int) -> np.ndarray:
    """Return factors for the `sizes`, so that `n` more rows even out what the cohorts got in `earlier` chances."""
    levels = (np.bincount(cohorts, earlier) / np.fmax(np.bincount(cohorts, sizes), 1e-300))[cohorts]
    highest = levels.max() + 2 * n / sizes.sum()
    level = brentq(lambda level: np.fmax(0, level - levels) @ sizes - n, 0, highest)
    return (1 - FOR_ALL) * np.fmax(0, level - levels) + FOR_ALL * n / sizes.sum()


def _sizes(p: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return each row's size for the strata, by Neyman's allocation.

    It has √p in place of √(p(1 − p)): without a prior, p is known only up to a factor.
    """
    at_the_top = 1 / (pd.Series(-p).rank().to_numpy() + TOP_ROWS)
    parts = (EVENLY, weights), (BY_SPREAD, weights * np.sqrt(p)), (AT_THE_TOP, at_the_top)
    sizes = np.sum([share * part / part.sum() for share, part in parts], axis=0)
    return sizes / np.sqrt(np.bincount(groups, sizes)[groups])


def _capped(sizes: np.ndarray, n: int) -> np.ndarray:
    """Return chances that are proportional to `sizes`, sum to `n`, and are at most 1."""
    shares = np.zeros(len(sizes))
    while (is_open := shares < 1).any():
        shares[is_open] = sizes[is_open] * (n - (~is_open).sum()) / sizes[is_open].sum()
        if shares.max() <= 1:
            break
        shares = np.minimum(shares, 1)
    return shares


def _by_row(values: Any, name: str, labeled: np.ndarray) -> np.ndarray:
    array = np.asarray(values)
    if array.shape != labeled.shape:
        raise InputError(f"{name} must have one entry for each of the {len(labeled)} rows, got the shape {array.shape}")
    return array
