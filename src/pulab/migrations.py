"""What earlier releases stored, in today's form. Each reader calls its migration first, and then knows one format."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pulab.core.scenarios import prior_from_share
from pulab.core.settings import Training
from pulab.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

    from pulab._support.archive import Archive

# Today's formats.
RESULTS = 5
STORED_RUN = 1
CLASSIFIER_MODEL = 5
RUN_MODEL = 2
HISTORY = 1

# Later columns of runs.csv that, as all training settings, are empty for a method that reads none.
LATER_TRAINING = {"schedule": "own", "learning_rate_warm_up": 0.0, "milestones": "0.5x0.75", "milestone_factor": 0.1}
# The columns of runs.csv that later formats added, with what held in every run before them.
LATER_COLUMNS: dict[str, Any] = {
    "validation_accuracy": None,
    "loss": "sigmoid",
    "early_stopping": False,
    "patience": 10,
    "labeled_per_batch": None,
    "given_prior": "true",
    "labelling": "random",
    "tuning": "",
    "setting": "",
    "compress_tails": False,
    "network": "mlp",
    "batch_norm": True,
    "dropout": "0",
    "augmentation": "none",
    "optimizer": "adam",
    "momentum": 0.9,
    "params": "",
    "train_prior": None,
    "test_prior": None,
    "split": "rows",
    "selection": "",
    "average_precision": None,
    "balanced_accuracy": None,
    "protocol": "paper",
    "failure": "",
    "threshold": "own",
    "prior_cut": None,
    "accuracy_at_prior": None,
    "precision_at_prior": None,
    "recall_at_prior": None,
    "f1_at_prior": None,
    "balanced_accuracy_at_prior": None,
    "n_negative": "0",
    "negatives": "",
    "steps": None,
}
LATER_CURVES = {"setting": "", "risk_nonnegative": math.nan, "objective": math.nan}
EPOCHS_LEFT_OUT_OF_A_KEY = 50


def study(content: dict[str, Any], file: Path) -> None:
    """Complete the content of study.json."""
    _check_format(content["format"], RESULTS, file)
    for cell in content["missing"]:
        cell.setdefault("setting", "")
    for dataset in content["datasets"].values():
        dataset.setdefault("protocol", "paper")
        dataset.setdefault("has_training_truth", True)
        dataset.setdefault("complete_truth", True)
        dataset.setdefault("unit", None)
        if "has_test_split" not in dataset:  # one that the seeds cut has a fifth of the rows, less any dropped classes
            share = dataset["test_rows"] / (dataset["rows"] + dataset["test_rows"])
            dataset["has_test_split"] = abs(share - 0.2) > 0.01


def tables(tables: "dict[str, DataFrame]") -> None:
    """Complete the tables beside study.json, by name."""
    runs = tables["runs"]
    facts = {"used_prior": runs["prior"].round(5), "kept_epoch": runs["epochs"]}
    for column, value in LATER_TRAINING.items():
        facts[column] = runs["epochs"].notna().map({True: value, False: "" if isinstance(value, str) else math.nan})
    for name, later in {"runs": facts | LATER_COLUMNS, "curves": LATER_CURVES, "origins": {"stack": 1}}.items():
        table = tables[name]
        tables[name] = table.assign(**{column: value for column, value in later.items() if column not in table})


def stored_run(stored: dict[str, Any], file: Path) -> None:
    """Complete a file of the run store."""
    _check_format(stored["format"], STORED_RUN, file)
    run = stored["run"]
    run["origin"].setdefault("stack", 1)
    run["facts"].setdefault("used_prior", round(run["facts"]["prior"], 5))
    run["facts"].setdefault("kept_epoch", stored["identity"].get("epochs", EPOCHS_LEFT_OUT_OF_A_KEY))
    for metrics in run["metrics"].values():
        metrics.setdefault("average_precision", None)
        metrics.setdefault("balanced_accuracy", None)


def model(archive: "Archive", file: Path) -> None:
    """Bring a classifier's or a run's model into today's form."""
    header = archive.header
    is_classifier = header.setdefault("kind", "classifier") == "classifier"
    _check_format(header["format"], CLASSIFIER_MODEL if is_classifier else RUN_MODEL, file)
    if header["format"] == (CLASSIFIER_MODEL if is_classifier else RUN_MODEL):
        return
    # A run's model knew the names of its columns, but not the names of their categories.
    names = header.get("columns")
    layout = names and [{"name": name} for name in names]
    header["run_columns"] = names and _fitted_columns(len(names), names, None, layout, header.get("usual"))
    header.setdefault("width", None)
    if is_classifier:
        _classifier(header, archive)
    elif header["kind"] == "networks" and header["image_shape"] and Training(**header["training"]).centres_pixels:
        for number in range(header["parts"]):
            _centre(archive.groups[f"part.{number}"])


