"""Boosted trees of labeled against unlabeled rows."""

from typing import Any

import numpy as np

from pulab.estimation.crossfit import Folds
from pulab.networks.trees import LEAF, Trees

MOST_TREES = 500
PATIENCE = 20
LABELED_PER_LEAF = 5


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
