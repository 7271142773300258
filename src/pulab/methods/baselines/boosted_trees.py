"""A baseline: LightGBM on labeled against unlabeled rows, as one would train it without knowing of PU learning."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from pulab._support.schema import Count, Number, TwoOrMore
from pulab.core.data import PUData
from pulab.core.learner import Context, Params, Range, Spec, Trained

if TYPE_CHECKING:
    from pulab.core.settings import Training


class Boosting(Params):
    """LightGBM's defaults."""

    trees: Count = 100
    shrinkage: Number = Field(default=0.1, gt=0)
    leaves: TwoOrMore = 31
    smallest_leaf: Count = 20


class BoostedTrees:
    def __init__(self, params: Boosting, settings: Training) -> None:
        self.params = params

    def fit(self, data: PUData, context: Context) -> Trained:
        import lightgbm  # slow to import

        from pulab.training.networks.trees import FrozenForest, Trees

        options = {
            "objective": "binary",
            "learning_rate": self.params.shrinkage,
            "num_leaves": self.params.leaves,
            "min_data_in_leaf": self.params.smallest_leaf,
            # So that the numbers follow from the rows alone.
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1,
            "verbosity": -1,
        }
        booster = lightgbm.train(options, lightgbm.Dataset(data.x[data.rows], data.labeled), self.params.trees)
        grown = [_nodes_of(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
        trees = Trees.mean_of(grown, threshold=0).scaled(len(grown))
        return Trained(score=trees.score, export=lambda: FrozenForest(trees))


def _nodes_of(root: dict[str, Any]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One of LightGBM's nested trees, level by level, for `Trees.mean_of`."""
    from pulab.training.networks.trees import LEAF

    nodes = [root]
    children = []
    for node in nodes:
        children.append((len(nodes), len(nodes) + 1))
        nodes += [node[side] for side in ("left_child", "right_child") if side in node]
    feature = [node.get("split_feature", LEAF) for node in nodes]
    value = [node.get("threshold", node.get("leaf_value")) for node in nodes]
    return np.array(feature), np.array(value, float), np.array(children)


SPEC = Spec(
    name="boosted_trees",
    learner=BoostedTrees,
    title="Boosted trees",
    citation="Ke et al. (2017)",
    params=Boosting,
    search={"shrinkage": Range(0.01, 0.3), "leaves": Range(4, 63), "smallest_leaf": Range(5, 100)},
    needs=frozenset(),
    has_forms=False,
    cost=1,
)
