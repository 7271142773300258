"""The files of a study's workflow, and the settings that each job is given.

An intermediate file's name holds a digest of all that decides it, so a changed setting can never meet
a stale file. The costly things (datasets, features, runs) lie outside these files, which only point to
them, because Snakemake deletes a job's outputs before it runs the job again.
"""

from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from pulab._support.caching import is_whole
from pulab._support.files import digest, read_json, stamps
from pulab._support.runtime import Runtime
from pulab._support.versions import DATASET_VERSION, ENCODING_VERSION, PRIOR_VERSION, TRAINING_VERSION
from pulab.datasets.entry import ANNOTATIONS, Entry
from pulab.pipeline.packing import pack
from pulab.study.config import Study
from pulab.study.forms import forms
from pulab.study.grid import Cell, cells

RESULTS = Path("results")
STORE = RESULTS / "_runs"


class Job(NamedTuple):
    output: str
    inputs: dict[str, str]
    settings: Any  # plain values, which Snakemake can compare


class Plan:
    """`has_gpu` says that the jobs will have one. Otherwise they do only if the config asks for it."""

    def __init__(self, study: Study, has_gpu: bool = False) -> None:
        self.study = study
        self.out = RESULTS / study.name
        self.logs = self.out / "logs"
        self.partial = self.out / "partial"
        work = self.out / "work"
        self.runtime = str(runtime_file(study))
        self.collected = str(work / "collected.json")
        self.patterns = {
            "model": str(work / "model" / "{item}.{digest}.json"),
            "dataset": str(work / "dataset" / "{item}.{digest}.json"),
            "features": str(work / "features" / "{item}.{digest}.json"),
            "samples": str(work / "samples" / "{item}.{digest}.npz"),
            "cell": str(work / "cells" / "{item}.{digest}.json"),
        }
        self.jobs: dict[str, dict[str, Job]] = {stage: {} for stage in self.patterns}  # by stage, then by item
        self.cells: dict[str, list[Cell]] = {}  # by the training job's output
        self.dataset_folders: dict[str, Path] = {}
        known = forms(study.plugins)
        self.method_versions = [known[method].spec.version for method in study.methods]
        self.has_gpu = has_gpu or study.device == "cuda"
        self.on_gpu = self.has_gpu and any("runtime" in known[method].spec.needs for method in study.methods)
        for name, own in groupby(cells(study), lambda cell: cell.sampling.dataset):
            self._add_dataset(name, study.entry(name))
            for group in pack(list(own), study.entry(name), self.on_gpu):
                self._add_cells(name, group)

    def outputs(self, stage: str) -> list[str]:
        return [job.output for job in self.jobs[stage].values()]

    def _add(self, stage: str, item: str, inputs: dict[str, str], settings: Any, *more: Any) -> str:
        output = self.patterns[stage].format(item=item, digest=digest(inputs, settings, more)[:10])
        self.jobs[stage][item] = Job(output, inputs, settings)
        return output

    def _add_dataset(self, name: str, entry: Entry) -> None:
        cache = self.study.cache_dir
        reading = entry.model_dump(mode="json", exclude=ANNOTATIONS, exclude_defaults=True)
        places = [*(entry.path or {}).values(), *(entry.archive or {}).values(), *filter(None, [entry.hub])]
        edits = [stamps(file) for place in places if _is_local(place) for file in _sources(place)]
        # What is expected is checked afterwards. That something is decides which cut describes the data.
        content = digest({**reading, "expect": bool(entry.expect)}, edits, DATASET_VERSION)
        folder = cache / "datasets" / f"{name}.{content}"
        self.dataset_folders[name] = folder
        settings = {"name": name, "entry": reading, "folder": str(folder)}
        inputs = {"dataset": self._add("dataset", name, {}, settings)}

        encoder = self.study.encoders.of(entry.kind)
        if encoder:
            edited = stamps(Path(encoder.model)) if _is_local(encoder.model) else None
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
        output = self._add("cell", item, inputs, settings, PRIOR_VERSION, self.method_versions)
        self.cells[output] = group


def runtime_file(study: Study) -> Path:
    return RESULTS / study.name / "work" / f"runtime_{study.device}_{study.precision}.json"


def stored_runtime(study: Study) -> Runtime | None:
    """The one that the study began in."""
    file = runtime_file(study)
    return Runtime(**read_json(file)) if is_whole(file) else None


def _is_local(place: str) -> bool:
    return "://" not in place and Path(place).expanduser().exists()


def _sources(place: str) -> list[Path]:
    """A folder with a train file may hold much else, such as these very results."""
    path = Path(place).expanduser().resolve()
    tables = [file for file in sorted(path.glob("*.*")) if file.name.lower().startswith(("train.", "test."))]
    return tables if any(file.name.lower().startswith("train.") for file in tables) else [path]
