"""How much computing a run is. The forecast and a cluster's requests each turn that into time."""

import math
from itertools import pairwise
from typing import NamedTuple

from pulab.core.settings import Training
from pulab.datasets.entry import Entry
from pulab.datasets.sources import bundled
from pulab.study.grid import Cell

# A method that reads no training settings states its cost in runs of this network.
SMALL_NETWORK = Training(hidden=(100, 100), epochs=20, batch_size=256)
# Until the features exist: those of the default encoders, and a table whose columns hardly count beside 300 units.
USUAL_WIDTH = {"tabular": 30, "text": 384, "image": 10_780}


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
    training = cell.training if spec.reads else SMALL_NETWORK
    rows = min(size.rows, cell.sampling.sample_size or size.rows)
    scored = size.test_rows if cell.curves else 0
    weights = sum(inputs * outputs for inputs, outputs in pairwise([size.width, *training.hidden]))
    epochs = training.epochs * spec.cost * (1 + len(cell.rates_for(method)) / cell.sampling.seeds)
    return Effort(
        flop=epochs * weights * (6 * rows + 2 * scored),
        steps=epochs * math.ceil(rows / training.batch_size),
        weights=weights,
    )
