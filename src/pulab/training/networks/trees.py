"""Decision trees as plain arrays, which a model file can hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from pulab._support.archive import Archive
from pulab._support.compiling import compiled
from pulab.training.networks.frozen import archive_of, parts_of

LEAF = -1


class Trees(NamedTuple):
    """All trees' nodes in a row. A child comes after its parent."""

    roots: np.ndarray
    feature: np.ndarray  # or LEAF
    value: np.ndarray  # a leaf's score, or the largest value that goes left
    children: np.ndarray  # (nodes, 2)
    bias: np.ndarray

    def score(self, x: np.ndarray) -> np.ndarray:
        return _walk(x, self.roots, self.feature, self.value, self.children) + self.bias

    @classmethod
    def mean_of(cls, trees: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]], threshold: float) -> Self:
        """Their mean less `threshold`. Each tree is its `feature`, `value` and `children`, numbered from its root."""
        feature, value, children = map(np.concatenate, zip(*trees, strict=True))
        sizes = [len(tree[0]) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        value = np.where(feature == LEAF, value / len(trees), value)
        return cls(roots, feature, value, children + np.repeat(roots, sizes)[:, None], np.array([-threshold]))

    def scaled(self, factor: float) -> Self:
        value = np.where(self.feature == LEAF, factor * self.value, self.value)
        return self._replace(value=value, bias=factor * self.bias)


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


@compiled(boundscheck=True)  # the arrays may come from a file
def _walk(x: np.ndarray, roots: np.ndarray, feature: np.ndarray, value: np.ndarray, children: np.ndarray) -> np.ndarray:
    scores = np.zeros(len(x))
    for start in range(0, len(x), 256):  # these rows and one tree fit in the cache
        for root in roots:
            for row in range(start, min(start + 256, len(x))):
                node = root
                parent = -1
                while feature[node] != LEAF and node > parent:
                    parent = node
                    goes_right = x[row, feature[node]] > value[node]
                    node = children[node, int(goes_right)]
                scores[row] += value[node]
    return scores
