"""The files of a study's workflow, and the settings that each job is given.

An intermediate file's name holds a digest of all that decides it, so a changed setting can never meet
a stale file. The costly things (datasets, features, runs) lie outside these files, which only point to
them, because Snakemake deletes a job's outputs before it runs the job again.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pulab._support.files import digest, stamps
from pulab._support.versions import (
    DATASET_VERSION,
    ENCODING_VERSION,
    PRIOR_VERSIONS,
    SELECTION_VERSION,
    TRAINING_VERSION,
)
from pulab.datasets.entry import Entry
from pulab.datasets.location import cache_folder, is_local
from pulab.methods.plugins import load_plugins
from pulab.pipeline.time_model import USUAL_SHAPE, Pace, Size, expected_rows
from pulab.study.config.grid import Cell, cells
from pulab.study.config.known import variants_by_id
from pulab.study.config.study import Study
from pulab.study.storage.folders import collected_file, results_folder, runtime_file, work_folder

# The folders under work/, each with the suffix of its files. The rules spell out the same paths.
STAGES = {"model": "json", "dataset": "json", "features": "json", "samples": "npz", "runs": "json"}
USUAL_CORE = Pace(flop_a_second=100e9)
# Each job costs a start, and each job fewer leaves a core idle for longer. The sum is least with √(work / START) jobs.
START = 15  # seconds of that core: a start, times the few cores that wait
START_ON_A_GPU = 15_000  # it is hundreds of times as fast, and wants many runs for its stacks
FEWEST_BYTES_A_ROW = 30


class Job(NamedTuple):
    output: str
    inputs: dict[str, str]
    settings: Any  # plain values, which Snakemake can compare


class Plan:
    """The jobs of a study, with their files and settings.

    `has_gpu` says that the jobs will have one. Otherwise they do only if the config asks for it.
    """

    def __init__(self, study: Study, has_gpu: bool = False) -> None:
        self.study = study
        self.out = results_folder(study)
        self.work = work_folder(study)
        self.logs = self.out / "logs"
        self.partial = self.out / "partial"
        self.runtime = str(runtime_file(study))
        self.collected = str(collected_file(study))
        self.jobs: dict[str, dict[str, Job]] = {stage: {} for stage in STAGES}  # by stage, then by item
        self.cells: dict[str, list[Cell]] = {}  # by the training job's output
        self.dataset_folders: dict[str, Path] = {}
        known = variants_by_id(study.plugins)
        self._code: list[object] = [known[method].spec.version for method in study.methods]
        self._code += [plugin.checksum for plugin in load_plugins(study.plugins)]
        self.has_gpu = has_gpu or study.device == "cuda"
        self.on_gpu = self.has_gpu and any("runtime" in known[method].spec.needs for method in study.methods)
        # Beside a record, a plug-in's runs are all that is likely to train.
        unrecorded = [method for method in study.methods if study.record and known[method].plugin]
        for name, of_dataset in groupby(cells(study), lambda cell: cell.sampling.dataset):
            self._add_dataset(name, study.entry(name))
            for group in pack(list(of_dataset), study.entry(name), self.on_gpu, unrecorded):
                self._add_cells(name, group)

    def outputs(self, stage: str) -> list[str]:
        return [job.output for job in self.jobs[stage].values()]

    def _add(self, stage: str, item: str, inputs: dict[str, str], settings: Any, *more: Any) -> str:
        output = str(self.work / stage / f"{item}.{digest(inputs, settings, more)[:10]}.{STAGES[stage]}")
        self.jobs[stage][item] = Job(output, inputs, settings)
        return output

    def _add_dataset(self, name: str, entry: Entry) -> None:
        cache = self.study.cache_dir
        self.dataset_folders[name] = cache_folder(name, entry, cache)
        settings = {"name": name, "entry": entry.reading, "folder": str(self.dataset_folders[name])}
        inputs = {"dataset": self._add("dataset", name, {}, settings)}

        encoder = self.study.encoders.of(entry.kind)
        if encoder:
            edited = stamps(Path(encoder.model)) if is_local(encoder.model) else None
            inputs["model"] = self._add("model", entry.kind, {}, {"model": encoder.model}, edited, DATASET_VERSION)
            inputs["runtime"] = self.runtime
        encoding = {
            "kind": entry.kind,
            "encoder": encoder.model_dump() if encoder else None,
            "cache": str(cache / "features"),
            "accepted": self.study.runtimes,
        }
        self._add("features", name, inputs, encoding, ENCODING_VERSION)

    def _add_cells(self, name: str, group: list[Cell]) -> None:
        samplings = list(dict.fromkeys(cell.sampling for cell in group))
        ends = dict.fromkeys(sampling.label for sampling in (samplings[0], samplings[-1]))
        item = f"{name}_{'_to_'.join(ends)}"
        dataset, features = (self.jobs[stage][name].output for stage in ("dataset", "features"))
        drawn = [sampling.model_dump() for sampling in samplings]
        samples = self._add("samples", item, {"dataset": dataset}, drawn, TRAINING_VERSION)
        inputs = {"features": features, "samples": samples, "runtime": self.runtime}
        settings = [cell.model_dump(mode="json") for cell in group]
        output = self._add("runs", item, inputs, settings, PRIOR_VERSIONS, SELECTION_VERSION, self._code)
        self.cells[output] = group


def pack(cells: Sequence[Cell], entry: Entry, on_gpu: bool, only: Sequence[str] = ()) -> list[list[Cell]]:
    """Divide one dataset's cells into jobs of about equal size. The cells of a sampling stay together.

    It depends on the config and the size of the data alone, so that every machine comes to the same jobs.
    With `only`, the work of any other method does not count.
    """
    by_sampling = defaultdict(list)
    for cell in cells:
        by_sampling[cell.sampling].append(cell)
    groups = list(by_sampling.values())
    rows = expected_rows(entry) or _most_rows(entry)
    if rows:
        size = Size(rows, rows // 4, USUAL_SHAPE[entry.kind])
        runs = ((cell, method) for cell in cells for method in cell.methods if method in only or not only)
        work = sum(len(cell.sampling.seeds) * USUAL_CORE.run(cell, method, size) for cell, method in runs)
        jobs = round(math.sqrt(work / (START_ON_A_GPU if on_gpu else START)))
    else:
        jobs = 1 if on_gpu else len(groups)
    parts = np.array_split(range(len(groups)), np.clip(jobs, 1, len(groups)))
    return [[cell for place in part for cell in groups[place]] for part in parts]


def _most_rows(entry: Entry) -> int | None:
    """Bound the number of rows of a user's own file from its size, before it is read."""
    file = Path((entry.path or {}).get("train", "")).expanduser()
    return 1 + file.stat().st_size // FEWEST_BYTES_A_ROW if file.is_file() else None
