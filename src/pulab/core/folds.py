"""Folds of PU data that keep duplicate rows together.

Case-control data often holds a row more than once. A model that has seen one duplicate knows the other by heart.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from pulab.errors import InputError

FOLDS = 5
# A row that is more frequent than both is a common value of a few discrete columns, not a duplicate.
MOST_COPIES = 30
LARGEST_SHARE = 0.01
WIDE = 100  # columns


def duplicate_groups(x: Any) -> np.ndarray:
    """Number the rows of a matrix, a data frame or a list of texts, so that duplicates share a number."""
    return without_common(equal_rows(x))


def equal_rows(x: Any) -> np.ndarray:
    """A number for each row, the same for equal ones, in the order in which they first occur."""
    import pandas as pd  # slow to import

    if hasattr(x, "tocsr"):
        x = _sparse_hashes(x.tocsr().sorted_indices())
    if isinstance(x, np.ndarray) and x.dtype.kind == "f" and x.shape[-1] > WIDE and x.ndim == 2:
        x = [hash(row.tobytes()) for row in x]  # pandas would go column by column
    table = x.to_pandas() if hasattr(x, "to_pandas") else pd.DataFrame(x)
    table = table.astype({name: str for name, kind in table.dtypes.items() if pd.api.types.is_object_dtype(kind)})
    return pd.factorize(pd.util.hash_pandas_object(table, index=False, categorize=False))[0]


def equal_in(columns: Iterable[np.ndarray]) -> np.ndarray:
    """Do what `equal_rows` does for a table of floats, without copying it."""
    import pandas as pd

    hashes = np.zeros(1, np.uint64)
    for values in columns:
        plain = np.where(np.isnan(values), np.nan, values + 0.0)  # 0 and NaN have several bit patterns
        hashes = pd.util.hash_array(hashes ^ plain.astype(float, copy=False).view(np.uint64))
    return pd.factorize(hashes)[0]


def without_common(groups: np.ndarray) -> np.ndarray:
    """Keep the groups of `equal_rows` that are real duplicates, and give each very common row its own group."""
    is_common = np.bincount(groups)[groups] > max(MOST_COPIES, LARGEST_SHARE * len(groups))
    if is_common.mean() > 0.5:  # then the columns are discrete, and their rarer values are not duplicates either
        is_common[:] = True
    return np.where(is_common, len(groups) + np.arange(len(groups)), groups)


def _sparse_hashes(x: Any) -> list[int]:
    return [hash((x.indices[a:b].tobytes(), x.data[a:b].tobytes())) for a, b in pairwise(x.indptr)]


def number_groups(names: Any) -> np.ndarray:
    """A number for each row, from the names of a user's groups. A row without one is a group of its own."""
    import pandas as pd

    numbers = pd.factorize(np.asarray(names, object))[0]
    return np.where(numbers < 0, len(numbers) + np.arange(len(numbers)), numbers)


def joined_groups(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The smallest groups that part neither kind."""
    from scipy.sparse import csgraph, csr_matrix  # its indices have 32 bits, as csgraph needs

    start = first.max() + 1
    links = csr_matrix((np.ones(len(first)), (first, start + second)), shape=(start + second.max() + 1,) * 2)
    return csgraph.connected_components(links, directed=False)[1][first]


def groups_with_duplicates(duplicates: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Join the groups that share duplicate rows, unless that leaves nothing to hold out.

    Rows that are equal across nearly all groups are so by chance, as where every subject does the same trials.
    """
    blocks = joined_groups(duplicates, groups)
    return blocks if np.bincount(blocks).max() <= (1 - 1 / FOLDS) * len(blocks) else groups


def most_folds(groups: np.ndarray, labeled: np.ndarray) -> int:
    return min(len(np.unique(groups[side])) for side in (labeled, ~labeled))


def assign_folds(groups: np.ndarray, labeled: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Assign each row a fold. Groups go to the folds in turn: labeled ones, then mixed ones, then unlabeled ones."""
    most = most_folds(groups, labeled)
    if most < folds:
        kind = "labeled" if len(np.unique(groups[labeled])) == most else "unlabeled"
        raise InputError(f"too few {kind} rows to hold some out: {most} distinct, and {folds} are needed; add rows")
    _, groups = np.unique(groups, return_inverse=True)
    has_labeled = np.bincount(groups, weights=labeled) > 0
    has_unlabeled = np.bincount(groups, weights=~labeled) > 0
    stratum = has_unlabeled.astype(int) - has_labeled  # −1 labeled, 0 both, 1 unlabeled
    order = np.lexsort([rng.random(len(stratum)), stratum])
    return (np.argsort(order) % folds)[groups]


def hold_out(groups: np.ndarray, labeled: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Mark one of `folds` folds, or a larger one where that would lack labeled or unlabeled rows."""
    return assign_folds(groups, labeled, min(folds, max(2, most_folds(groups, labeled))), rng) == 0


def effective_rows(groups: np.ndarray, weights: np.ndarray) -> float:
    """The number of independent rows that would give a mean the same variance (Kish, 1965)."""
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], weights)
    return float(sums.sum() ** 2 / (sums @ sums))


def intraclass(values: np.ndarray, groups: np.ndarray) -> float:
    """The correlation of two values of one group, from 0 to 1, by a one-way analysis of variance."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rows, count = len(groups), len(sizes)
    if count in (1, rows):
        return 0.0
    means = np.bincount(groups, values) / sizes
    between = sizes @ (means - values.mean()) ** 2 / (count - 1)
    within = ((values - means[groups]) ** 2).sum() / (rows - count)
    size = (rows - sizes @ sizes / rows) / (count - 1)
    return float(np.clip((between - within) / max(between + (size - 1) * within, 1e-300), 0, 1))
