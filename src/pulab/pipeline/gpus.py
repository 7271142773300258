"""How the jobs of a local run share this machine's GPUs. Snakemake's resource `gpu` says how many may run at once."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

GPUS = "PULAB_GPUS"  # in the environment of a local run's jobs: the GPUs that they may use
LOCKS = Path(".snakemake", "gpus")


class GPUs(NamedTuple):
    usable: list[str]  # as CUDA_VISIBLE_DEVICES names them
    faults: list[str]  # why the others are not


def find_gpus() -> GPUs:
    """Ask torch which GPUs are usable, in a process of its own, which then frees them."""
    script = "import json; from pulab._support.hardware import gpu_faults; print(json.dumps(gpu_faults()))"
    answer = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    if answer.returncode:
        cause = answer.stderr.strip().rpartition("\n")[2] or f"status {answer.returncode}"
        return GPUs([], [f"torch fails as it looks for a GPU ({cause})"])
    faults = json.loads(answer.stdout.splitlines()[-1])
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else map(str, count())
    usable = [name for name, fault in zip(names, faults, strict=False) if not fault]
    return GPUs(usable, list(dict.fromkeys(filter(None, faults))))


@contextmanager
def taking_a_gpu() -> Iterator[None]:
    """Show this process only the GPU that the fewest other jobs use, or none. It must not have used CUDA before."""
    with ExitStack() as held:
        if GPUS in os.environ:
            gpus = os.environ[GPUS].split(",")
            os.environ["CUDA_VISIBLE_DEVICES"] = gpus[_free_slot(held) % len(gpus) if len(gpus) > 1 else 0]
        yield


def _free_slot(held: ExitStack) -> int:
    """The system frees a lock whose job has died."""
    LOCKS.mkdir(parents=True, exist_ok=True)
    for slot in count():
        try:
            held.enter_context(FileLock(LOCKS / f"{slot}.lock", blocking=False))
        except Timeout:
            continue
        break
    return slot
