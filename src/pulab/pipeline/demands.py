"""The memory and time that a job asks a cluster for. Generous: a slow core in fp32, or an old GPU, fits them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from pulab._support.limits import COPIES, RUNS_IN_A_STACK
from pulab._support.runtime import EngineChoice
from pulab.datasets.prepared import Prepared
from pulab.pipeline.time_model import GPU, Pace, Size, effort, fits_other_models
from pulab.study.config.grid import Cell
from pulab.tables.preprocessing import MOST_LEVELS

START_MB = 1200
START_MINUTES = 10
ENCODER_MB = 2000
BYTES_A_WEIGHT = 20
USUAL_BYTES_A_ROW = {"tabular": 240, "text": 1000, "image": 30_000}  # as it is read, for a dry run before that
GPU_MB = 3000  # of the host, for CUDA's libraries
SLOW_CORE = Pace(flop_a_second=25e9)
# No GPU has been timed. This is a tenth of what an H100 should reach.
OLD_GPU = GPU(flop_a_second=5e12, seconds_a_weight_and_step=3e-10, stack=5)
GPU_SHARE_OF_ENCODING = 0.15  # the host decodes the images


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
        size = Size(dataset.rows, dataset.test_rows, data.features.image_shape or (width,))
        return cls(size, data.is_table, dataset.has_test_split)


def for_features(rows: int, stored: int, kind: str, on_gpu: bool = False) -> Demand:
    """Estimate the memory and time of the job that computes a dataset's features.

    `stored` is the size of the inputs, in bytes.
    """
    if kind == "tabular":
        return _demand(COPIES * stored, seconds=0)
    seconds = SLOW_CORE.encoding(kind, rows) * (GPU_SHARE_OF_ENCODING if on_gpu else 1)
    return _demand(ENCODER_MB * 1e6 + 2 * stored, seconds, on_gpu)


def for_training(data: Load, cells: Sequence[Cell], on_gpu: bool = False, engine: EngineChoice = "auto") -> Demand:
    is_stacked = engine == "stacked" or (engine == "auto" and on_gpu)
    needed = max(_bytes(data, cell) for cell in cells)
    if is_stacked:
        needed += _bytes_of_stacks(data, cells, on_gpu)
    stack = min(OLD_GPU.stack, len(cells[0].sampling.seeds)) if is_stacked else 1
    pace = replace(SLOW_CORE, gpu=OLD_GPU._replace(stack=stack)) if on_gpu else SLOW_CORE
    return _demand(needed, sum(pace.cell(cell, data.size) for cell in cells), on_gpu)


def _bytes(data: Load, cell: Cell) -> float:
    size = data.size
    a_row = 4 * size.width
    # Embeddings are mapped once, and their test rows may be copied. A table is copied as it is preprocessed.
    needed = a_row * (size.rows + size.test_rows) * (2 * COPIES if data.is_table else 1) + a_row * size.test_rows
    preprocesses_itself = any("raw_columns" in cell.variant(method).spec.needs for method in cell.methods)
    if any(cell.variant(method).plugin for method in cell.methods):
        needed += a_row * size.rows  # its own copy of the sample
    if fits_other_models(cell) or preprocesses_itself:
        needed += 2 * COPIES * a_row * size.rows
    return needed + BYTES_A_WEIGHT * max(effort(cell, method, size).weights for method in cell.methods)


def _bytes_of_stacks(data: Load, cells: Sequence[Cell], on_gpu: bool) -> float:
    """Estimate the memory that stacked runs need.

    Every seed's table, or its copy of the test rows, is held at once. A CPU holds the networks too.
    """
    size = data.size
    seeds = len(cells[0].sampling.seeds)
    copied = size.test_rows + (size.rows if data.is_table else 0)
    tables = 0 if data.has_test_split and not data.is_table else seeds * 4 * size.width * copied
    if on_gpu:
        return tables
    weights = max(effort(cell, method, size).weights for cell in cells for method in cell.methods)
    return 2 * tables + 2 * BYTES_A_WEIGHT * weights * min(RUNS_IN_A_STACK, seeds * len(cells) * len(cells[0].methods))


def _demand(size: float, seconds: float, on_gpu: bool = False) -> Demand:
    memory = START_MB + (GPU_MB if on_gpu else 0) + math.ceil(size / 1e6)
    return Demand(memory, START_MINUTES + math.ceil(seconds / 60))
