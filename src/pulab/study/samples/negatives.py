"""Which of a sample's unlabeled rows are known to be negative.

Biased ones come from a part of the negatives alone, as in Hsieh, Niu & Sugiyama (2019).
"""

import numpy as np

from pulab.errors import InputError
from pulab.study.config.sweep import Negatives, count_of
from pulab.study.samples.draws import Draw
from pulab.study.samples.labelling import supervised_posterior


def known_negatives(
    draw: Draw, x: np.ndarray, y: np.ndarray, wanted: int | str, kind: Negatives, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """A mask of the sample's rows, and the share of its negatives that they were drawn from."""
    negatives = np.flatnonzero(y[draw.rows] == 0)
    pool = negatives
    if kind != "random":
        easiest_first = negatives[supervised_posterior(x, y, draw.train, draw.rows[negatives]).argsort(kind="stable")]
        easy, hard = np.array_split(easiest_first, 2)
        pool = easy if kind == "easy" else hard
    count = count_of(wanted, len(negatives))
    if count > len(pool):
        what = "negatives" if kind == "random" else f"{kind} negatives"
        raise InputError(f"the sample has only {len(pool)} {what}; lower it", key="n_negative", value=wanted)
    chosen = rng.permutation(pool)[:count]  # so that a larger number keeps the rows of a smaller
    return np.isin(np.arange(len(draw.rows)), chosen), len(pool) / len(negatives)
