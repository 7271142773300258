"""A plug-in for classifier.yaml: pulearn's classifiers, which have no choice of scenario, and a supervised model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pulab.methods import Context, PUData, Spec, Trained

MOST_TABLE_COLUMNS = 200


@dataclass(frozen=True)
class Rival:
    make: Callable[[PUData, int], Any]

    def fit(self, data: PUData, context: Context) -> Trained:
        model = self.make(data, context.seeds.run).fit(data.x[data.rows], data.labeled.astype(int))
        # Only their predictions are comparable, so their AUC in runs.csv is that of a yes or a no.
        return Trained(score=lambda x: np.where(model.predict(x) == 1, 1.0, -1.0))


def base(data: PUData, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression

    if data.x.shape[1] <= MOST_TABLE_COLUMNS:
        return HistGradientBoostingClassifier(random_state=seed)
    return LogisticRegression(C=10, max_iter=1000)  # embeddings have length 1, at which C = 1 would underfit


def sizes(data: PUData) -> tuple[int, int]:
    return int(data.labeled.sum()), int((~data.labeled).sum())


def elkan_noto(data: PUData, seed: int) -> Any:
    from pulearn import ElkanotoPuClassifier

    return ElkanotoPuClassifier(base(data, seed), random_state=seed)


def weighted(data: PUData, seed: int) -> Any:
    from pulearn import WeightedElkanotoPuClassifier

    return WeightedElkanotoPuClassifier(base(data, seed), *sizes(data), random_state=seed)


def bagging(data: PUData, seed: int) -> Any:
    from pulearn import BaggingPuClassifier

    return BaggingPuClassifier(base(data, seed), max_samples=min(sizes(data)), oob_score=False, random_state=seed)


def linear_nnpu(data: PUData, seed: int) -> Any:
    from pulearn import NNPUClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), NNPUClassifier(data.prior, random_state=seed))


def spec(name: str, make: Callable[[PUData, int], Any], *needs: Any) -> Spec:
    declared = frozenset({"raw_columns", *needs})
    return Spec(name=name, learner=lambda params, settings: Rival(make), needs=declared, has_forms=False)


ELKAN_NOTO = spec("pulearn_elkan_noto", elkan_noto)
WEIGHTED = spec("pulearn_weighted", weighted)
BAGGING = spec("pulearn_bagging", bagging)
LINEAR_NNPU = spec("pulearn_nnpu", linear_nnpu, "prior")
SUPERVISED = spec("supervised", base, "true_classes")
