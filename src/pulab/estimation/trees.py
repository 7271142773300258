"""Boosted trees of labeled against unlabeled rows, grown by LightGBM."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy import sparse

from pulab._support.boosting import import_lightgbm
from pulab.estimation.crossfit import Folds
from pulab.estimation.lightgbm_text import trees_from_text
from pulab.estimation.threads import Progress, cores, silently
from pulab.training.networks.trees import NO_COLUMNS, CategoryTrees, with_codes

MOST_TREES = 500
PATIENCE = 20
TREES_A_ROUND = 10
TREES_A_REPORT = 50
LABELED_PER_LEAF = 5
MOST_LEVELS = 1000  # of a category whose rarer ones count. Each split of it is saved with a flag for every level.
MOST_SPARSE_COLUMNS = 1000  # more gained nothing on TF-IDF of three sets of texts
FIXED = {
    "objective": "binary",
    "learning_rate": 0.1,
    "lambda_l2": 3,
    "feature_fraction_bynode": 0.5,
    "use_missing": False,  # missing values are filled and flagged already
    "feature_pre_filter": False,
    "force_col_wise": True,  # it would else choose by a timing
    # The folds are what runs in parallel. So sums keep their order, and no OpenMP team meets one of torch's.
    "num_threads": 1,
    "verbosity": -1,
}


def cross_fit(folds: Folds, progress: Progress = silently) -> list[CategoryTrees]:
    """The folds grow side by side, and keep one number of trees: one chosen for each would fit its held-out rows."""
    levels = folds.featurizer.levels
    spans = folds.featurizer.wide.spans(MOST_LEVELS)
    columns = _fullest_columns(folds.inputs.wide) if folds.is_sparse else NO_COLUMNS
    boosters = _boosters(folds, levels, spans, columns)
    losses: list[float] = []
    with ThreadPoolExecutor(cores(), initializer=_silence) as threads:
        while not losses or len(losses) < min(MOST_TREES, int(np.argmin(losses)) + PATIENCE):
            if len(losses) % TREES_A_REPORT == 0:
                progress(f"Growing boosted trees{f', {len(losses)} so far' if losses else ''}")
            by_fold = list(threads.map(_grow, boosters))
            losses.extend(np.sum(by_fold, axis=0))
    count = 1 + int(np.argmin(losses))
    grown = (trees_from_text(booster.model_to_string(count), levels, spans) for booster in boosters)
    return [trees._replace(columns=columns) for trees in grown]


def _fullest_columns(x: sparse.csr_array) -> np.ndarray:
    """Choose the sparse columns with the most values.

    A split on a rare column would leave too few rows for a leaf. The linear model reads those.
    """
    filled = np.bincount(x.indices, minlength=x.shape[1])
    return np.sort(np.argsort(-filled, kind="stable")[:MOST_SPARSE_COLUMNS])


def _boosters(folds: Folds, levels: np.ndarray, spans: np.ndarray, columns: np.ndarray) -> list[Any]:
    lightgbm = import_lightgbm()
    rows = np.unique(np.concatenate([part for split in folds.splits for part in split]))
    labeled = folds.data.labeled[rows]
    rarer = min(labeled.sum(), (~labeled).sum())
    settings = FIXED | {
        "num_leaves": int(np.clip(np.sqrt(labeled.sum()) / 2, 4, 48)),
        "min_data_in_leaf": int(np.clip(LABELED_PER_LEAF * len(rows) / rarer, 1, max(1, len(rows) / 50))),
        "seed": folds.seed % 2**31,
    }
    wide = folds.inputs.wide[rows]
    table = sparse.csr_matrix(wide[:, columns]) if len(columns) else with_codes(folds.data.x[rows], levels, wide, spans)
    coded = list(range(table.shape[1] - len(levels) - len(spans), table.shape[1]))
    binned = lightgbm.Dataset(table, labeled, categorical_feature=coded, params=settings).construct()

    def side(chosen: np.ndarray) -> Any:
        part = binned.subset(rows.searchsorted(np.sort(chosen)).tolist()).construct()
        return part.set_weight(folds.part(np.sort(chosen)).relative_weight)

    boosters = [lightgbm.Booster(settings, side(train)) for train, _ in folds.splits]
    for booster, (_, held) in zip(boosters, folds.splits, strict=True):
        if len(held):
            booster.add_valid(side(held), "held")
    return boosters


def _silence() -> None:
    """Switch off LightGBM's messages in this thread.

    LightGBM keeps its verbosity for each thread, and takes it from the parameters that it last read there.
    """
    lightgbm = import_lightgbm()
    lightgbm.Dataset(np.zeros((1, 1)), params=FIXED).construct()


def _grow(booster: Any) -> list[float]:
    """A round of trees, and the held-out loss after each."""
    losses = []
    for _ in range(TREES_A_ROUND):
        booster.update()
        losses.append(sum(result[2] for result in booster.eval_valid()))
    return losses
