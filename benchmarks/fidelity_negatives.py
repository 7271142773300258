"""PNU and PUbN on Letter, beside what their authors' code gives on the same samples and network.

python benchmarks/fidelity_negatives.py DATA_DIR
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from pulab._support import hardware
from pulab.methods import Context, PUData, Seeds, Training
from pulab.methods.registry import SPECS

POSITIVE = list("BVLRIOWSJKCHZ")
BIASED = list("ADEFGM")
LABELED, UNLABELED, KNOWN, TEST = 600, 7200, 600, 5000
# Test accuracy by seed under github.com/cyber-meow/PUbiasedN at 71f1c69, with a fifth of each set for validation,
# 20 epochs for each network, and batches of 10 + 10 + 120 rows. The keys are the method and its known negatives.
THEIRS = {
    ("pnu", "random"): [82.36, 79.36, 83.14, 81.7, 78.56],
    ("pubn", "biased"): [84.86, 82.68, 85.26, 86.2, 83.34],
    ("pubn", "none"): [80.08, 76.22, 79.22, 79.72, 75.88],
}
SETTINGS = Training(hidden=(64, 64), batch_size=130, learning_rate=3e-3, weight_decay=1e-4, loss="logistic")
CHANGES = {"pnu": {"epochs": 20, "early_stopping": True, "patience": 20}, "pubn": {"epochs": 40}}
PARAMS = {"pnu": {"eta": 0.7}, "pubn": {"tau": 0.7}}


def sample(folder: Path, negatives: str, seed: int) -> tuple[PUData, np.ndarray, np.ndarray]:
    """A case-control sample, and the test rows with their classes."""
    frame = pd.read_parquet(folder / "letter/train.parquet").sample(frac=1, random_state=seed)
    letter = frame.pop("label").astype(str).to_numpy()
    x = ((frame - frame.mean()) / frame.std()).to_numpy(np.float32)
    y = np.isin(letter, POSITIVE)
    rows = np.concatenate([np.flatnonzero(y[:-TEST])[-LABELED:], np.arange(UNLABELED)])
    can_be_known = {"random": ~y, "biased": np.isin(letter, BIASED), "none": np.zeros_like(y)}[negatives]
    data = PUData(
        x=x,
        rows=rows,
        labeled=np.arange(len(rows)) < LABELED,
        groups=rows,
        assumed="cc",
        prior=y.mean(),
        negative=can_be_known[rows] & (can_be_known[rows].cumsum() <= KNOWN),
        negative_reach=can_be_known[~y].mean(),
    )
    return data, x[-TEST:], y[-TEST:]


def accuracy(folder: Path, name: str, negatives: str, seed: int) -> float:
    data, x, y = sample(folder, negatives, seed)
    spec = SPECS[name]
    learner = spec.learner(spec.params(**PARAMS[name]), SETTINGS.model_copy(update=CHANGES[name]))
    return 100 * ((learner.fit(data, Context(seeds=Seeds(seed, seed, seed))).score(x) >= 0) == y).mean()


if __name__ == "__main__":
    with hardware.one_thread():
        for (name, negatives), theirs in THEIRS.items():
            ours = [accuracy(Path(sys.argv[1]), name, negatives, seed) for seed in range(len(theirs))]
            error = np.std(np.subtract(ours, theirs), ddof=1) / len(ours) ** 0.5
            print(f"{name}, {negatives} negatives: {np.mean(ours):.1f} against {np.mean(theirs):.1f} ± {error:.1f}")
