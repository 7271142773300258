"""The part of a record that a study shows beside its own datasets, without their data."""

from dataclasses import replace
from typing import Any

import pandas as pd

from pulab.datasets.entry import Entry
from pulab.datasets.paper import fingerprint
from pulab.errors import InputError
from pulab.study.config.grid import Cell, cells
from pulab.study.config.study import Study, built_in
from pulab.study.storage.collect import describe_config
from pulab.study.storage.comparison import other_experiment
from pulab.study.storage.folders import results_folder
from pulab.study.storage.merging import joined
from pulab.study.storage.results import Results
from pulab.study.storage.row import CELL, RUN

HOW_TO_TRAIN = "remove from_record to train all datasets"


def beside_the_record(study: Study, trained: Results | None) -> Results:
    """All the study's results, given those of the datasets that it trains."""
    recorded = excerpt(study)
    whole = joined(recorded, trained) if trained else recorded
    # The study's config comes first, since the report follows that one.
    configs = {study.name: describe_config(study)}
    configs |= {f"{name} (recorded)": config for name, config in recorded.configs.items()}
    return replace(whole, configs=configs)


def excerpt(study: Study) -> Results:
    """The study's runs on the datasets that `from_record` holds, with the encoders and the seeds that they have there.

    A record of other settings is refused, since its columns would pass for this study's.
    """
    assert study.from_record
    if study.from_record.resolve().is_relative_to(results_folder(study).resolve()):
        raise InputError("this study would write over that record; give it another 'name'", key="from_record")
    record = Results.read(study.from_record)
    record = record.without(record.datasets.keys() - set(study.recorded_datasets))
    if study.trained_datasets:  # `seeds` is for those
        study = study.model_copy(update={"seeds": tuple(record.runs["seed"].unique().tolist())})
    wanted = list(cells(study, study.recorded_datasets))
    part = _of_cells(record, wanted)
    fault = _other_data(study) or _absent(part, wanted) or _other_settings(part, wanted) or _unscored(part, study)
    if fault:
        raise InputError(f"{study.from_record} holds {fault}", key="from_record")
    return part


def _of_cells(record: Results, wanted: list[Cell]) -> Results:
    names = {
        (cell.sampling.dataset, cell.sampling.scenario, cell.sampling.c, method, seed, cell.setting)
        for cell in wanted
        for method, seed in cell.runs
    }

    def rows_of(table: pd.DataFrame) -> pd.DataFrame:
        return table[pd.MultiIndex.from_frame(table[RUN]).isin(names)]

    runs = rows_of(record.runs)
    present = set(runs[CELL].itertuples(index=False, name=None))
    shown = set(runs["dataset"])
    return replace(
        record,
        runs=runs,
        curves=rows_of(record.curves),
        trials=rows_of(record.trials),
        origins=record.origins[record.origins["key"].isin(runs["key"])],
        datasets={name: dataset for name, dataset in record.datasets.items() if name in shown},
        missing=[dict(zip(CELL, cell.name, strict=True)) for cell in wanted if cell.name not in present],
    )


def _other_data(study: Study) -> str:
    """Find a user's dataset under the id of a recorded one, such as `credit`."""
    catalog = built_in("catalog")
    for name in study.recorded_datasets:
        ours = study.catalog[name].model_copy(update={"expect": None})
        if name in catalog and fingerprint(ours) != fingerprint(Entry(**catalog[name] | {"expect": None})):
            return f"the built-in dataset {name}, and 'catalog' describes other data; give yours another id"
    return ""


def _absent(part: Results, wanted: list[Cell]) -> str:
    """A method, a c or a setting that no recorded dataset has would leave whole rows of a table empty."""
    asked: dict[str, list[Any]] = {
        "scenario": [cell.sampling.scenario for cell in wanted],
        "c": [cell.sampling.c for cell in wanted],
        "setting": [cell.setting for cell in wanted],
        "method": [method for cell in wanted for method in cell.methods],
    }
    for column, values in asked.items():
        held = set(part.runs[column])
        for value in values:
            if value not in held:
                return (
                    f"none of the study's runs with {column} {value or 'default'}; "
                    f"start from the config that made the record, or {HOW_TO_TRAIN}"
                )
    return ""


def _other_settings(part: Results, wanted: list[Cell]) -> str:
    for name, dataset in part.datasets.items():
        if "inputs_checksum" not in dataset:
            return f"{name} without the checksum that keys need; 'pulab record' with the config that made it adds that"
    difference = other_experiment(part, wanted, part.datasets)
    remedy = f"start from the config that made the record, set 'training' in your dataset's entry, or {HOW_TO_TRAIN}"
    return difference and f"{difference}; {remedy}"


def _unscored(part: Results, study: Study) -> str:
    finished = part.runs[(part.runs["status"] == "ok") & (part.runs["test_set"] == "population")]
    lacking = finished["dataset"][finished[study.metric].isna()]
    return f"{lacking.iloc[0]} without {study.metric}; choose another metric, or {HOW_TO_TRAIN}" if len(lacking) else ""
