"""The memory and time that a job asks a cluster for. Generous: a slow core in fp32, or an old card, fits them."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from pulab._support.limits import COPIES, RUNS_IN_A_STACK
from pulab._support.runtime import EngineChoice
from pulab.datasets.prepared import Prepared
from pulab.pipeline.effort import Effort, Size, effort
from pulab.study.grid import Cell
from pulab.study.sweep import is_estimated
from pulab.tables.preprocessing import MOST_LEVELS

START_MB = 1200
START_MINUTES = 10
ENCODER_MB = 2000
SECONDS_TO_ENCODE_A_ROW = 0.2
SECONDS_A_STEP = 0.005
FLOP_A_SECOND = 30e9
SECONDS_A_CELL = 1e-4
BYTES_A_WEIGHT = 20
USUAL_BYTES_A_ROW = {"tabular": 240, "text": 1000, "image": 30_000}  # as it is read, for a dry run before that
# No GPU has been timed. These are a tenth of what an H100 should reach.
GPU_MB = 3000  # of the host, for CUDA's libraries
GPU_FLOP_A_SECOND = 5e12
GPU_SECONDS_A_WEIGHT_AND_STEP = 3e-10
GPU_SECONDS_TO_ENCODE_A_ROW = 0.03  # the host decodes the images
SMALLEST_STACK = 5


class Demand(NamedTuple):
    mem_mb: int
    runtime: int  # minutes


class Load(NamedTuple):
    """What a training job's demand depends on, of its data."""

    size: Size
    is_table: bool
    has_test_split: bool = False

    @classmethod
    def of(cls, data: Prepared) -> Self:
        dataset = data.dataset
        width = data.features.width + MOST_LEVELS * len(dataset.categorical)
        return cls(Size(dataset.rows, dataset.test_rows, width), data.is_table, dataset.has_test_split)


def for_features(rows: int, stored: int, kind: str, on_gpu: bool = False) -> Demand:
    """`stored` is the size of the inputs, in bytes."""
    if kind == "tabular":
        return _demand(COPIES * stored, seconds=0)
    a_row = GPU_SECONDS_TO_ENCODE_A_ROW if on_gpu else SECONDS_TO_ENCODE_A_ROW
    return _demand(ENCODER_MB * 1e6 + 2 * stored, rows * a_row, on_gpu)


def for_training(data: Load, cells: Sequence[Cell], on_gpu: bool = False, engine: EngineChoice = "auto") -> Demand:
    is_stacked = engine == "stacked" or (engine == "auto" and on_gpu)
    needed = max(_bytes(data, cell) for cell in cells)
    if is_stacked:
        needed += _bytes_of_stacks(data, cells, on_gpu)
    stack = min(SMALLEST_STACK, len(cells[0].sampling.seeds)) if is_stacked else 1
    return _demand(needed, sum(_seconds(cell, data.size, on_gpu, stack) for cell in cells), on_gpu)


def _bytes(data: Load, cell: Cell) -> float:
    size = data.size
    a_row = 4 * size.width
    # Embeddings are mapped once, and their test rows may be copied. A table is copied as it is preprocessed.
    needed = a_row * (size.rows + size.test_rows) * (2 * COPIES if data.is_table else 1) + a_row * size.test_rows
    preprocesses_itself = any("raw_columns" in cell.form(method).spec.needs for method in cell.methods)
    if _fits_other_models(cell) or preprocesses_itself:
        needed += 2 * COPIES * a_row * size.rows
    return needed + BYTES_A_WEIGHT * max(effort(cell, method, size).weights for method in cell.methods)


def _bytes_of_stacks(data: Load, cells: Sequence[Cell], on_gpu: bool) -> float:
    """Every seed's table, or its copy of the test rows, is held at once. A CPU holds the networks too."""
    size = data.size
    seeds = len(cells[0].sampling.seeds)
    copied = size.test_rows + (size.rows if data.is_table else 0)
    tables = 0 if data.has_test_split and not data.is_table else seeds * 4 * size.width * copied
    if on_gpu:
        return tables
    weights = max(effort(cell, method, size).weights for cell in cells for method in cell.methods)
    return 2 * tables + 2 * BYTES_A_WEIGHT * weights * min(RUNS_IN_A_STACK, seeds * len(cells) * len(cells[0].methods))


def _seconds(cell: Cell, size: Size, on_gpu: bool, stack: int) -> float:
    a_seed = 0.0
    for method in cell.methods:
        run = effort(cell, method, size)
        is_on_gpu = on_gpu and "runtime" in cell.form(method).spec.needs
        a_seed += _gpu_seconds(run, stack) if is_on_gpu else run.flop / FLOP_A_SECOND + SECONDS_A_STEP * run.steps
    if _fits_other_models(cell):
        a_seed += SECONDS_A_CELL * size.width * size.rows + 10
    return a_seed * len(cell.sampling.seeds)


def _fits_other_models(cell: Cell) -> bool:
    return is_estimated(cell.given_prior) or cell.labelling != "random"


def _gpu_seconds(run: Effort, stack: int) -> float:
    a_step = SECONDS_A_STEP / stack + GPU_SECONDS_A_WEIGHT_AND_STEP * run.weights
    return run.flop / GPU_FLOP_A_SECOND + a_step * run.steps


def _demand(size: float, seconds: float, on_gpu: bool = False) -> Demand:
    memory = START_MB + (GPU_MB if on_gpu else 0) + math.ceil(size / 1e6)
    return Demand(memory, START_MINUTES + math.ceil(seconds / 60))
