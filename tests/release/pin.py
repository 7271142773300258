"""Write what a release must go on reading. Run with that release installed: python pin.py CHECKOUT stored/VERSION"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import pulab

HERE = Path(__file__).resolve().parent
STUDIES = ["methods", "conditions", "selected", "saved"]
PAGES = ["tutorial.md", "own-methods.md", "own-data.md", "hypothesis-testing.md"]
CLASSIFIERS = {
    "auto": {"scenario": "ss"},
    "linear": {"scenario": "cc", "prior": 0.4, "method": "linear"},
    "tedn": {"scenario": "cc", "prior": 0.4, "method": "tedn"},
    "lbe": {"scenario": "cc", "method": "lbe"},
    "sar_em": {"scenario": "ss", "method": "sar_em"},
    "bagging": {"scenario": "ss", "prior": 0.4, "method": "bagging"},
}


def table(scenario):
    rng = np.random.default_rng(0)
    y = rng.random(600) < 0.4
    rows, s = pulab.sample_pu(y, scenario=scenario, c=0.5, random_state=0)
    columns = {
        "size": np.where(rng.random(600) < 0.1, np.nan, rng.normal(2.5 * y)),
        "amount": rng.lognormal(y, 2),
        "colour": np.where(rng.random(600) < 0.3 + 0.4 * y, "red", "blue"),
    }
    return pd.DataFrame(columns).iloc[rows].reset_index(drop=True), s


def fit_classifier(name):
    small = {"hidden": (8,), "epochs": 3, "cv": 2, "precision": "fp32", "device": "cpu", "random_state": 0}
    return pulab.PUClassifier(**CLASSIFIERS[name], **small).fit(*table(CLASSIFIERS[name]["scenario"]))


def answers_of(classifier):
    x, s = table(classifier.scenario)
    answers = [
        *classifier.predict_proba(x[::60])[:, 1],
        *classifier.predict_proba(x[::60], rows="unlabeled")[:, 1],
        classifier.prior_,
        classifier.score(x, s),
        *(number for estimate in classifier.model_.about["quality"].values() for number in estimate),
    ]
    return list(map(float, answers))


def pin(checkout, out):
    (out / "manual").mkdir(parents=True)
    for page in PAGES:
        examples = re.findall(r"```\w*\n.*?```", (checkout / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)
        (out / "manual" / page).write_text("\n\n".join(examples) + "\n", encoding="utf-8")

    classifiers = {name: fit_classifier(name) for name in CLASSIFIERS}
    for name, classifier in classifiers.items():
        classifier.save(out / f"{name}.model")
    answers = {name: answers_of(classifier) for name, classifier in classifiers.items()}
    (out / "answers.json").write_text(json.dumps(answers) + "\n")

    with TemporaryDirectory() as folder:
        for plugin in ("everything.py", "stateful.py"):
            shutil.copy(HERE / plugin, folder)
        for study in STUDIES:
            command = [sys.executable, "-m", "snakemake", "collect", "-s", checkout / "Snakefile", "--cores", "2"]
            subprocess.run([*command, "--configfile", HERE / f"{study}.yaml"], cwd=folder, check=True)
            shutil.copytree(Path(folder, "results", study), out / study, ignore=shutil.ignore_patterns("work", "logs"))
        shutil.copytree(Path(folder, "results", "_runs"), out / "runs")


if __name__ == "__main__":
    pin(*(Path(argument).resolve() for argument in sys.argv[1:]))
