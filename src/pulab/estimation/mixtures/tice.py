"""TIcE (Bekker & Davis, 2018).

No region's labeled share exceeds c, the chance that a positive is labeled. A tree grown on one fold looks for the
regions that come nearest, and the other folds give a lower bound of c in each. The highest bound is the estimate.
"""

import heapq
from collections.abc import Callable
from functools import partial

import numpy as np

FOLDS = 5
PARTS = 4  # into which a split cuts its column's range
MOST_SPLITS = 500
FEWEST_ROWS = 10  # of a region that gives a bound
DAMPING = 5  # rows added to a part's count, so that a tiny pure part does not win


def tice(x: np.ndarray, labeled: np.ndarray, rng: np.random.Generator) -> float:
    scaled = (x - x.min(axis=0)) / np.where(np.ptp(x, axis=0) > 0, np.ptp(x, axis=0), 1)
    parts = np.minimum(PARTS * scaled, PARTS - 1).astype(int)
    fold = rng.permutation(len(x)) % FOLDS
    doubt = max(0.025, 1 / (1 + 0.004 * len(x) * (FOLDS - 1) / FOLDS))
    c = 0.5
    for _ in range(2):  # the bound's margin depends on c itself
        bound = partial(_lower_bound, labeled, c * (1 - c) * (1 - doubt) / doubt)
        c = float(np.mean([_highest_bound(parts, labeled, fold == k, bound) for k in range(FOLDS)]))
    a = labeled.mean()
    return float(a * (1 - c) / (c * (1 - a)))


def _lower_bound(labeled: np.ndarray, variance: float, rows: np.ndarray) -> float:
    """By the one-sided Chebyshev inequality."""
    return labeled[rows].mean() - np.sqrt(variance / len(rows)) if len(rows) >= FEWEST_ROWS else 0.0


def _highest_bound(
    parts: np.ndarray, labeled: np.ndarray, grows: np.ndarray, bound: Callable[[np.ndarray], float]
) -> float:
    """The most promising region is split first, and each column at most once on the way to a region."""
    highest = float(labeled.mean())
    count = 0  # regions so far, which settles ties in the queue
    queue = [(0.0, 0.0, count, np.flatnonzero(grows), np.flatnonzero(~grows), np.arange(parts.shape[1]))]
    for _ in range(MOST_SPLITS):
        if not queue:
            break
        *_, for_tree, others, columns = heapq.heappop(queue)
        column = columns[_best_split(parts[np.ix_(for_tree, columns)], labeled[for_tree])]
        for part in range(PARTS):
            tree_part, others_part = (rows[parts[rows, column] == part] for rows in (for_tree, others))
            highest = max(highest, bound(others_part))
            is_mixed = 0 < labeled[tree_part].sum() < len(tree_part)
            if is_mixed and len(others_part) > FEWEST_ROWS and len(columns) > 1:
                count += 1
                promise = -bound(tree_part), -labeled[tree_part].mean()
                heapq.heappush(queue, (*promise, count, tree_part, others_part, columns[columns != column]))
    return highest


def _best_split(parts: np.ndarray, labeled: np.ndarray) -> int:
    """The column with the part that is most labeled. One that leaves all rows together is the last resort."""
    cells = parts + PARTS * np.arange(parts.shape[1])
    rows, found = (
        np.bincount(counted.ravel(), minlength=PARTS * parts.shape[1]) for counted in (cells, cells[labeled])
    )
    merit = np.where(rows < len(parts), found / (rows + DAMPING), 0)
    return int(merit.argmax() // PARTS)
