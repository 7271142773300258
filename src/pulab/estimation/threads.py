"""How a fit uses the machine's cores. Each piece of work has one thread, so no result depends on their number."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import Any

from joblib import cpu_count
from threadpoolctl import threadpool_limits

Progress = Callable[[str], None]


def silently(step: str) -> None:
    """A `Progress` that tells nobody."""


def cores() -> int:
    """Return the number of cores that a fit may use.

    Snakemake and the workers of a search set the variable, to keep each job to its share.
    """
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(limit)) if limit.isdecimal() else cpu_count()


def one_thread() -> Any:
    """Limit matrix products and scikit-learn's loops to one thread. Only libraries that are loaded can be limited."""
    import sklearn.linear_model  # noqa: F401

    return threadpool_limits(1)


@contextmanager
def meanwhile(work: Callable[[Progress], Any], progress: Progress) -> Iterator[Future]:
    """Do `work` on another core during the block. If the block fails or is interrupted, it ends at its next report."""
    is_over = Event()

    def report(step: str) -> None:
        if is_over.is_set():
            raise CancelledError
        progress(step)

    with ThreadPoolExecutor(1) as thread:
        try:
            future = thread.submit(work, report)
            if cores() == 1:
                future.result()
            yield future
            future.result()
        finally:
            is_over.set()
