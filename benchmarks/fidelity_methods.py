"""The neural methods on Letter, beside what other people's code gives on the same samples and network.

python benchmarks/fidelity_methods.py DATA_DIR [CASE ...]

fidelity_methods.csv has the references' test scores by seed, with their repositories and commits. Each got the sample,
the network, the first weights, the rate and the number of epochs below, and kept its own batches, phases and schedule.
"""

import argparse
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from pulab._support import hardware
from pulab.core.scenarios import Scenario
from pulab.methods import Context, PUData, Seeds, Training
from pulab.methods.registry import SPECS

POSITIVE = list("BVLRIOWSJKCHZ")
TEST_ROWS = 5000
SETTINGS = Training(hidden=(64, 64), epochs=40, batch_size=250, learning_rate=3e-3, weight_decay=1e-4)


@dataclass
class Case:
    method: str
    training: dict[str, Any] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    scenario: Scenario = "cc"
    labeled: int = 1000
    unlabeled: int = 4000


PAIRED = {"batch_size": 400}  # as many steps as the others take
PLAIN = ["naive", "oracle", "upu", "nnpu", "abspu", "imbalanced_nnpu", "nnpusb", "vpu", "distpu", "tedn"]
CASES = {
    **{name: Case(name) for name in PLAIN},
    "cvir": Case("cvir", {"batch_size": 150}),  # the authors drop rows from their batches, and keep the steps
    "pulda": Case("pulda", {"batch_size": 160}),  # the authors' have 128 unlabeled rows
    "count_loss": Case("count_loss", {"epochs": 10}),
    "glws": Case("glws", {"epochs": 4, "batch_size": 20}),  # the authors' recursion takes seconds for a larger batch
    "robust_pu": Case("robust_pu", unlabeled=2000),  # the authors' samples are a third labeled
    "holistic_pu": Case("holistic_pu", PAIRED),
    "p3mix_c": Case("p3mix_c", PAIRED | {"epochs": 50}),
    "p3mix_e": Case("p3mix_e", PAIRED | {"epochs": 50}),
    "pan": Case("pan", PAIRED),
    "lbe": Case("lbe", {"epochs": 50, "batch_size": 500}, scenario="ss"),
    "lbe_few": Case("lbe", {"epochs": 50, "batch_size": 300}, scenario="ss", labeled=150, unlabeled=2850),
    "lbe_untrimmed": Case("lbe", {"epochs": 50, "batch_size": 500}, {"kept_share": 1}, "ss"),
}


def letter(folder: Path, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Shuffled and standardised. The last rows are for testing."""
    frame = pd.read_parquet(folder / "letter/train.parquet").sample(frac=1, random_state=seed)
    y = frame.pop("label").astype(str).isin(POSITIVE).to_numpy()
    return ((frame - frame.mean()) / frame.std()).to_numpy(np.float32), y


def sample(x: np.ndarray, y: np.ndarray, case: Case) -> PUData:
    size = case.labeled + case.unlabeled
    if case.method == "oracle":
        rows = np.arange(case.unlabeled)
        labeled = y[rows]
    elif case.scenario == "ss":
        rows = np.arange(size)
        labeled = y[rows] & (y[rows].cumsum() <= case.labeled)
    else:
        rows = np.concatenate([np.flatnonzero(y[:-TEST_ROWS])[-case.labeled :], np.arange(case.unlabeled)])
        labeled = np.arange(size) < case.labeled
    return PUData(x=x, rows=rows, labeled=labeled, groups=rows, assumed=case.scenario, prior=y.mean())


def measured(folder: Path, case: Case, seed: int) -> dict[str, float]:
    x, y = letter(folder, seed)
    spec = SPECS[case.method]
    learner = spec.learner(spec.params(**case.params), SETTINGS.model_copy(update=case.training))
    scores = learner.fit(sample(x, y, case), Context(seeds=Seeds(seed, seed, seed))).score(x[-TEST_ROWS:])
    y = y[-TEST_ROWS:]
    return {"accuracy": 100 * ((scores >= 0) == y).mean(), "auc": 100 * roc_auc_score(y, scores)}


def compared(ours: pd.Series, theirs: pd.Series) -> str:
    """With the standard error of the seeds' paired differences."""
    gaps = ours - theirs
    return f"{ours.mean():.1f} against {theirs.mean():.1f} ({gaps.mean():+.1f} ± {gaps.sem():.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    arguments = parser.parse_args()
    references = pd.read_csv(Path(__file__).with_suffix(".csv"), index_col="seed")
    for name in arguments.cases:
        theirs = references[references["case"] == name]
        ours = pd.DataFrame([measured(arguments.data_dir, CASES[name], seed) for seed in theirs.index], theirs.index)
        accuracy, auc = (compared(ours[metric], theirs[metric]) for metric in ("accuracy", "auc"))
        print(f"{name:16} accuracy {accuracy}, AUC {auc}", flush=True)


if __name__ == "__main__":
    with hardware.one_thread():
        main()
