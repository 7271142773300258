"""PU bagging (Mordelet & Vert, 2014): the mean of many models of all of L against a bootstrap of K rows of U.

The models are decision trees, as in pulearn, with K = n_L, as in the paper. The authors only rank. Our adaptation calls
the share π of M with the highest scores positive, and scores a row of U only by the trees that did not draw it.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from pulab._support.schema import Count, Number
from pulab.core.data import PUData
from pulab.core.learner import Context, Params, Range, Spec, Trained
from pulab.core.scenarios import population_rows

if TYPE_CHECKING:
    from pulab.core.settings import Training


class Bags(Params):
    trees: Count = 100
    unlabeled_ratio: Number = Field(default=1, gt=0)  # K / n_L
    smallest_leaf: Count = 5


class Bagging:
    def __init__(self, params: Bags, settings: Training) -> None:
        self.params = params

    def fit(self, data: PUData, context: Context) -> Trained:
        from sklearn.tree import DecisionTreeClassifier  # slow to import

        from pulab.training.networks.trees import FrozenForest, Trees, nodes_of

        x = data.x[data.rows]
        labeled, unlabeled = map(np.flatnonzero, (data.labeled, ~data.labeled))
        rng = np.random.default_rng(context.seeds.weights)
        grown = []
        scores = np.empty((self.params.trees, len(x)), np.float32)
        for of_tree in scores:
            drawn = rng.choice(unlabeled, math.ceil(self.params.unlabeled_ratio * len(labeled)))
            rows = np.concatenate([labeled, drawn])
            options = {"min_samples_leaf": self.params.smallest_leaf, "max_features": "sqrt"}
            model = DecisionTreeClassifier(**options, random_state=rng.integers(2**31)).fit(x[rows], data.labeled[rows])
            is_drawn = ~data.labeled & np.isin(data.groups, data.groups[drawn])
            of_tree[:] = np.where(is_drawn, np.nan, model.predict_proba(x)[:, 1])
            grown.append(nodes_of(model.tree_, model.tree_.value[:, 0, 1]))

        is_scored = population_rows(data.labeled, data.scenario) & ~np.isnan(scores).all(axis=0)
        ordered = np.sort(np.nanmean(scores[:, is_scored], axis=0))
        threshold = ordered[int((1 - data.prior) * len(ordered))] if len(ordered) else 0.5
        trees = Trees.mean_of(grown, float(threshold))
        return Trained(score=trees.score, export=lambda: FrozenForest(trees))


SPEC = Spec(
    name="bagging",
    learner=Bagging,
    title="Bagging",
    citation="Mordelet & Vert (2014)",
    native=("ss", "cc"),
    params=Bags,
    search={"unlabeled_ratio": Range(1, 5), "smallest_leaf": Range(1, 20)},
    cost=1,
)
