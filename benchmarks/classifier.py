"""PUClassifier, the scorers, the prior estimators and the diagnosis on real data. True labels only score.

Each case is kept under results/_classifier/, so an interrupted benchmark carries on. Delete it to start again.
"""

import argparse
import subprocess
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pulearn
import yaml
from classifier_tables import print_tables
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from pulab import PUClassifier, diagnose_scenario, estimate_prior, pu_score, sample_pu
from pulab._support import hardware
from pulab._support.files import read_json, write_json
from pulab.classifier.options import Options
from pulab.core.scenarios import SCENARIOS
from pulab.datasets.splits import Labels
from pulab.estimation.crossfit import Inputs
from pulab.estimation.priors import ESTIMATORS
from pulab.methods import NNPU
from pulab.study.grid import Sampling
from pulab.study.metrics import evaluate
from pulab.study.samples import draw
from pulab.tables.frames import read_sample
from pulab.training import fitting

CONFIG = Path(__file__).with_suffix(".yaml")
CASES = Path("results/_classifier")


def calibration_error(p: np.ndarray, y: np.ndarray) -> float:
    """The mean distance between probability and frequency, in ten bins of equal width."""
    return float(np.abs(np.bincount(np.minimum(10 * p, 9).astype(int), p - y)).sum() / len(y))


def raw_sigmoid(x: np.ndarray, s: np.ndarray, test: np.ndarray, scenario: str, prior: float, seed: int) -> np.ndarray:
    """σ(g) of the classifier's nnPU network, uncalibrated."""
    sample = read_sample(x, s, seed)
    features, rows = np.vstack([sample.x, Inputs.fit(x).transform(test)]), np.arange(len(x))
    task = fitting.Task(rows, sample.labeled, sample.groups, scenario, prior)
    settings, runtime = Options(scenario=scenario).training(len(x)), hardware.resolve("cpu", "auto")
    return expit(
        fitting.fit(features, task, NNPU, settings, runtime, (seed, seed)).score(len(x) + np.arange(len(test)))
    )


def run_case(dataset: str, scenario: str, c: float, seed: int) -> dict:
    if (file := CASES / f"{dataset}_{scenario}_{c}_{seed}.json").exists():
        return read_json(file)
    data = read_json(max(Path(f"results/classifier_{scenario}/work/features").glob(f"{dataset}.*"), key=age))
    labels, features = Labels.load(data["dataset"]["labels"]), np.load(data["features"]["path"])
    sample = draw(labels, Sampling(dataset=dataset, scenario=scenario, c=c, seeds=1, sample_size=None), seed)
    x, s, prior = features[sample.rows], sample.labeled.astype(int), float(labels.y[sample.train].mean())
    test, y = features[sample.test], labels.y[sample.test] == 1

    def base() -> object:
        # Embeddings have length 1, at which the default C = 1 would underfit.
        text = LogisticRegression(C=10, max_iter=1000)
        return text if data["features"]["precision"] else HistGradientBoostingClassifier(random_state=seed)

    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        start = time.process_time()
        ours = PUClassifier(scenario=scenario, prior=prior, random_state=seed).fit(x, s)
        seconds, logits = time.process_time() - start, ours.decision_function(test)
        supervised = base().fit(features[sample.train], labels.y[sample.train]).predict_proba(test)[:, 1]
        n_labeled, n_unlabeled = int(s.sum()), int((1 - s).sum())
        rivals = {
            "Elkan–Noto": pulearn.ElkanotoPuClassifier(base(), random_state=seed),
            "Weighted": pulearn.WeightedElkanotoPuClassifier(base(), n_labeled, n_unlabeled, random_state=seed),
            "Bagging": pulearn.BaggingPuClassifier(
                base(), max_samples=min(n_labeled, n_unlabeled), oob_score=False, random_state=seed
            ),
        }
        called = {name: rival.fit(x, s).predict(test) == 1 for name, rival in rivals.items()}
        scaler, linear = StandardScaler().fit(x), pulearn.NNPUClassifier(prior, random_state=seed)
        called["Linear nnPU"] = linear.fit(scaler.transform(x), s).predict(scaler.transform(test)) == 1
        called |= {"PUClassifier": logits > 0, "Supervised": supervised > 0.5}
        priors = {name: estimate_prior(x, s, scenario=scenario, method=name, random_state=seed) for name in ESTIMATORS}
        verdict = diagnose_scenario(x, s, prior=prior, random_state=seed).verdict
        sigmoid = raw_sigmoid(x, s, test, scenario, prior, seed)

    held, held_s = sample_pu(y, scenario=scenario, c=c, random_state=seed)
    true_scores, terms = evaluate(logits, y), {"scenario": scenario, "prior": prior}
    estimates = {m: pu_score(m, held_s, (logits if m == "auc" else logits > 0)[held], **terms) for m in true_scores}
    case = {
        **{"dataset": dataset, "scenario": scenario, "c": c, "seed": seed, "labeled": n_labeled, "seconds": seconds},
        **{f"accuracy {name}": float((calls == y).mean()) for name, calls in called.items()},
        **{"supervised auc": roc_auc_score(y, supervised), "verdict": verdict, "held labeled": int(held_s.sum())},
        **{f"scorer {name}": abs(estimates[name] - true_scores[name]) for name in estimates},
        **{"calibrated": calibration_error(expit(logits), y), "raw sigmoid": calibration_error(sigmoid, y)},
        **{f"prior {name}": estimate.prior - prior for name, estimate in priors.items()},
        **{f"covers {name}": bool(e.interval[0] <= prior <= e.interval[1]) for name, e in priors.items()},
    }
    write_json(file, case)
    return case


def age(file: Path) -> float:
    return file.stat().st_mtime


def papers_protocol(scenario: str, cores: int, config: list[str]) -> pd.DataFrame:
    keys = [f"name=classifier_{scenario}", f"scenarios={scenario}", f"methods=nnpu_{scenario}", *config]
    command = [sys.executable, "-m", "snakemake", "collect", "--cores", str(cores), "--configfile", CONFIG]
    subprocess.run([*command, "--config", *keys], check=True, stdout=sys.stderr)
    runs = pd.read_csv(f"results/classifier_{scenario}/runs.csv").query("test_set == 'population'")
    return runs[["dataset", "scenario", "c", "seed", "accuracy"]].rename(columns={"accuracy": "accuracy Paper"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="*", help="config keys, such as data_dir=DIR")
    parser.add_argument("--cores", type=int, default=2)
    arguments, study = parser.parse_args(), yaml.safe_load(CONFIG.read_text())
    paper = pd.concat(papers_protocol(scenario, arguments.cores, arguments.config) for scenario in SCENARIOS)
    grid = product(paper["dataset"].unique(), SCENARIOS, study["label_frequencies"], range(study["seeds"]))
    with ProcessPoolExecutor(arguments.cores, get_context("spawn")) as pool:
        cases = pd.DataFrame(pool.map(run_case, *zip(*grid, strict=True)))
    print(hardware.describe("cpu"))
    print_tables(cases.merge(paper))


if __name__ == "__main__":
    main()
