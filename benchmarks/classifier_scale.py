"""PUClassifier's defaults from 500 to a million unscaled rows, and the memory of `pulab predict` (Linux)."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit

from pulab import PUClassifier, sample_pu
from pulab._support import hardware

PRIOR, C, COLUMNS = 0.3, 0.3, 10


def population(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Positives differ in one column's mean and in another's spread. Also returns the true posterior."""
    rng = np.random.default_rng(seed)
    y, x = rng.random(rows) < PRIOR, rng.normal(size=(rows, COLUMNS))
    x[y, 0] += 2
    x[y, 1] *= 3
    posterior = expit(np.log(PRIOR / (1 - PRIOR) / 3) + 2 * x[:, 0] - 2 + x[:, 1] ** 2 * 4 / 9)
    return pd.DataFrame(x * np.logspace(-3, 6, COLUMNS)).add_prefix("x"), y, posterior


def peak_megabytes(*arguments: object) -> float:
    # The peak is read by the child itself: the one that the kernel reports to a parent starts at the parent's.
    script = "import sys; from pulab.cli import main; main(sys.argv[1:]); print(open('/proc/self/status').read())"
    printed = subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)], text=True)
    return int(printed.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def main() -> None:
    test, y, posterior = population(100_000, seed=0)
    print(f"{hardware.describe('cpu')}. The Bayes accuracy is {((posterior > 0.5) == y).mean():.3f}.")
    print("| Rows | Accuracy | Distance from the true probability | Core-seconds |\n|--:|--:|--:|--:|")
    PUClassifier(scenario="ss", prior=0.5).fit(test[:500], y[:500])  # loads the libraries
    for rows in (500, 10_000, 100_000, 1_000_000):
        x, classes, _ = population(rows, seed=1)
        _, s = sample_pu(classes, scenario="ss", c=C, random_state=0)
        start = time.process_time()
        clf = PUClassifier(scenario="ss", prior=PRIOR, random_state=0).fit(x, s)
        seconds, p = time.process_time() - start, clf.predict_proba(test)[:, 1]
        print(f"| {rows} | {((p > 0.5) == y).mean():.3f} | {np.abs(p - posterior).mean():.3f} | {seconds:.1f} |")

    with TemporaryDirectory() as name:
        clf.save(model := Path(name, "model"))
        peaks = []
        for rows in (100_000, 1_000_000):
            x[:rows].to_csv(file := Path(name, "rows.csv"), index=False)
            peaks.append(peak_megabytes("predict", model, file, "--out", Path(name, "out.csv")))
    print(f"pulab predict on ten times the rows: {peaks[1] / peaks[0]:.2f}× the memory, {peaks[1]:.0f} MB")


if __name__ == "__main__":
    main()
