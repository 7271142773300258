"""Time a small network's step under each loss, beside another checkout of pulab: 4 × 100 units, batches of 256.

It uses only `PUClassifier`, which every release has. A step's time is that of a long fit less that of a short one.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
import warnings
from pathlib import Path

LOSSES = ["nnpu", "upu", "abspu", "imbalanced_nnpu", "elkan_noto", "vpu", "distpu", "cvir"]
FEATURES = [10, 384]
STEPS = 16  # an epoch. Elkan–Noto holds rows out, and CVIR drops some, so theirs are a few fewer.
SHORT = 2
LONG = 32


def serve() -> None:
    """Answer each line "loss features precision" with a step's milliseconds."""
    import numpy as np

    from pulab import PUClassifier

    warnings.simplefilter("ignore")
    for line in sys.stdin:
        loss, features, precision = line.split()
        rng = np.random.default_rng(0)
        x = rng.standard_normal((STEPS * 256 * 5 // 4, int(features)), np.float32)  # a fifth calibrates
        s = (x[:, 0] > 0) & (rng.random(len(x)) < 0.5)
        network = {"hidden": (100,) * 4, "batch_size": 256, "learning_rate": 1e-4, "early_stopping": False}
        seconds = {}
        for epochs in (SHORT, LONG):
            model = PUClassifier(scenario="ss", prior=0.5, method=loss, precision=precision, device="cpu", **network)
            start = time.process_time()
            model.set_params(epochs=epochs, random_state=0).fit(x, s)
            seconds[epochs] = time.process_time() - start
        print(1000 * (seconds[LONG] - seconds[SHORT]) / (LONG - SHORT) / STEPS, flush=True)


def start(checkout: Path) -> subprocess.Popen[str]:
    environment = {**os.environ, "PYTHONPATH": str(checkout / "src"), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", "import losses; losses.serve()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, cwd=Path(__file__).parent, env=environment, text=True, **pipes)


def ask(worker: subprocess.Popen[str], *case: object) -> float:
    print(*case, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def main() -> None:
    from pulab._support import hardware

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other checkout")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    precision = hardware.resolve("cpu", arguments.precision).precision
    print(f"{hardware.describe('cpu')}, {precision}, medians of {arguments.rounds} rounds\n")
    print("| Loss | Features | The other, ms | This, ms | Speed-up |\n|---|--:|--:|--:|--:|")
    speedups = []
    with start(arguments.other.resolve()) as other, start(Path(__file__).resolve().parents[1]) as this:
        for case in [(loss, features, precision) for loss in LOSSES for features in FEATURES]:
            _, *rounds = [(ask(other, *case), ask(this, *case)) for _ in range(1 + arguments.rounds)]
            before, after = map(statistics.median, zip(*rounds, strict=True))
            speedups.append(statistics.median(theirs / ours for theirs, ours in rounds))
            print(f"| {case[0]} | {case[1]} | {before:.2f} | {after:.2f} | {speedups[-1]:.2f}× |", flush=True)
    print(f"\nGeometric mean: {statistics.geometric_mean(speedups):.2f}×")


if __name__ == "__main__":
    main()
