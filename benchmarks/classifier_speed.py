"""A default fit against five folds of scikit-learn's boosted trees, on more cores, and on ten times the rows (Linux).

python benchmarks/classifier_speed.py trees DATA_DIR
python benchmarks/classifier_speed.py cores DATA_DIR   # wall time, so it needs a quiet machine
python benchmarks/classifier_speed.py rows
"""

import os
import resource
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from classifier_scale import population
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict, train_test_split

from pulab import PUClassifier, sample_pu
from pulab._support import hardware

POSITIVE = {"adult": ">50K", "bank": "yes", "california": "1"}
C, REPEATS = 0.3, 3


def sample(folder: Path, name: str) -> tuple[pd.DataFrame, np.ndarray, pd.DataFrame, np.ndarray]:
    """Four fifths as ss data, and the test rows with their classes."""
    table = pd.read_parquet(folder / name / "train.parquet")
    y = (table.pop("label").astype(str) == POSITIVE[name]).to_numpy()
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    x, test, y, test_y = train_test_split(table, y, test_size=0.2, random_state=0)
    return x, sample_pu(y, scenario="ss", c=C, random_state=0)[1], test, test_y


def fit(x: Any, s: np.ndarray) -> PUClassifier:
    with warnings.catch_warnings(action="ignore"):
        return PUClassifier(scenario="ss", device="cpu", random_state=0).fit(x, s)


def five_folds(x: Any, s: np.ndarray) -> None:
    cross_val_predict(HistGradientBoostingClassifier(random_state=0), x, s, cv=5, method="predict_proba")


def seconds(work: Callable[..., Any], *arguments: Any, clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work(*arguments)
    return clock() - start


def on_cores(count: int, work: Callable[..., Any], *arguments: Any) -> Any:
    """In a new process, whose libraries see only so many cores."""
    os.environ["OMP_NUM_THREADS"] = str(count)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        result = process.submit(work, *arguments).result()
    os.sched_setaffinity(0, cores)
    return result


def against_trees(folder: Path, name: str) -> str:
    x, s, test, test_y = sample(folder, name)
    auc = roc_auc_score(test_y, fit(x, s).decision_function(test))  # which also loads the libraries
    times = [(seconds(fit, x, s), seconds(five_folds, x, s)) for _ in range(REPEATS)]
    ours, theirs = np.median(times, axis=0)
    return f"| `{name}` | {len(x)} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.1f}× | {auc:.3f} |"


def wall_time(folder: Path, name: str) -> tuple[float, np.ndarray]:
    x, s, test, _ = sample(folder, name)
    scores = fit(x, s).decision_function(test)
    return statistics.median(seconds(fit, x, s, clock=time.perf_counter) for _ in range(REPEATS)), scores


def time_and_memory(rows: int) -> tuple[float, float]:
    """The peak is that of the whole process, less what its libraries take."""

    def peak() -> float:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    def labeled(rows: int) -> tuple[pd.DataFrame, np.ndarray]:
        x, y, _ = population(rows, seed=1)
        return x, sample_pu(y, scenario="ss", c=C, random_state=0)[1]

    fit(*labeled(1000))
    before = peak()
    return seconds(fit, *labeled(rows)), peak() - before


def main(what: str, folder: Path = Path()) -> None:
    print(hardware.describe("cpu"))
    if what == "trees":
        print("| | Rows | A fit, s | Five folds, s | Ratio | Test AUC |\n|---|--:|--:|--:|--:|--:|")
        for name in POSITIVE:
            print(on_cores(1, against_trees, folder, name), flush=True)
    elif what == "cores":
        for name in POSITIVE:
            (one, scores), (two, again) = (on_cores(count, wall_time, folder, name) for count in (1, 2))
            same = "the same" if np.array_equal(scores, again) else "OTHER"
            print(f"{name}: {one:.1f} s on one core, {two:.1f} s on two, {one / two:.2f}×, with {same} scores")
    else:
        (short, small), (long, large) = (on_cores(1, time_and_memory, rows) for rows in (100_000, 1_000_000))
        print(f"100,000 rows: {short:.1f} s, {small:.0f} MB. A million: {long:.1f} s, {large:.0f} MB.")
        print(f"{long / short:.1f}× the time and {large / small:.1f}× the memory")


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
