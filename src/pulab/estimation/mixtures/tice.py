"""TIcE (Bekker & Davis, 2018).

No region's labeled share exceeds c, the chance that a positive is labeled. A tree grown on one fold looks for the
regions that come nearest, and the other folds give a lower bound of c in each. The highest bound is the estimate.
"""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np

FOLDS = 5
PARTS = 4  # into which a split cuts its column's range
MOST_SPLITS = 500
FEWEST_ROWS = 10  # of a region that gives a bound. One that is split has more.
DAMPING = 5  # rows added to a part's count, so that a tiny pure part does not win


class Region(NamedTuple):
    growing: np.ndarray  # its rows in the fold that grows the tree
    others: np.ndarray
    columns: np.ndarray  # those that it has not been split by


def tice(x: np.ndarray, labeled: np.ndarray, rng: np.random.Generator) -> float:
    scaled = (x - x.min(axis=0)) / np.where(np.ptp(x, axis=0) > 0, np.ptp(x, axis=0), 1)
    parts = np.minimum(PARTS * scaled, PARTS - 1).astype(int)
    fold = rng.permutation(len(x)) % FOLDS
    doubt = max(0.025, 1 / (1 + 0.004 * len(x) * (FOLDS - 1) / FOLDS))
    c = 0.5
    for _ in range(2):  # the bound's margin depends on c itself
        variance = c * (1 - c) * (1 - doubt) / doubt
        c = float(np.mean([_highest_bound(parts, labeled, fold == k, variance) for k in range(FOLDS)]))
    a = labeled.mean()
    return float(a * (1 - c) / (c * (1 - a)))


def _highest_bound(parts: np.ndarray, labeled: np.ndarray, grows: np.ndarray, variance: float) -> float:
    """Search the regions for the highest bound on the label frequency. The most promising region is split first."""

    def bound(rows: np.ndarray) -> float:
        """Return a lower bound on the label frequency, by the one-sided Chebyshev inequality."""
        return labeled[rows].mean() - np.sqrt(variance / len(rows)) if len(rows) >= FEWEST_ROWS else 0.0

    def is_worth_splitting(region: Region) -> bool:
        """Check whether a region can still raise the bound.

        Even a pure part of it beats the highest bound only if it has enough rows.
        """
        can_beat = labeled[region.others].sum() * (1 - highest) ** 2 > variance
        is_mixed = 0 < labeled[region.growing].sum() < len(region.growing)
        return can_beat and is_mixed and len(region.growing) > FEWEST_ROWS and len(region.columns) > 0

    root = Region(np.flatnonzero(grows), np.flatnonzero(~grows), np.flatnonzero(np.ptp(parts, axis=0)))
    highest = float(labeled[root.others].mean())
    numbers = count()  # they settle ties in the queue
    queue = [(0.0, 0, next(numbers), root)] if len(root.columns) else []
    for _ in range(MOST_SPLITS):
        if not queue:
            break
        children = _split(heapq.heappop(queue)[-1], parts, labeled)
        highest = max([highest, *(bound(child.others) for child in children)])
        for child in filter(is_worth_splitting, children):
            heapq.heappush(queue, (-bound(child.growing), -labeled[child.growing].sum(), next(numbers), child))
    return highest


def _split(region: Region, parts: np.ndarray, labeled: np.ndarray) -> list[Region]:
    """Split a region by the column with the most labeled part. Return nothing if the rows would stay together."""
    growing, others, columns = region
    cells = parts[np.ix_(growing, columns)] + PARTS * np.arange(len(columns))
    rows = np.bincount(cells.ravel(), minlength=PARTS * len(columns))
    found = np.bincount(cells[labeled[growing]].ravel(), minlength=PARTS * len(columns))
    column = columns[(found / (rows + DAMPING)).argmax() // PARTS]
    part = parts[:, column]
    if not np.ptp(part[others]):
        return []
    rest = columns[columns != column]
    return [Region(growing[part[growing] == k], others[part[others] == k], rest) for k in range(PARTS)]
