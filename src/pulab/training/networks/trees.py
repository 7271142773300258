"""Decision trees as plain arrays, which a model file can hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from pulab._support.archive import Archive
from pulab._support.compiling import compiled
from pulab.training.networks.frozen import archive_of, parts_of

LEAF = -1
NO_SETS = np.empty((0, 0), bool)
NO_SPANS = np.empty((0, 2), int)
NO_COLUMNS = np.empty(0, int)
ROWS_A_BLOCK = 256  # they and one tree fit in the cache


class Trees(NamedTuple):
    """All trees' nodes in a row. A child comes after its parent."""

    roots: np.ndarray
    feature: np.ndarray  # or LEAF
    value: np.ndarray  # a leaf's score, or the largest value that goes left
    children: np.ndarray  # (nodes, 2)
    bias: np.ndarray

    def score(self, x: np.ndarray) -> np.ndarray:
        return _walk(x, self.roots, self.feature, self.value, self.children, x.shape[1], NO_SETS) + self.bias

    @classmethod
    def mean_of(cls, trees: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]], threshold: float) -> Self:
        """Average trees and subtract `threshold`. Each is its `feature`, `value` and `children`, from its root on."""
        feature, value, children = map(np.concatenate, zip(*trees, strict=True))
        sizes = [len(tree[0]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        value = np.where(feature == LEAF, value / len(trees), value)
        return cls(roots, feature, value, children + np.repeat(roots, sizes)[:, None], np.array([-threshold]))

    def scaled(self, factor: float) -> Self:
        value = np.where(self.feature == LEAF, factor * self.value, self.value)
        return self._replace(value=value, bias=factor * self.bias)


class CategoryTrees(NamedTuple):
    """`Trees` that split a category by a set of its levels. Their features are those of `with_codes`."""

    roots: np.ndarray
    feature: np.ndarray
    value: np.ndarray  # where the feature is a category, a row of `goes_left`
    children: np.ndarray
    bias: np.ndarray
    levels: np.ndarray  # their number, for each category
    goes_left: np.ndarray  # by code
    spans: np.ndarray = NO_SPANS
    columns: np.ndarray = NO_COLUMNS  # of a sparse matrix, which take the place of `x`

    def score(self, x: np.ndarray, wide: Any = None) -> np.ndarray:
        if len(self.columns):
            x = wide[:, self.columns].toarray()
        table = with_codes(x, self.levels, wide, self.spans)
        numbers = x.shape[1] - self.levels.sum()
        return _walk(table, self.roots, self.feature, self.value, self.children, numbers, self.goes_left) + self.bias


def with_codes(x: np.ndarray, levels: np.ndarray, wide: Any, spans: np.ndarray) -> np.ndarray:
    """Replace one-hot categories by integer codes.

    `x` ends in one-hot categories of so many `levels`. Each becomes the place of its 1, from 1, or else 0.

    So does each span, from a start to an end, of the sparse matrix `wide`, which has the rarer levels.
    """
    numbers, *categories = np.split(x, x.shape[1] - levels[::-1].cumsum()[::-1], axis=1)
    categories += [wide[:, start:end] for start, end in spans]
    codes = (hot @ np.arange(1, hot.shape[1] + 1, dtype=x.dtype) for hot in categories)
    return np.column_stack([numbers, *codes]).astype(x.dtype, copy=False)


def nodes_of(tree: Any, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A scikit-learn model's `tree_`, for `Trees.mean_of`. `scores` has one for each node."""
    is_leaf = tree.children_left < 0
    children = np.column_stack([tree.children_left, tree.children_right])
    return np.where(is_leaf, LEAF, tree.feature), np.where(is_leaf, scores, tree.threshold), children


@dataclass(frozen=True)
class FrozenForest:
    trees: Trees

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        (nodes,) = parts_of(archive)
        return cls(Trees(**nodes))

    def score(self, x: np.ndarray) -> np.ndarray:
        return self.trees.score(x)

    def archive(self) -> Archive:
        return archive_of([self.trees._asdict()], kind="trees")

    def members(self, scale: float) -> dict[str, Any]:
        return {"trees": self.trees.scaled(scale)}


@compiled(boundscheck=True, nogil=True)  # the arrays may come from a file
def _walk(
    x: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    value: np.ndarray,
    children: np.ndarray,
    numbers: int,
    goes_left: np.ndarray,
) -> np.ndarray:
    """A block's rows go down a tree level by level, so that the processor need not wait for one row's next node."""
    scores = np.zeros(len(x))
    nodes = np.empty(ROWS_A_BLOCK, np.uint32)
    moving = np.empty(ROWS_A_BLOCK, np.uint32)
    for start in range(0, len(x), ROWS_A_BLOCK):
        block = x[start : start + ROWS_A_BLOCK]
        for root in roots:
            for row in range(len(block)):
                nodes[row] = root
                moving[row] = row
            count = len(block) if feature[root] != LEAF else 0
            while count:
                still = 0
                for place in range(count):
                    row = moving[place]
                    node = nodes[row]
                    cell = block[row, np.uint32(feature[node])]
                    goes_right = cell > value[node]
                    if feature[node] >= numbers:
                        goes_right = not goes_left[np.uint32(value[node]), np.uint32(cell)]
                    child = nodes[row] = np.uint32(children[node, np.uint32(goes_right)])
                    moving[still] = row
                    still += (feature[child] != LEAF) & (child > node)
                count = still
            for row in range(len(block)):
                scores[start + row] += value[nodes[row]]
    return scores
