"""Which columns moved a row's score: how far its logit lies from what it would be with typical values there."""

import numpy as np

from pulab.classifier.fitted import Fitted, Rows
from pulab.errors import InputError
from pulab.tables.frames import MOST_TABLE_COLUMNS

ROWS_AT_ONCE = 2000


def check_explicable(model: Fitted, key: str | None = None) -> None:
    if model.typical is None:
        raise InputError(
            f"only a model of a table of up to {MOST_TABLE_COLUMNS} columns can explain its scores, and none with your "
            "own estimator. If an earlier release saved it, fit it again",
            key=key,
        )


def effects(model: Fitted, x: np.ndarray, rows: Rows) -> np.ndarray:
    """For each row and column: its logit, less the mean logit over that column's typical values."""
    assert model.typical is not None
    typical = model.typical
    widths = [field.width for field in model.layout.fields] if model.layout else [1] * typical.shape[1]
    found = np.empty((len(x), len(widths)))
    for start in range(0, len(x), ROWS_AT_ONCE):
        block = x[start : start + ROWS_AT_ONCE]
        own = model.logits(block, rows)
        for column, places in enumerate(np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1])):
            values, counts = np.unique(typical[:, places], axis=0, return_counts=True)
            changed = np.tile(block, (len(values), 1))
            changed[:, places] = values.repeat(len(block), axis=0)
            others = model.logits(changed, rows).reshape(len(values), -1)
            found[start : start + len(block), column] = own - np.average(others, axis=0, weights=counts)
    return found