def _centre(weights: Any) -> None:
    """Rewrite a network of pixels from 0 to 1, so that it gives the same scores behind a layer that centres them."""
    matrix, bias, *_ = weights.values()
    matrix /= 2
    bias += matrix.reshape(len(matrix), -1).sum(1)
    for name in reversed(list(weights)):
        layer, rest = name.split(".", 1)
        weights[f"{int(layer) + 1}.{rest}"] = weights.pop(name)


def _classifier(header: dict[str, Any], archive: "Archive") -> None:
    """Spread the `about` of formats 1 to 4 over today's keys."""
    about, layout = header["about"], header["layout"]
    if header["format"] == 1:
        header["averages"] = "scores"  # of its folds. It has no wide inputs and no propensities.
        about |= {"has_signal": True, "hidden_positives": [math.nan] * 3}
    if "ground" not in about:  # "auto" was the default, and no statement that the labels are random
        is_given = about["parameters"]["prior"] != "auto"
        about["parameters"]["prior"] = about["parameters"]["prior"] if is_given else None
        about |= {"ground": "outside", "prior_interval": [header["prior"]] * 2} if is_given else {"ground": "labels"}
    has_own_estimator = not any(header["members"].get(kind) for kind in ("linear", "boosted", "trees", "network"))
    has_own_estimator &= not archive.group("preprocessor")

    names = [field["name"] for field in layout] if layout and about.get("has_names", True) else None
    width = len(layout or archive.group("preprocessor").get("numeric", ())) or about.get("width")
    kept = about.get("kept")
    if kept:  # a pickle had neither the number nor the names of all columns, which its classifier gives it
        width, names = about.get("width"), about.get("names", names)
    has_columns = not (has_own_estimator or "encoder" in about)
    header.setdefault("texts", None)
    header |= {
        "parameters": about["parameters"],
        "classes": about.get("classes", [0, 1]),
        "evidence": _evidence(header, has_own_estimator),
        "fitted_columns": _fitted_columns(width, names, kept, layout, about.get("usual")) if has_columns else None,
        "encoder": about.get("encoder"),
        "label": about.get("label"),
    }


def _evidence(header: dict[str, Any], has_own_estimator: bool) -> dict[str, Any]:
    about = header["about"]
    source = {"outside": "prior", "random": "random labels"}.get(about["ground"], about["ground"])
    parameters = about["parameters"]
    origin = next((key for key in ("prior", "label_frequency") if parameters.get(key) not in (None, "auto")), "method")
    if about["prior_estimate"]:
        is_own = has_own_estimator or (parameters.get("method") == "linear" and source != "random labels")
        origin = "own estimate" if is_own else "estimate"
    lowest = prior_from_share(0, header["labeled_share"], header["scenario"])
    return {
        "source": source,
        "prior": about.get("prior", header["prior"]),
        "prior_origin": "audit" if source == "audit" else origin,
        "prior_interval": about.get("prior_interval", (lowest, 1)),
        "has_signal": about["has_signal"],
        "hidden_positives": None if source == "labels" else about["hidden_positives"],
        "estimated_quality": about["quality"],
        "by_group": about.get("groups", {}),
        "curves": about.get("curves"),
        "factors": about.get("factors", {}),
        "effective_labeled": about.get("labeled", 0),
    }


def _fitted_columns(width: Any, names: Any, kept: Any, layout: Any, usual: Any) -> dict[str, Any]:
    """Convert an older model's description of its columns.

    `usual` had each column's limits and median size, and no limit for a category or a date.
    """
    ranges = [
        [name, position, low, high, 0, size or math.inf, max(-low, high)]
        for position, (name, low, high, _, size, _) in enumerate(usual or ())
        if math.isfinite(high)
    ]
    vectors = {field["name"] for field in layout or () if field.get("kind") == "vector"}
    ranges = [column for column in ranges if column[0] not in vectors]
    return {"width": width, "names": names, "kept": kept, "layout": layout, "ranges": ranges}


def ranking(arrays: dict[str, Any]) -> dict[str, Any]:
    """Bring the training rows of a pickled classifier into today's form."""
    if "known" not in arrays:
        return arrays
    known, probabilities = arrays["known"], arrays["probabilities"]
    labeled = (probabilities == 1) & np.isnan(known["truth"])
    truth = np.where(labeled, 1, known["truth"])
    zeros = np.zeros(len(truth))
    designs = [
        (np.nan_to_num(truth), np.fmax(certain, labeled), others, variance, zeros, np.array([zeros, zeros]))
        for certain, others, variance in known["designs"]
    ]
    survey = truth, np.ones(len(truth), bool), designs, arrays["expected"], math.inf
    return {"probabilities": probabilities, "order": arrays["order"], "survey": survey}


def history(found: int, file: Path) -> None:
    _check_format(found, HISTORY, file)


def _check_format(found: int, newest: int, file: Path) -> None:
    if found > newest:
        raise InputError(f"{file} has format {found}, and this pulab reads up to {newest}; upgrade pulab")
