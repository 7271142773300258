"""How the jobs of a local run share this machine's GPUs. Snakemake's resource `gpu` says how many may run at once."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

CARDS = "PULAB_CARDS"  # in the environment of a local run's jobs
LOCKS = Path(".snakemake", "cards")


def usable_cards() -> int:
    """Only torch can tell. It is asked in a process of its own, and only where there is a driver."""
    if not shutil.which("nvidia-smi"):
        return 0
    script = "from pulab._support.hardware import usable_cards; print(usable_cards())"
    answer = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    return int(answer.stdout.split()[-1]) if answer.returncode == 0 else 0


@contextmanager
def taking_a_card() -> Iterator[None]:
    """Show this process only the card that the fewest other jobs use. It must not have used CUDA before."""
    cards = int(os.environ.get(CARDS, "0"))
    with ExitStack() as held:
        if cards > 1:
            visible = os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(cards)))
            os.environ["CUDA_VISIBLE_DEVICES"] = visible.split(",")[_free_slot(held) % cards]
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
