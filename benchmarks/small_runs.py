"""Time whole runs at the leaderboard's size beside another checkout of pulab, for every neural method that both have.

A run is a trial of `selection`: 20 epochs of 2 × 64 units on batches of 400, judged on held-out rows after each epoch,
and then scored on test rows.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from pulab._support import hardware
from pulab.core.learner import Seeds
from pulab.core.settings import Training
from pulab.methods import Context, PUData
from pulab.methods.registry import SPECS

try:
    from pulab.study.config.selection import merits
except ImportError:  # release 0.2.0
    from pulab.study.selection import merits

FEATURES = [16, 384]
ROWS = 4000
TEST_ROWS = 2000
SETTINGS = Training(hidden=(64, 64), epochs=20, batch_size=400, learning_rate=5e-3)


@cache
def trial(name: str, features: int) -> Callable[[], np.ndarray]:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((ROWS + TEST_ROWS, features), np.float32)
    y = x[:, :4].sum(axis=1) + rng.standard_normal(len(x)) > 0
    rows = np.arange(ROWS)
    sample = PUData(x=x, rows=rows, labeled=y[rows] & (rng.random(ROWS) < 0.4), groups=rows, assumed="ss", prior=0.5)
    data, held = sample.split(5, 0)
    context = Context(seeds=Seeds(), validation=held, judge=lambda scores: merits(held, y[held.rows], "ss", scores))

    return lambda: SPECS[name].learner(SPECS[name].params(), SETTINGS).fit(data, context).score(x[ROWS:])


def serve() -> None:
    """Name the neural methods, and then answer each line "method features" with a run's seconds."""
    print(*(name for name, spec in SPECS.items() if "hidden" in spec.reads and name != "oracle"), flush=True)
    for line in sys.stdin:
        name, features = line.split()
        run = trial(name, int(features))
        start = time.process_time()
        run()
        print(time.process_time() - start, flush=True)


def start(checkout: Path) -> subprocess.Popen[str]:
    environment = {**os.environ, "PYTHONPATH": str(checkout / "src"), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", "import small_runs; small_runs.serve()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, cwd=Path(__file__).parent, env=environment, text=True, **pipes)


def ask(worker: subprocess.Popen[str], *case: object) -> float:
    print(*case, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other checkout")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--methods", nargs="+")
    arguments = parser.parse_args()
    print(f"{hardware.describe('cpu')}, one core, fp32, medians of {arguments.rounds} rounds\n")
    print("| Method |", *(f"{features} features, s | Speed-up |" for features in FEATURES))
    print("|---|" + "--:|--:|" * len(FEATURES))
    speedups: dict[int, list[float]] = {features: [] for features in FEATURES}
    with start(arguments.other.resolve()) as other, start(Path(__file__).resolve().parents[1]) as this:
        shared = {*other.stdout.readline().split()} & {*this.stdout.readline().split()}
        for name in arguments.methods or sorted(shared):
            cells = []
            for features in FEATURES:
                case = name, features
                _, *rounds = [(ask(other, *case), ask(this, *case)) for _ in range(1 + arguments.rounds)]
                speedups[features].append(statistics.median(theirs / ours for theirs, ours in rounds))
                cells.append(f"{statistics.median(ours for _, ours in rounds):.3f} | {speedups[features][-1]:.2f}× |")
            print(f"| {name} |", *cells, flush=True)
    speedups_by_name = {f"{features} features": ratios for features, ratios in speedups.items()}
    for name, ratios in {**speedups_by_name, "Both": [*chain(*speedups.values())]}.items():
        print(f"\n{name}: geometric mean {statistics.geometric_mean(ratios):.2f}×, lowest {min(ratios):.2f}×")


if __name__ == "__main__":
    main()
