"""How much computing a run is. The forecast and a cluster's requests each turn that into time."""

import math
from itertools import pairwise
from typing import NamedTuple

from pulab.core.settings import Training
from pulab.datasets.entry import Entry
from pulab.datasets.sources import bundled
from pulab.study.grid import Cell, Sampling

# A method that reads no training settings states its cost in runs of this network.
SMALL_NETWORK = Training(hidden=(100, 100), epochs=20, batch_size=256)
# Until the features exist: those of the default encoders, and a table whose columns hardly count beside 300 units.
USUAL_WIDTH = {"tabular": 30, "text": 384, "image": 10_780}
# A convolution uses a weight many times, and less efficiently. A plug-in's network is taken for the MLP.
PRODUCTS_AN_INPUT = {"lenet": 2000, "cnn": 8000}


class Size(NamedTuple):
    rows: int
    test_rows: int
    width: int


class Effort(NamedTuple):
    flop: float  # of the matrix products
    steps: float
    weights: int


def expected_rows(entry: Entry) -> int | None:
    """Of the training split, where that is known before the data is read."""
    return entry.expect.rows if entry.expect else bundled.TRAINING_ROWS.get(entry.bundled or "")


def effort(cell: Cell, method: str, size: Size) -> Effort:
    """Of one run, with its share of the trials that tune it. Early stopping makes it less."""
    spec = cell.form(method).spec
    training = cell.training_of(method) if spec.reads else SMALL_NETWORK
    rows = _sampled_rows(cell.sampling, size.rows)
    scored = size.test_rows if cell.curves else 0
    weights = sum(inputs * outputs for inputs, outputs in pairwise([size.width, *training.hidden]))
    if training.network == "linear":
        weights = size.width
    products = size.width * PRODUCTS_AN_INPUT.get(training.network, 0) or weights
    epochs = training.epochs * spec.cost * _fits(cell, method)
    return Effort(
        flop=epochs * products * (6 * rows + 2 * scored),
        steps=epochs * math.ceil(rows / training.batch_size),
        weights=weights,
    )


def _fits(cell: Cell, method: str) -> float:
    if not cell.selection:
        return 1 + len(cell.tuning_trials(method)) / len(cell.sampling.seeds)
    trials = cell.trial_count(method) if cell.chooser(method) == method else 1
    return trials + bool(cell.curves or cell.save)


def _sampled_rows(sampling: Sampling, rows: int) -> int:
    """About how many."""
    if isinstance(sampling.n_labeled, int) and isinstance(sampling.n_unlabeled, int):
        return sampling.n_labeled + sampling.n_unlabeled
    return min(rows, sampling.sample_size or rows)
