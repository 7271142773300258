"""The limits past which pulab refuses at once, instead of failing hours later. docs/data-files.md has them."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from pulab.errors import InputError

CONFIG_BYTES = 1_000_000
CONFIG_DEPTH = 20
CONFIG_VALUES = 100_000  # with YAML's aliases written out
CELLS = 10_000
RUNS = 200_000
RUNS_IN_A_STACK = 100  # a kill loses them all
CHARACTERS = 1_000_000  # of a text that is read whole
JSON_KEYS = 1000  # beyond twice those of the fullest row
WEIGHTS = 200_000_000
# Reading and preprocessing hold a few copies of a table at once.
COPIES = 4
OWN_GROUPS = Path("/proc/self/cgroup")
GROUPS = Path("/sys/fs/cgroup")


@cache
def memory_limit() -> int:
    """The machine's, or that of this process or its container where that is lower."""
    limits = [psutil.virtual_memory().total]
    if sys.platform == "linux":
        limits += [psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA)]
        limits += _container_limits()
    return min(limit for limit in limits if limit > 0)


def _container_limits() -> Iterator[int]:
    """Yield the memory limits of this process's control group and its parents, under cgroup v1 or v2."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []:
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):
            for folder in [Path(group), *Path(group).parents]:
                file = GROUPS / controllers / folder.relative_to("/")
                file /= "memory.limit_in_bytes" if controllers else "memory.max"
                with suppress(OSError, ValueError):  # there is none, or it says "max"
                    yield int(file.read_text())


def check_memory(size: float, subject: object) -> None:
    memory = memory_limit()
    if COPIES * size > memory:
        raise InputError(
            f"{subject} takes {size / 1e9:.1f} GB or more, and the limit is 1/{COPIES} of the "
            f"{memory / 1e9:.1f} GB of memory that pulab may use here; use fewer rows or columns, or more memory"
        )


def check_disk(size: float, folder: Path) -> None:
    free = shutil.disk_usage(folder).free
    if size > free:
        raise InputError(
            f"the features take {size / 1e9:.1f} GB, and {folder} has {free / 1e9:.1f} GB free; "
            "set cache_dir to a larger disk, or for images set encoders: {image: {pooling: mean}}"
        )
