"""How long work takes: a run's `Effort`, at a machine's `Pace`.

The forecast uses this machine's pace, a cluster's requests a slow one, and the packing of jobs a usual one.
"""

import math
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from threadpoolctl import threadpool_limits

from pulab.core.data import Shape
from pulab.core.settings import Training
from pulab.datasets.entry import Entry
from pulab.datasets.sources import bundled
from pulab.study.config.grid import Cell, Sampling
from pulab.study.config.sweep import OBSERVED, is_estimated

# A method that reads no training settings states its cost in runs of this network.
SMALL_NETWORK = Training(hidden=(100, 100), epochs=20, batch_size=256)
# Until the features exist: those of the default encoders, and a table whose columns hardly count beside 300 units.
USUAL_SHAPE = {"tabular": (30,), "text": (384,), "image": (10_780,)}
# A convolution uses its weights at every pixel. These are the products of a matrix product that takes as long, as timed
# on an EPYC. Colour hardly counts, since only the first layer sees it. A plug-in's network is taken for the MLP.
PRODUCTS_A_PIXEL = {"lenet": 1500, "cnn": 16_000, "resnet32": 53_000, "cifar_cnn": 190_000, "mri_cnn": 35_000}

# A core's other work is counted as the operations of a matrix product that would take as long.
# These were fitted to runs on an EPYC and a Xeon.
FLOP_A_WEIGHT_AND_STEP = 200  # Adam, which is bound by memory
FLOP_A_STEP = 3e7  # Python and the calls of libraries
FLOP_A_JOB = 6e11  # starting Python and torch
FLOP_AROUND_TRAINING = 1.5e12  # of a study: reading and sampling before it, and the report after it
FLOP_TO_ENCODE = {"tabular": 0, "text": 2e9, "image": 4e9, "pixels": 3e7}  # a row
BF16_SHARE = 0.5  # of the products' time in fp32
FLOP_A_TABLE_CELL = 2e6  # for the models that estimate a prior or bias the labels


class Size(NamedTuple):
    rows: int
    test_rows: int
    shape: Shape  # of a row: (channels, height, width) for raw pixels, and otherwise (columns,)

    @property
    def width(self) -> int:
        return math.prod(self.shape)

    @property
    def pixels(self) -> int:
        return math.prod(self.shape[-2:])


class Effort(NamedTuple):
    flop: float  # of the matrix products
    steps: float
    weights: int


class GPU(NamedTuple):
    flop_a_second: float
    seconds_a_weight_and_step: float
    stack: int  # runs that share each step's calls


@dataclass(frozen=True)
class Pace:
    """One core, and the GPU that it may hand its networks to."""

    flop_a_second: float
    is_bf16: bool = False
    gpu: GPU | None = None

    @classmethod
    def measure(cls, precision: str) -> Self:
        """Time one of this machine's cores. It needs no torch, and takes a few hundredths of a second."""
        matrix = np.ones((300, 300), np.float32)

        def seconds() -> float:
            start = time.perf_counter()
            matrix @ matrix
            return time.perf_counter() - start

        with threadpool_limits(1):
            quickest = min(seconds() for _ in range(30))
        flags = Path("/proc/cpuinfo")
        has_bf16 = flags.exists() and "_bf16" in flags.read_text()
        return cls(2 * len(matrix) ** 3 / quickest, has_bf16 and precision != "fp32")

    @property
    def job(self) -> float:
        return FLOP_A_JOB / self.flop_a_second

    @property
    def around_training(self) -> float:
        return FLOP_AROUND_TRAINING / self.flop_a_second

    def encoding(self, kind: str, rows: int) -> float:
        return self.job + rows * FLOP_TO_ENCODE[kind] / self.flop_a_second

    def run(self, cell: Cell, method: str, size: Size) -> float:
        """Estimate the seconds of one run, with its share of the work on its sample."""
        flop, steps, weights = effort(cell, method, size)
        on_the_sample = FLOP_A_TABLE_CELL * size.width * _sampled_rows(cell.sampling, size.rows)
        on_the_core = fits_other_models(cell) * on_the_sample / len(cell.methods)
        if self.gpu and "runtime" in cell.variant(method).spec.needs:
            on_the_core += steps * FLOP_A_STEP / self.gpu.stack
            on_the_gpu = flop / self.gpu.flop_a_second + steps * weights * self.gpu.seconds_a_weight_and_step
            return on_the_gpu + on_the_core / self.flop_a_second
        on_the_core += flop * (BF16_SHARE if self.is_bf16 else 1)
        on_the_core += steps * (FLOP_A_STEP + FLOP_A_WEIGHT_AND_STEP * weights)
        return on_the_core / self.flop_a_second

    def cell(self, cell: Cell, size: Size) -> float:
        return len(cell.sampling.seeds) * sum(self.run(cell, method, size) for method in cell.methods)


def expected_rows(entry: Entry) -> int | None:
    """Return the size of the training split, if that is known before the data is read."""
    return entry.expect.rows if entry.expect else bundled.TRAINING_ROWS.get(entry.bundled or "")


def fits_other_models(cell: Cell) -> bool:
    return is_estimated(cell.given_prior) or cell.labelling not in ("random", OBSERVED)


def effort(cell: Cell, method: str, size: Size) -> Effort:
    """Estimate the work of one run with its trials. Early stopping makes it less."""
    spec = cell.variant(method).spec
    training = cell.training_of(method) if spec.reads else SMALL_NETWORK
    rows = _sampled_rows(cell.sampling, size.rows)
    scored = size.test_rows if cell.curves else 0
    weights = sum(inputs * outputs for inputs, outputs in pairwise([size.width, *training.hidden]))
    if training.network == "linear":
        weights = size.width
    products = size.pixels * PRODUCTS_A_PIXEL.get(training.network, 0) or weights
    epochs = training.epochs_on(rows) * spec.cost * _fits(cell, method)
    return Effort(
        flop=epochs * products * (6 * rows + 2 * scored),
        steps=epochs * math.ceil(rows / training.batch_size),
        weights=weights,
    )


def _fits(cell: Cell, method: str) -> int:
    search = cell.search_of(method)
    if not search:
        return 1
    trials = search.trials if cell.chooser(method) == method else 1
    return trials + bool(cell.curves or cell.save)


def _sampled_rows(sampling: Sampling, rows: int) -> int:
    """About the size of a sample from a training split of this many rows."""
    if isinstance(sampling.n_labeled, int) and isinstance(sampling.n_unlabeled, int):
        return sampling.n_labeled + sampling.n_unlabeled
    return min(rows, sampling.sample_size or rows)
