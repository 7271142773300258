"""Models that are fitted once for each fold, so that every row has a score from one that never saw it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from pulab.estimation import linear, trees
from pulab.estimation.calibration import Calibration
from pulab.estimation.crossfit import Sample
from pulab.networks.frozen import Network
from pulab.tables.preprocessing import ROWS_PER_CHUNK

Model = linear.Linear | trees.Trees | Network
RANKERS: dict[str, Callable[[Sample], Sequence[Model]]] = {"linear": linear.cross_fit, "trees": trees.cross_fit}
FEWEST_ROWS_FOR_THREADS = 100_000


class Ensemble(NamedTuple):
    members: dict[str, Sequence[Model]]  # by kind, a model for each fold
    calibration: Calibration

    def logits(self, x: np.ndarray) -> np.ndarray:
        """The folds' scores are averaged, and then calibrated."""
        means = [np.mean([score(model, x) for model in folds], axis=0) for folds in self.members.values()]
        return self.calibration.logits(np.column_stack(means))


def score(model: Model, x: np.ndarray) -> np.ndarray:
    return np.concatenate([model.score(chunk) for chunk in np.array_split(x, 1 + len(x) // ROWS_PER_CHUNK)])


def held_out_scores(members: dict[str, Sequence[Model]], sample: Sample) -> np.ndarray:
    """A row for each held-out row of the sample, and a column for each kind of model."""
    scores = np.empty((len(sample.x), len(members)))
    for fold, (_, held) in enumerate(sample.splits()):
        scores[held] = np.column_stack([score(folds[fold], sample.x[held]) for folds in members.values()])
    return scores[sample.is_held]


def rankers_for(sample: Sample) -> list[str]:
    """Trees are slow and weak on embeddings."""
    return ["linear", "trees"] if sample.is_table else ["linear"]


def fit_ranker(kind: str, sample: Sample) -> Sequence[Model]:
    with limited_threads(sample):
        return RANKERS[kind](sample)


def labeled_logits(sample: Sample, members: dict[str, Sequence[Model]] | None = None) -> np.ndarray:
    """The logit of P(labeled | x) for the held-out rows. It needs neither the prior nor the scenario."""
    members = members or {kind: fit_ranker(kind, sample) for kind in rankers_for(sample)}
    labeled = sample.labeled[sample.is_held]
    with limited_threads(sample):
        scores = held_out_scores(members, sample)
        return Calibration.fit(scores, labeled, "ss", labeled.mean()).logits(scores)


@contextmanager
def limited_threads(sample: Sample) -> Iterator[None]:
    """On small data threads gain little, and on a busy machine they wait for each other many times over."""
    import sklearn.ensemble  # noqa: F401  # its OpenMP library must be loaded to be limited

    with threadpool_limits(1, "blas" if len(sample.x) >= FEWEST_ROWS_FOR_THREADS else None):
        yield
