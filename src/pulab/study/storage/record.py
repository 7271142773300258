"""A record: results kept under version control, to which a long study adds as it goes."""

from pathlib import Path
from typing import Any

from pulab.errors import InputError
from pulab.study.config.grid import Cell, cells
from pulab.study.config.study import Study
from pulab.study.paper import SUBSTITUTE, has_substitute, marks
from pulab.study.storage.comparison import conflict, other_experiment, shared_conditions
from pulab.study.storage.folders import table_suffix
from pulab.study.storage.merging import joined
from pulab.study.storage.outputs import check_record
from pulab.study.storage.results import Results


def add_to_record(new: Results, folder: Path, study: Study | None = None) -> Results:
    """Write `new` into the record. It replaces the runs that both have, and its datasets' substitute-encoder runs.

    Given the `study` that made `new`, the record's runs are held to its keys.
    """
    check_record(folder)
    merged = _merge(Results.read(folder), new, folder, study) if (folder / "study.json").exists() else new
    merged.write(folder, table_suffix(folder))
    return merged


def unrecorded(study: Study) -> list[str]:
    """The datasets of which the study's record lacks a run."""
    if not (study.record and (study.record / "study.json").exists()):
        return study.trained_datasets
    record = Results.read(study.record)
    # Results of formats 1 and 2 lack a checksum that keys need, until a run of the study has completed them.
    described = {name: dataset for name, dataset in record.datasets.items() if "inputs_checksum" in dataset}
    _check_keys(record, study, study.record, described)
    lacking = (
        cell.sampling.dataset
        for cell in cells(study)
        for method, seed in cell.runs
        if cell.sampling.dataset not in described or not holds(record, study, cell, method, seed)
    )
    return list(dict.fromkeys(lacking))


def holds(record: Results, study: Study, cell: Cell, method: str, seed: int) -> bool:
    """Check by name whether the record has a run, since a key needs the data. A substitute encoder's run differs."""
    sampling = cell.sampling
    if cell.needs_truth(method) and not record.datasets.get(sampling.dataset, {}).get("has_training_truth", True):
        return True
    if (sampling.dataset, sampling.scenario, sampling.c, method, seed, cell.setting) not in record.run_names:
        return False
    is_substitute = SUBSTITUTE in record.datasets[sampling.dataset]["departures"]
    return not is_substitute or has_substitute(study, sampling.dataset)


def _check_keys(record: Results, study: Study, folder: Path, datasets: dict[str, dict[str, Any]]) -> None:
    _refuse(folder, other_experiment(record, list(cells(study, study.datasets)), datasets))


def _is_superseded(old: Results, new: Results, name: str) -> bool:
    """Whether `new` has the same runs on inputs that are nearer to the paper's."""
    is_nearer = marks(new.datasets[name]["departures"]) < marks(old.datasets[name]["departures"])
    return is_nearer and shared_conditions(old, name) == shared_conditions(new, name)


def _merge(old: Results, new: Results, folder: Path, study: Study | None) -> Results:
    old = old.without([name for name in old.datasets.keys() & new.datasets.keys() if _is_superseded(old, new, name)])
    _refuse(folder, conflict(old, new))
    if study:
        _check_keys(old, study, folder, {name: new.datasets[name] for name in new.datasets if name in old.datasets})
    return joined(old, new)


def _refuse(folder: Path, fault: str) -> None:
    if fault:
        raise InputError(f"{folder} holds {fault}; name another folder", key="record", value=folder)
