"""The limits past which pulab refuses at once, instead of failing hours later. docs/own-data.md states them."""

import shutil
from pathlib import Path

import psutil

from pulab.errors import InputError

CONFIG_BYTES = 1_000_000
CONFIG_DEPTH = 20
CONFIG_VALUES = 100_000  # with YAML's aliases written out
CELLS = 10_000
RUNS = 200_000
RUNS_IN_A_STACK = 100  # a kill loses them all
WEIGHTS = 200_000_000
# Reading and preprocessing hold a few copies of a table at once.
COPIES = 4


def check_memory(size: float, subject: object) -> None:
    memory = psutil.virtual_memory().total
    if COPIES * size > memory:
        raise InputError(
            f"{subject} takes {size / 1e9:.1f} GB or more, and the limit is 1/{COPIES} of this machine's "
            f"{memory / 1e9:.1f} GB of memory; use fewer rows or columns, or a larger machine"
        )


def check_disk(size: float, folder: Path) -> None:
    free = shutil.disk_usage(folder).free
    if size > free:
        raise InputError(
            f"the features take {size / 1e9:.1f} GB, and {folder} has {free / 1e9:.1f} GB free; "
            "set cache_dir to a larger disk, or for images set encoders: {image: {pooling: mean}}"
        )
