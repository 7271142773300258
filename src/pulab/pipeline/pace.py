"""About how long this machine's cores take. The constants were fitted to runs on an EPYC and a Xeon."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from pulab.pipeline.effort import Effort

# All work is counted as the operations of a matrix product that would take as long.
FLOP_A_WEIGHT_AND_STEP = 200  # Adam, which is bound by memory
FLOP_A_STEP = 6e7  # Python and the calls of libraries
FLOP_A_JOB = 6e11  # starting Python and torch
FLOP_TO_ENCODE = {"tabular": 0, "text": 2e9, "image": 4e9}  # a row
BF16_SHARE = 0.5  # of the products' time in fp32


@dataclass(frozen=True)
class Pace:
    flop_a_second: float
    is_bf16: bool

    @classmethod
    def measure(cls, precision: str) -> Self:
        """Without torch, so that it takes a few hundredths of a second."""
        matrix = np.ones((300, 300), np.float32)

        def seconds() -> float:
            start = time.perf_counter()
            matrix @ matrix
            return time.perf_counter() - start

        with threadpool_limits(1):
            quickest = min(seconds() for _ in range(30))
        flags = Path("/proc/cpuinfo")
        has_bf16 = flags.exists() and "_bf16" in flags.read_text()
        return cls(2 * len(matrix) ** 3 / quickest, has_bf16 and precision != "fp32")

    @property
    def job(self) -> float:
        return FLOP_A_JOB / self.flop_a_second

    def encoding(self, kind: str, rows: int) -> float:
        return self.job + rows * FLOP_TO_ENCODE[kind] / self.flop_a_second

    def run(self, effort: Effort) -> float:
        products = effort.flop * (BF16_SHARE if self.is_bf16 else 1)
        rest = effort.steps * (FLOP_A_STEP + FLOP_A_WEIGHT_AND_STEP * effort.weights)
        return (products + rest) / self.flop_a_second
