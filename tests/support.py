"""Small data and a way to run the workflow, for the tests."""

import io
import os
import re
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image

from pulab import sample_pu
from pulab._support.runtime import Runtime
from pulab.methods import PUData
from pulab.methods.registry import LOSSES, SPECS
from pulab.migrations import LATER_COLUMNS, LATER_TRAINING
from pulab.study.running.task import Task
from pulab.study.storage.results import CURVES, Results
from pulab.study.storage.row import COLUMNS, RUN

ROOT = Path(__file__).parents[1]
RELEASED_MANUALS = {name: ROOT / "tests/release/stored" / name / "manual" for name in ("89abd01", "0.2.0")}
# The built-in losses by id, each with the scenario that it assumes.
METHODS = {i: (loss, assumed) for name, loss in LOSSES.items() for i, assumed in SPECS[name].variants.items()}
FAMILIES = [loss for name, loss in LOSSES.items() if SPECS[name].has_forms]
# One run of each variant of nnPU, on `gaussians` saved as table.parquet.
SMALL = {
    "name": "small",
    "catalog": {"table": {"path": "table.parquet", "kind": "tabular", "positive": 1}},
    "datasets": ["table"],
    "scenarios": ["cc"],
    "label_frequencies": [0.5],
    "seeds": 1,
    "training": {"hidden": [16, 16], "epochs": 20, "batch_size": 32, "learning_rate": 0.003},
}
needs_slurm = pytest.mark.skipif(
    not shutil.which("slurmctld") or os.geteuid() != 0, reason="needs root, slurm-wlm and munge"
)


def png(shade, size=(12, 10), mode="RGB"):
    noise = np.random.default_rng(shade).integers(0, 20, (*size, 3))
    buffer = io.BytesIO()
    Image.fromarray((noise + shade).astype(np.uint8)).convert(mode).save(buffer, "PNG")
    return buffer.getvalue()


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def gaussians(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    label = np.arange(rows) % 2
    return pd.DataFrame({"a": rng.normal(3 * label), "b": rng.normal(size=rows) * 1000, "label": label})


def pu_gaussians(scenario, rows=2000, prior=0.3, c=0.5, distance=2.5, scales=(1, 1, 1), seed=0, test_rows=10_000):
    """A PU sample of unit Gaussians that differ in the first column, and test rows with their true posterior."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows + test_rows) < prior
    x = rng.normal(size=(len(y), len(scales)))
    x[:, 0] += distance * y
    posterior = 1 / (1 + (1 - prior) / prior * np.exp(distance**2 / 2 - distance * x[rows:, 0]))
    chosen, s = sample_pu(y[:rows], scenario=scenario, c=c, random_state=rng)
    x *= scales
    return SimpleNamespace(x=x[chosen], s=s, y=y[chosen], test=x[rows:], test_y=y[rows:], posterior=posterior)


def fit_of(cell, method, problem, runtime=Runtime(), place=Path(), rule=""):  # noqa: B008
    from pulab.study.running.fit import ReadyTask

    return ReadyTask(Task(cell, method, problem.seed, {}, place, rule), problem, runtime)


def train_run(cell, method, problem):
    """One run on a sample that the test has drawn."""
    from pulab.study.running.fit import train_together

    return train_together([fit_of(cell, method, problem)])[0]


def examples(page, language=r"\w+"):
    """The code blocks of a page of the manual: today's, and then each release's, the latest first."""
    texts = ((folder / page).read_text(encoding="utf-8") for folder in (ROOT / "docs", *RELEASED_MANUALS.values()))
    return [re.findall(rf"```({language})\n(.*?)```", text, re.DOTALL) for text in texts]


def example(page, containing):
    """The first block with this text in today's page, and those of the releases that differ."""
    found = (next((code for _, code in blocks if containing in code), None) for blocks in examples(page))
    return list(dict.fromkeys(filter(None, found)))


def stored_runs(folder):
    return {file.stem: file.stat().st_mtime_ns for file in folder.glob("results/_runs/*/*.json")}


def snakemake(folder, config, *arguments, cores=1, succeeds=True, environment=None):
    """Run the workflow in `folder`, with no network unless `environment` names a hub, and return what it printed."""
    command = [sys.executable, "-m", "snakemake", *arguments, "-s", ROOT / "Snakefile", "--cores", str(cores)]
    if config is not None:
        (folder / "study.yaml").write_text(yaml.safe_dump(config))
        command += ["--configfile", "study.yaml"]
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "hub"), **(environment or {})}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr


