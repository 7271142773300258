"""The memory and time that a job asks a cluster for. Generous: a slow core in fp32 fits them."""

import math
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from pulab._support.limits import COPIES
from pulab.tables.preprocessing import MOST_LEVELS

START_MB = 1200
START_MINUTES = 10
ENCODER_MB = 2000
SECONDS_TO_ENCODE_A_ROW = 0.2
SECONDS_A_STEP = 0.005
FLOP_A_SECOND = 30e9
SECONDS_A_CELL = 1e-4
TWICE_THE_WORK = ("vpu", "distpu", "cvir")  # they score each row twice


class Demand(NamedTuple):
    mem_mb: int
    runtime: int  # minutes


def for_features(dataset: dict[str, Any], kind: str) -> Demand:
    stored = Path(dataset["inputs"]).stat().st_size
    rows = dataset["rows"] + dataset["test_rows"]
    if kind == "tabular":
        return _demand(COPIES * stored, seconds=0)
    return _demand(ENCODER_MB * 1e6 + 2 * stored, rows * SECONDS_TO_ENCODE_A_ROW)


def for_training(data: dict[str, Any], cells: list[dict[str, Any]]) -> Demand:
    sizes, seconds = zip(*(_cost(data, cell) for cell in cells), strict=True)
    return _demand(max(sizes), sum(seconds))


def _cost(data: dict[str, Any], cell: dict[str, Any]) -> tuple[float, float]:
    """A cell's bytes and seconds."""
    dataset = data["dataset"]
    training = cell["training"]
    sampling = cell["sampling"]
    width = data["features"]["width"] + MOST_LEVELS * len(dataset["categorical"])
    weights = sum(a * b for a, b in pairwise([width, *training["hidden"]]))
    # Embeddings are mapped once. A table is copied as it is preprocessed.
    size = 4 * width * (dataset["rows"] + dataset["test_rows"]) * (1 if data["features"]["precision"] else 2 * COPIES)

    rows = min(dataset["rows"], sampling["sample_size"] or math.inf)
    flop = weights * (6 * rows + 2 * dataset["test_rows"] * cell["curves"])
    epoch = flop / FLOP_A_SECOND + SECONDS_A_STEP * rows / training["batch_size"]
    runs = sum(2 if method.startswith(TWICE_THE_WORK) else 1 for method in cell["methods"])
    seconds = epoch * training["epochs"] * (sampling["seeds"] + len(cell["tuning"])) * runs
    if cell["given_prior"] == "estimated" or cell["labelling"] != "random":  # these fit other models, on copies
        size += 2 * COPIES * 4 * width * dataset["rows"]
        seconds += sampling["seeds"] * (SECONDS_A_CELL * width * dataset["rows"] + 10)
    return size + 20 * weights, seconds


def _demand(size: float, seconds: float) -> Demand:
    return Demand(START_MB + math.ceil(size / 1e6), START_MINUTES + math.ceil(seconds / 60))
