"""Boosted trees of labeled against unlabeled rows."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from pulab.estimation.crossfit import Folds

LEAF = -1
MOST_TREES = 500
PATIENCE = 20
LABELED_PER_LEAF = 5


class Trees(NamedTuple):
    """All trees' nodes in a row. A child comes after its parent."""

    roots: np.ndarray
    feature: np.ndarray  # or LEAF
    value: np.ndarray  # a leaf's score, or the largest value that goes left
    children: np.ndarray  # (nodes, 2)
    bias: np.ndarray

    def score(self, x: np.ndarray) -> np.ndarray:
        return _walk(x, self.roots, self.feature, self.value, self.children) + self.bias


def cross_fit(folds: Folds) -> list[Trees]:
    """All folds keep the same number of trees: one chosen for each would fit its held-out rows."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    x = folds.data.x
    labeled = folds.data.labeled
    boosters = [
        HistGradientBoostingClassifier(
            learning_rate=0.08,
            max_iter=MOST_TREES,
            max_leaf_nodes=int(np.clip(np.sqrt(labeled.sum()) / 2, 4, 48)),
            min_samples_leaf=int(np.clip(LABELED_PER_LEAF / labeled.mean(), 1, max(1, len(x) / 50))),
            l2_regularization=3,
            max_features=0.5,
            early_stopping=True,
            n_iter_no_change=PATIENCE,
            random_state=folds.seed,
        ).fit(x[train], labeled[train], X_val=x[held], y_val=labeled[held])
        for train, held in folds.splits()
    ]
    count = max(1, int(np.median([np.argmax(booster.validation_score_) for booster in boosters])))
    return [export(booster, count) for booster in boosters]


def export(booster: Any, count: int) -> Trees:
    """The first `count` trees. scikit-learn has no public form of them, so a test holds this against its scores."""
    trees = [predictor.nodes for (predictor,) in booster._predictors[:count]]
    sizes = [len(tree) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    nodes = np.concatenate(trees)
    return Trees(
        roots,
        np.where(nodes["is_leaf"], LEAF, nodes["feature_idx"]),
        np.where(nodes["is_leaf"], nodes["value"], nodes["num_threshold"]),
        np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None],
        booster._baseline_prediction.ravel(),
    )


@njit(cache=True, boundscheck=True)  # the arrays may come from a file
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
