"""Which columns matter: how far the held-out ranking falls when one of them is shuffled."""

from dataclasses import replace

import numpy as np

from pulab.classifier.outcome import Outcome
from pulab.core.scoring import share_below
from pulab.estimation import ensemble
from pulab.estimation.observations import Fold
from pulab.tables.frames import MOST_TABLE_COLUMNS

MOST_ROWS = 1500  # of each kind


def column_importance(outcome: Outcome, x: np.ndarray) -> dict[str, float]:
    """The fall in the AUC of labeled against unlabeled rows, which needs no prior. The largest comes first."""
    model = outcome.model
    if not model.layout or len(model.layout.fields) > MOST_TABLE_COLUMNS:
        return {}
    rng = np.random.default_rng(0)
    held = outcome.held
    rows = np.sort(np.concatenate([rng.permutation(held.rows[s])[:MOST_ROWS] for s in (held.labeled, ~held.labeled)]))
    splits = [Fold(rows[:0], np.flatnonzero(np.isin(rows, held))) for _, held in outcome.folds.splits]
    data = replace(outcome.folds.data.take(rows), rows=np.arange(len(rows)))
    folds = replace(outcome.folds, data=data, blocks=data.groups, splits=splits)

    def separation(columns: np.ndarray) -> float:
        scores = ensemble.held_out_scores(model.ensemble.members, folds, model.featurizer.transform(columns))
        logits = model.ensemble.calibration.logits(scores)
        return data.mean(share_below(logits, logits[~data.labeled], data.weights[~data.labeled]), data.labeled)

    whole = separation(x[rows])
    falls = {}
    end = 0
    for field in model.layout.fields:
        start, end = end, end + field.width
        shuffled = x[rows]
        shuffled[:, start:end] = x[rng.choice(held.rows, len(rows)), start:end]
        falls[field.name] = whole - separation(shuffled)
    return dict(sorted(falls.items(), key=lambda item: -item[1]))