def made_up_results(score, datasets=("wine",), frequencies=(0.1, 0.9), seeds=3, **description):
    """Results in which every metric is `score(dataset, scenario, c, method, seed, test_set)`."""
    grid = list(product(datasets, ["ss", "cc"], frequencies, ["nnpu_ss", "nnpu_cc"], range(seeds)))
    names = [dict(zip(RUN, run, strict=False)) for run in grid]
    keys = ["_".join(map(str, run)) for run in grid]
    facts = {"prior": 0.5, "n_labeled": 5, "n_unlabeled": 95, "surrogate_share": 0.0}
    training = {
        "hidden": "8",
        "epochs": 2,
        "batch_size": 2,
        "learning_rate": 0.1,
        "weight_decay": 0,
        "beta": 0,
        "gamma": 1,
    }
    settings = {**training, "sample_size": None, "training_precision": "fp32", "device": "cpu"}
    metrics = ["accuracy", "precision", "recall", "f1", "auc"]
    runs = [
        {
            **name,
            "test_set": t,
            **dict.fromkeys(metrics, score(**name, test_set=t)),
            **facts,
            **settings,
            "key": key,
            "status": "ok",
        }
        for name, key in zip(names, keys, strict=True)
        for t in ("population", "resampled")
    ]
    curves = [{**name, "epoch": e, **dict.fromkeys(CURVES, e / 4)} for name in names for e in (1, 2)]
    origin = {"hardware": "A CPU", "software": "torch 2", "commit": "0123", "finished": "2026-01-01", "seconds": 1.0}
    origin["stack"] = 1
    origins = [{"dataset": name["dataset"], "key": key, **origin} for name, key in zip(names, keys, strict=True)]
    common = {"kind": "tabular", "rows": 100, "features": 2, "prior": 0.5, "checksum": "c0ffee", "encoder": None}
    common |= {"test_rows": 25, "has_test_split": True, "protocol": "paper", "unit": None, "complete_truth": True}
    return Results(
        pd.DataFrame(runs).assign(**LATER_COLUMNS, **LATER_TRAINING, used_prior=0.5, kept_epoch=2).astype(COLUMNS),
        pd.DataFrame(curves).assign(setting=""),
        pd.DataFrame(origins),
        {"made_up": {"datasets": list(datasets), "figures": {"figure3": ["mnist"], "figure4": "snacks"}}},
        {name: {"title": name, **common, "departures": [], "warnings": [], **description} for name in datasets},
    )


FIT = "--scenario ss --prior 0.333 --random-labels --method linear"
LABEL = "--label bought --positive yes"


def leads(rows=600):
    rng, y = np.random.default_rng(0), np.arange(rows) % 3 == 0
    table = {
        "id": [f"{i:05}" for i in range(rows)],
        "spend": (1000 * np.exp(rng.normal(3 * y))).round(2),
        "plan": np.where(y ^ (rng.random(rows) < 0.1), "pro", "free"),
        "joined": pd.to_datetime(rng.integers(19000, 20000, rows), unit="D"),
        "bought": np.where(y & (rng.random(rows) < 0.5), "yes", None),
    }
    return pd.DataFrame(table), y


def as_data(drawn, scenario, prior=0.3):
    """What `pu_gaussians` drew."""
    groups = np.unique(drawn.x[:, 0], return_inverse=True)[1]
    return PUData(
        x=drawn.x, rows=np.arange(len(groups)), labeled=drawn.s == 1, groups=groups, assumed=scenario, prior=prior
    )


def answered(y, rows, chance):
    """The arguments of `fit` for an audit of these rows."""
    audit, chances = np.full((2, len(y)), np.nan)
    audit[rows], chances[rows] = y[rows], chance
    return {"audit": audit, "audit_chance": chances}


def holds(estimate, truth):
    return estimate[1] - 1e-9 <= truth <= estimate[2] + 1e-9


def count_in(printed):
    return tuple(map(int, re.search(r"about (\d+) \(95% interval (\d+) to (\d+)\)", printed).groups()))
