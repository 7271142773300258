"""Boosted trees of labeled against unlabeled rows."""

from functools import cache
from typing import Any

import numpy as np

from pulab.core.data import PUData
from pulab.estimation.crossfit import Folds
from pulab.training.networks.trees import LEAF, Trees, nodes_of

MOST_TREES = 500
PATIENCE = 20
LABELED_PER_LEAF = 5


def cross_fit(folds: Folds) -> list[Trees]:
    """All folds keep the same number of trees: one chosen for each would fit its held-out rows."""
    data = folds.data
    settings = {
        "learning_rate": 0.08,
        "max_leaf_nodes": int(np.clip(np.sqrt(data.labeled.sum()) / 2, 4, 48)),
        "min_samples_leaf": int(np.clip(LABELED_PER_LEAF / data.labeled.mean(), 1, max(1, len(data.x) / 50))),
        "max_features": 0.5,
        "n_iter_no_change": PATIENCE,
        "random_state": folds.seed,
    }
    boost, export = (_by_histograms, export_histograms) if can_export_histograms() else (_exactly, export_exact)
    boosted = [boost(folds.part(train), folds.part(held), settings) for train, held in folds.splits]
    count = max(1, int(np.median([best for _, best in boosted])))
    return [export(booster, count) for booster, _ in boosted]


def _by_histograms(train: PUData, held: PUData, settings: dict[str, Any]) -> tuple[Any, int]:
    """The booster, and its best number of trees."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    booster = HistGradientBoostingClassifier(max_iter=MOST_TREES, l2_regularization=3, early_stopping=True, **settings)
    validation = {"X_val": held.x[held.rows], "y_val": held.labeled, "sample_weight_val": held.weight}
    booster.fit(train.x[train.rows], train.labeled, train.relative_weight, **validation)
    return booster, int(np.argmax(booster.validation_score_))


def export_histograms(booster: Any, count: int) -> Trees:
    """The first `count` trees. scikit-learn has no public form of them."""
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


@cache
def can_export_histograms() -> bool:
    """Whether this scikit-learn still keeps them as we know them. If not, its slower, public booster is used."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    x = np.random.default_rng(0).random((100, 2), np.float32)
    booster = HistGradientBoostingClassifier(max_iter=2).fit(x, x.sum(axis=1) > 0.8)
    try:
        return bool(np.allclose(export_histograms(booster, 2).score(x), booster.decision_function(x)))
    except (AttributeError, IndexError, TypeError, ValueError):
        return False


def _exactly(train: PUData, held: PUData, settings: dict[str, Any]) -> tuple[Any, int]:
    from sklearn.ensemble import GradientBoostingClassifier

    options = settings | {"n_iter_no_change": None, "max_depth": None, "n_estimators": MOST_TREES // 2, "init": "zero"}
    booster = GradientBoostingClassifier(**options).fit(train.x[train.rows], train.labeled, train.relative_weight)
    stages = booster.staged_decision_function(held.x[held.rows])
    losses = [np.logaddexp(0, np.where(held.labeled, -1, 1) * scores.ravel()) @ held.weights for scores in stages]
    return booster, 1 + int(np.argmin(losses))


def export_exact(booster: Any, count: int) -> Trees:
    trees = [nodes_of(model.tree_, model.tree_.value[:, 0, 0]) for (model,) in booster.estimators_[:count]]
    return Trees.mean_of(trees, threshold=0).scaled(booster.learning_rate * len(trees))
