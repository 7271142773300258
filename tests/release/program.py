"""A user's program, written against release 0.1.0 (commit 258b479).

Run as a script under that release, it wrote stored/program.json and the models beside it.
"""

import contextlib
import inspect
import io
import json
import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd

import pulab
import pulab.inference
import pulab.methods
from pulab.cli import main

STORED = Path(__file__).with_name("stored")
COMMANDS = ["fit", "predict", "diagnose", "test", "power"]
SMALL = {"hidden": (8,), "epochs": 3, "precision": "fp32", "device": "cpu", "random_state": 0}


def public_names():
    """Each name's parameters, and those of its methods, as [name, kind, default]."""

    def parameters(function):
        return [[p.name, p.kind.name, repr(p.default)] for p in inspect.signature(function).parameters.values()]

    found = {}
    for module in (pulab, pulab.inference, pulab.methods):
        for name in module.__all__:
            value = getattr(module, name)
            is_warning = inspect.isclass(value) and issubclass(value, Warning)
            found[f"{module.__name__}.{name}"] = [] if is_warning else parameters(value)
            for part, method in inspect.getmembers(value, inspect.isfunction):
                if not part.startswith("_") and method.__module__.startswith("pulab"):
                    found[f"{module.__name__}.{name}.{part}"] = parameters(method)
    return found


def flags(command):
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        main([command, "--help"])
    return sorted(set(re.findall(r"^  (--[a-z-]+)", text.getvalue(), re.MULTILINE)))


def config_keys():
    from pulab.study.config import Study

    sections = Study.model_json_schema(mode="serialization")
    parts = {"Study": sections, **sections["$defs"]}
    return {name: sorted(part["properties"]) for name, part in parts.items()}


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


def classifiers():
    own = runpy.run_path(str(Path(__file__).with_name("everything.py")))["EVERYTHING"]
    return {
        "auto": pulab.PUClassifier(scenario="ss", cv=3, **SMALL),
        "linear": pulab.PUClassifier(scenario="cc", prior=0.4, method="linear", **SMALL),
        "own": pulab.PUClassifier(scenario="cc", prior=0.4, method=own, early_stopping=False, **SMALL),
    }


def answers_of(classifier):
    x, s = table(classifier.scenario)
    return [
        *classifier.predict_proba(x[::60])[:, 1],
        *classifier.predict_proba(x[::60], rows="unlabeled")[:, 1],
        classifier.prior_,
        classifier.score(x, s),
        *(number for estimate in classifier.quality_.values() for number in estimate),
    ]


def statistics(scenario):
    x, s = table(scenario)
    found = []
    for method in ("likelihood", "bbe", "elkan_noto"):
        estimate = pulab.estimate_prior(x, s, scenario=scenario, method=method, random_state=0)
        found += [estimate.prior, *estimate.interval, estimate.unlabeled_positive_share, estimate.label_frequency]
    diagnosis = pulab.diagnose_scenario(x, s, prior=0.4, random_state=0)
    found += [diagnosis.expected["ss"], *(number for evidence in diagnosis.evidence for number in evidence)]
    found += [pulab.pu_score("auc", s, x["amount"], scenario=scenario, prior=0.4)]
    found += [held.sum() for _, held in pulab.PUKFold(3).split(x, s)]
    found += pulab.inference.screen(x, s)[["statistic", "q_value"]].to_numpy().ravel().tolist()
    terms = {"w": 0.1, "df": 3, "prior": 0.4, "scenario": scenario}
    found += [pulab.inference.labels_needed(n=20_000, **terms), pulab.inference.sample_size(labeled_share=0.1, **terms)]
    return list(map(float, found))


if __name__ == "__main__":
    models = {name: classifier.fit(*table(classifier.scenario)) for name, classifier in classifiers().items()}
    for name, model in models.items():
        model.save(STORED / f"{name}.model")
    written = {
        "names": public_names(),
        "flags": {command: flags(command) for command in COMMANDS},
        "keys": config_keys(),
        "models": {name: list(map(float, answers_of(model))) for name, model in models.items()},
        "statistics": {scenario: statistics(scenario) for scenario in ("ss", "cc")},
    }
    (STORED / "program.json").write_text(json.dumps(written) + "\n")
