"""A row of runs.csv: its columns with their types, and their values for a run. results/README.md explains each."""

from typing import Any

from pulab.core.settings import Training
from pulab.study.config.grid import Cell
from pulab.study.config.selection import SEARCHABLE
from pulab.study.config.sweep import spell, spell_all
from pulab.study.metrics import AT_PRIOR, STORED
from pulab.study.storage.store import FinishedRun

# pandas' types. Any column of these may have empty cells.
NUMBER = "float64"
COUNT = "Int64"
FLAG = "boolean"
TRAINING_TYPES = {bool: FLAG, int: COUNT, type(None): COUNT, float: NUMBER, str: str, tuple: str}  # by the default's

NAME: dict[str, Any] = {"dataset": str, "scenario": str, "c": float, "method": str, "seed": int}
FACTS: dict[str, Any] = {
    "prior": float,
    "n_labeled": int,
    "n_unlabeled": int,
    "surrogate_share": NUMBER,
    "used_prior": float,
    "kept_epoch": COUNT,
    "validation_accuracy": NUMBER,
    "prior_cut": NUMBER,
}
TRAINING: dict[str, Any] = {name: TRAINING_TYPES[type(field.default)] for name, field in Training.model_fields.items()}
# What the config decides.
CONDITIONS: dict[str, Any] = {
    **TRAINING,
    "given_prior": str,
    "threshold": str,
    "labelling": str,
    "n_negative": str,
    "negatives": str,
    "train_prior": NUMBER,
    "test_prior": NUMBER,
    "split": str,
    "tuning": str,
    "params": str,
    "selection": str,
    "sample_size": COUNT,
    "protocol": str,
}
COLUMNS: dict[str, Any] = {
    **NAME,
    "test_set": str,
    **dict.fromkeys(STORED, NUMBER),
    **FACTS,
    **CONDITIONS,
    "setting": str,
    "training_precision": str,
    "device": str,
    "key": str,
    "status": str,
    "failure": str,
}
SHAPE = ("width", "depth")  # further columns, where a sweep varies them

CELL = ["dataset", "scenario", "c", "setting"]
RUN = [*NAME, "setting"]
CHOSEN = [*SEARCHABLE, "params"]  # the conditions that a search can choose


def name_of(cell: Cell, finished: FinishedRun) -> dict[str, Any]:
    """Return a run's values of `RUN`."""
    sampling = cell.sampling
    values = sampling.dataset, sampling.scenario, sampling.c, finished.method, finished.seed, cell.setting
    return dict(zip(RUN, values, strict=True))


def conditions_of(cell: Cell, method: str) -> dict[str, Any]:
    """Return the settings of a run, as columns of runs.csv.

    The training settings are empty for a method that reads none.
    """
    spec = cell.variant(method).spec
    search = cell.search_of(method)
    training = cell.training_of(method).model_dump()
    training |= {name: spell(value) for name, value in training.items() if isinstance(value, tuple)}
    if training["steps"]:
        training["epochs"] = None
    return {
        **(training if spec.reads else {name: "" if kind is str else None for name, kind in TRAINING.items()}),
        "given_prior": cell.given_prior,
        "threshold": cell.threshold,
        "labelling": cell.labelling,
        "n_negative": str(cell.n_negative_of(method)),
        "negatives": cell.negatives if cell.n_negative_of(method) else "",
        **cell.sampling.model_dump(include={"train_prior", "test_prior", "split", "sample_size", "protocol"}),
        "tuning": search.grid_label if search else "",
        "params": spell_all(cell.params.get(spec.name, {})),
        "selection": search.label if search else "",
    }


def row_of(cell: Cell, finished: FinishedRun, test_set: str) -> dict[str, Any]:
    """Return a run's row, with the columns of `SHAPE`."""
    method = finished.method
    facts = finished.run.facts
    can_be_chosen = [*cell.variant(method).spec.reads, "params"] if cell.search_of(method) else []
    hidden = cell.training_of(method).hidden
    metrics = finished.run.metrics[test_set]
    at_prior = {name: metrics.get(column) for name, column in AT_PRIOR.items()} if cell.threshold == "prior" else {}
    return {
        **name_of(cell, finished),
        "test_set": test_set,
        **metrics | at_prior,
        **{name: facts.get(name) for name in FACTS},
        **conditions_of(cell, method),
        **{name: facts[name] for name in CHOSEN if name in facts and name in can_be_chosen},
        "sample_size": finished.identity.get("sample_size"),  # empty where it is the whole training split
        "width": max(hidden),
        "depth": len(hidden),
        "training_precision": finished.identity["precision"],
        "device": finished.identity["device"],
        "key": finished.key,
        "status": "failed" if finished.run.failure else "diverged" if finished.run.diverged else "ok",
        "failure": finished.run.failure,
    }
