"""Which cells share a training job. Starting Python and torch takes seconds, and a job should be worth that.

It depends on the config and the size of the data alone, so that every machine comes to the same jobs.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pulab.datasets.entry import Entry
from pulab.pipeline.time_model import USUAL_WIDTH, Pace, Size, expected_rows
from pulab.study.config.grid import Cell

USUAL_CORE = Pace(flop_a_second=100e9)
# Each job costs a start, and each job fewer leaves a core idle for longer. The sum is least with √(work / START) jobs.
START = 15  # seconds of that core: a start, times the few cores that wait
START_ON_A_GPU = 15_000  # it is hundreds of times as fast, and wants many runs for its stacks
FEWEST_BYTES_A_ROW = 30


def pack(cells: Sequence[Cell], entry: Entry, on_gpu: bool) -> list[list[Cell]]:
    """One dataset's cells, in jobs of about equal size. The cells of a sampling stay together."""
    by_sampling = defaultdict(list)
    for cell in cells:
        by_sampling[cell.sampling].append(cell)
    groups = list(by_sampling.values())
    rows = expected_rows(entry) or _most_rows(entry)
    if rows:
        size = Size(rows, rows // 4, USUAL_WIDTH[entry.kind])
        work = sum(USUAL_CORE.cell(cell, size) for cell in cells)
        jobs = round(math.sqrt(work / (START_ON_A_GPU if on_gpu else START)))
    else:
        jobs = 1 if on_gpu else len(groups)
    parts = np.array_split(range(len(groups)), np.clip(jobs, 1, len(groups)))
    return [[cell for place in part for cell in groups[place]] for part in parts]


def _most_rows(entry: Entry) -> int | None:
    """Of a user's own file, which is not read yet."""
    file = Path((entry.path or {}).get("train", "")).expanduser()
    return 1 + file.stat().st_size // FEWEST_BYTES_A_ROW if file.is_file() else None
