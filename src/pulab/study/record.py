"""A record: results kept under version control, to which a long study adds as it goes."""

from itertools import product
from pathlib import Path
from typing import Any, NoReturn

from pulab.errors import InputError
from pulab.study import merging
from pulab.study.config import Study
from pulab.study.grid import Cell, cells
from pulab.study.paper import STAND_IN, has_stand_in, marks
from pulab.study.record_keys import other_experiment
from pulab.study.results import Results


def add_to_record(new: Results, folder: Path, study: Study | None = None) -> Results:
    """Write `new` into the record. It replaces the runs that both have and the stand-ins for its datasets.

    Given the `study` that made `new`, the record's runs are held to its keys.
    """
    merged = _merge(Results.read(folder), new, folder, study) if (folder / "study.json").exists() else new
    merged.write(folder)
    return merged


def unrecorded(study: Study) -> list[str]:
    """The datasets of which the study's record lacks a run."""
    if not (study.record and (study.record / "study.json").exists()):
        return study.own_datasets
    record = Results.read(study.record)
    # Keys cannot be computed from what pulab 0.1.0 wrote of a dataset, until a run of the study has completed that.
    described = {name: dataset for name, dataset in record.datasets.items() if "inputs_checksum" in dataset}
    _check_keys(record, study, study.record, described)
    lacking = (
        cell.sampling.dataset
        for cell in cells(study)
        for method, seed in product(cell.methods, cell.sampling.seeds)
        if cell.sampling.dataset not in described or not holds(record, study, cell, method, seed)
    )
    return list(dict.fromkeys(lacking))


def holds(record: Results, study: Study, cell: Cell, method: str, seed: int) -> bool:
    """By name, since a key needs the data. A stand-in's run is not the one with the paper's encoder."""
    sampling = cell.sampling
    if (sampling.dataset, sampling.scenario, sampling.c, method, seed, cell.setting) not in record.run_names:
        return False
    is_stand_in = STAND_IN in record.datasets[sampling.dataset]["departures"]
    return not is_stand_in or has_stand_in(study, sampling.dataset)


def _check_keys(record: Results, study: Study, folder: Path, datasets: dict[str, dict[str, Any]]) -> None:
    difference = other_experiment(record, list(cells(study, study.datasets)), datasets)
    if difference:
        raise InputError(f"{folder} holds {difference}; name another folder", key="record", value=folder)


def _is_superseded(old: Results, new: Results, name: str) -> bool:
    """Whether `new` has the same runs on inputs that are nearer to the paper's."""
    is_nearer = marks(new.datasets[name]["departures"]) < marks(old.datasets[name]["departures"])
    return is_nearer and merging.conditions(old, name) == merging.conditions(new, name)


def _merge(old: Results, new: Results, folder: Path, study: Study | None) -> Results:
    def refuse(held: str) -> NoReturn:
        raise InputError(f"{folder} holds {held}; name another folder", key="record")

    old = old.without([name for name in old.datasets.keys() & new.datasets.keys() if _is_superseded(old, new, name)])
    shared = {name: new.datasets[name] for name in new.datasets if name in old.datasets}
    for name in shared:
        difference = merging.input_difference(old.datasets[name], new.datasets[name])
        if difference:
            refuse(f"{name} with {difference}")
    if study:
        _check_keys(old, study, folder, shared)
    for name in shared:  # for the methods that only one of them has
        difference = merging.condition_difference(old, new, name)
        if difference:
            refuse(f"{name} with {difference}")
    if merging.has_other_sweep(old, new):
        refuse("a study with another sweep")
    return merging.joined(old, new)
