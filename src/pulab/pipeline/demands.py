"""The memory and time that a job asks a cluster for. Generous: a slow core in fp32 fits them."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pulab._support.limits import COPIES
from pulab.datasets.prepared import Dataset, Prepared
from pulab.pipeline.effort import Size, effort
from pulab.study.grid import Cell
from pulab.tables.preprocessing import MOST_LEVELS

START_MB = 1200
START_MINUTES = 10
ENCODER_MB = 2000
SECONDS_TO_ENCODE_A_ROW = 0.2
SECONDS_A_STEP = 0.005
FLOP_A_SECOND = 30e9
SECONDS_A_CELL = 1e-4
BYTES_A_WEIGHT = 20


class Demand(NamedTuple):
    mem_mb: int
    runtime: int  # minutes


def for_features(dataset: Dataset, kind: str) -> Demand:
    stored = Path(dataset.inputs).stat().st_size
    if kind == "tabular":
        return _demand(COPIES * stored, seconds=0)
    return _demand(ENCODER_MB * 1e6 + 2 * stored, (dataset.rows + dataset.test_rows) * SECONDS_TO_ENCODE_A_ROW)


def for_training(data: Prepared, cells: Sequence[Cell]) -> Demand:
    dataset = data.dataset
    size = Size(dataset.rows, dataset.test_rows, data.features.width + MOST_LEVELS * len(dataset.categorical))
    return _demand(max(_bytes(data, cell, size) for cell in cells), sum(_seconds(cell, size) for cell in cells))


def _bytes(data: Prepared, cell: Cell, size: Size) -> float:
    a_row = 4 * size.width
    # Embeddings are mapped once, and their test rows may be copied. A table is copied as it is preprocessed.
    needed = a_row * (size.rows + size.test_rows) * (2 * COPIES if data.is_table else 1) + a_row * size.test_rows
    preprocesses_itself = any("raw_columns" in cell.form(method).spec.needs for method in cell.methods)
    if _fits_other_models(cell) or preprocesses_itself:
        needed += 2 * COPIES * a_row * size.rows
    return needed + BYTES_A_WEIGHT * max(effort(cell, method, size).weights for method in cell.methods)


def _seconds(cell: Cell, size: Size) -> float:
    efforts = [effort(cell, method, size) for method in cell.methods]
    a_seed = sum(run.flop / FLOP_A_SECOND + SECONDS_A_STEP * run.steps for run in efforts)
    if _fits_other_models(cell):
        a_seed += SECONDS_A_CELL * size.width * size.rows + 10
    return a_seed * cell.sampling.seeds


def _fits_other_models(cell: Cell) -> bool:
    return cell.given_prior == "estimated" or cell.labelling != "random"


def _demand(size: float, seconds: float) -> Demand:
    return Demand(START_MB + math.ceil(size / 1e6), START_MINUTES + math.ceil(seconds / 60))
