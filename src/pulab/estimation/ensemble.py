"""Models that are fitted once for each fold, so that every row has a score from one that never saw it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from pulab.estimation import linear, trees
from pulab.estimation.calibration import Calibration
from pulab.estimation.crossfit import Folds
from pulab.networks.frozen import FrozenMLP
from pulab.networks.trees import Trees
from pulab.tables.preprocessing import ROWS_PER_CHUNK

Model = linear.Linear | Trees | FrozenMLP
Members = dict[str, Sequence[Model]]  # by kind, a model for each fold
RANKERS: dict[str, Callable[[Folds], Sequence[Model]]] = {"linear": linear.cross_fit, "trees": trees.cross_fit}
FEWEST_ROWS_FOR_THREADS = 100_000


class Ensemble(NamedTuple):
    members: Members
    calibration: Calibration

    def logits(self, x: np.ndarray) -> np.ndarray:
        """The folds' scores are averaged, and then calibrated."""
        means = [np.mean([score(model, x) for model in models], axis=0) for models in self.members.values()]
        return self.calibration.logits(np.column_stack(means))


def score(model: Model, x: np.ndarray) -> np.ndarray:
    return np.concatenate([model.score(chunk) for chunk in np.array_split(x, 1 + len(x) // ROWS_PER_CHUNK)])


def held_out_scores(members: Members, folds: Folds) -> np.ndarray:
    """A row for each held-out row, and a column for each kind of model."""
    scores = np.empty((len(folds.data.x), len(members)))
    for fold, (_, held) in enumerate(folds.splits()):
        scores[held] = np.column_stack([score(models[fold], folds.data.x[held]) for models in members.values()])
    return scores[folds.is_held]


def rankers_for(folds: Folds) -> list[str]:
    """Trees are slow and weak on embeddings."""
    return ["linear", "trees"] if folds.is_table else ["linear"]


def fit_ranker(kind: str, folds: Folds) -> Sequence[Model]:
    with limited_threads(folds):
        return RANKERS[kind](folds)


def labeled_logits(folds: Folds, members: Members | None = None) -> np.ndarray:
    """The logit of P(labeled | x) for the held-out rows. It needs neither the prior nor the scenario."""
    members = members or {kind: fit_ranker(kind, folds) for kind in rankers_for(folds)}
    labeled = folds.data.labeled[folds.is_held]
    with limited_threads(folds):
        scores = held_out_scores(members, folds)
        return Calibration.of_labels(scores, labeled).logits(scores)


def load_threaded_libraries() -> None:
    """A limit on threads reaches only the libraries that are loaded."""
    import sklearn.ensemble  # noqa: F401


@contextmanager
def limited_threads(folds: Folds) -> Iterator[None]:
    """On small data threads gain little, and on a busy machine they wait for each other many times over."""
    load_threaded_libraries()
    with threadpool_limits(1, "blas" if len(folds.data.x) >= FEWEST_ROWS_FOR_THREADS else None):
        yield
