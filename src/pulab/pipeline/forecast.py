"""What a study has left to do, from the files that are there. It changes none, and imports no torch."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pulab._support.caching import is_whole
from pulab._support.files import read_json
from pulab._support.runtime import Runtime
from pulab.core.data import Shape
from pulab.datasets.entry import Entry
from pulab.datasets.features import cached_shape, embedding_keys
from pulab.datasets.paper import DATASETS
from pulab.datasets.prepared import read_arrow
from pulab.encoders.model_files import ModelFiles
from pulab.encoders.settings import Encoders
from pulab.errors import listing
from pulab.pipeline.plan import Plan
from pulab.pipeline.time_model import USUAL_SHAPE, Pace, Size, expected_rows
from pulab.study.config.grid import Cell
from pulab.study.storage.folders import RESULTS, STORE, stored_runtime
from pulab.study.storage.lookup import Lookup, read_record
from pulab.study.storage.store import RunStore

BYTES_A_RUN = 6000  # in the store, in its job's output and in runs.csv
BYTES_AN_EPOCH = 100


@dataclass
class Work:
    """What is left of one job. Time and disk are 0 where the data's size is not known yet."""

    runs: int = 0
    stored: int = 0
    seconds: float = 0
    disk: float = 0
    keys: list[str] = field(default_factory=list)  # of the runs to train, once the data and the runtime are known
    methods: set[str] = field(default_factory=set)  # that have runs to train


class Forecast:
    def __init__(self, plan: Plan, cores: int | None = None) -> None:
        """Prepare the forecast of a plan. `cores` is None on a cluster."""
        self.plan = plan
        self.cores = cores
        self.study = plan.study
        runtime = stored_runtime(self.study)
        self.pace = Pace.measure(runtime.precision if runtime else self.study.precision)
        self.record = read_record(self.study.record)
        self.work: dict[str, Work] = {}  # by the job's output
        self.sizes: dict[str, Size | None] = {}  # by dataset
        self.unsized: set[str] = set()  # datasets
        self.unmatched: set[str] = set()  # datasets whose runs may be in the store, under keys that are not known yet
        for name in self.study.trained_datasets:
            self.look_at(name)

    @property
    def runs(self) -> int:
        return sum(work.runs for work in self.work.values())

    @property
    def stored(self) -> int:
        return sum(work.stored for work in self.work.values())

    @property
    def seconds(self) -> float:
        return sum(work.seconds for work in self.work.values())

    @property
    def is_final(self) -> bool:
        return not (self.unsized or self.unmatched)

    def sentences(self) -> Iterator[str]:
        left = self.runs - self.stored
        runs = "1 run" if self.runs == 1 else f"{self.runs} runs"
        stored = "1 is" if self.stored == 1 else f"{self.stored} are"
        yield f"Study {self.study.name}: {runs}, of which {stored} stored already."
        if left and self.seconds:
            cores = self.cores and min(self.cores, sum(work.seconds > 0 for work in self.work.values()))
            time = spell_time(self.seconds / (cores or 1) + self.pace.around_training)
            where = f"on {cores} core{'s' if cores > 1 else ''}" if cores else "of one core like this machine's"
            disk = spell_bytes(sum(work.disk for work in self.work.values()))
            others = "The other one takes" if left == 1 else f"The other {left} take"
            yield f"{others} about {time} {where}, and {disk} of disk beside any downloads."
            yield from self._methods_to_train()
            if self.plan.on_gpu:
                yield "That time is a CPU's: no GPU has been timed."
            if self._has_own_network():
                yield "A plug-in's network is counted as the MLP, and may take many times as long."
        if self.study.recorded_datasets:
            yield f"The results of {len(self.study.recorded_datasets)} more datasets are taken from the record."
        if set(self.study.trained_datasets) > DATASETS.keys() and left:
            yield "To train only your own datasets, and take the paper's from its record, add from_record: paper."
        if self.unsized:
            yield f"Time and disk for {listing(sorted(self.unsized), 3)} will be added once the data is read."
        if self.unmatched:
            yield f"More runs of {listing(sorted(self.unmatched), 3)} may be found stored once the data is read."

    @property
    def _cells(self) -> Iterator[Cell]:
        return (cell for job in self.plan.cells.values() for cell in job)

    def _methods_to_train(self) -> Iterator[str]:
        """Name the methods that have runs left, unless all have."""
        left = {method for work in self.work.values() for method in work.methods}
        if left < {method for cell in self._cells for method in cell.methods}:
            yield f"They are runs of {listing(sorted(left))}."

    def _has_own_network(self) -> bool:
        return any(cell.network_plugin(method) for cell in self._cells for method in cell.methods)

    def look_at(self, name: str) -> None:
        """Count one dataset's work anew."""
        entry = self.study.entry(name)
        summary = _read(self.plan.dataset_folders[name] / "summary.json")
        runtime = stored_runtime(self.study)
        runtimes = [runtime] if runtime else self.study.runtimes
        keys = self._feature_keys(entry, summary, runtimes) if summary else []
        cached = self._cached_shape(keys)
        is_pixels = self.study.encoders.gives_pixels(entry.kind)
        shape = cached or (self._first_images_shape(name) if is_pixels else self._usual_shape(entry))
        size = self.sizes[name] = _size(entry, summary, shape) if shape else None
        lookup = None
        if summary and keys:
            lookup = Lookup(
                data=summary["checksum"],
                features=keys,
                runtimes=runtimes,
                store=RunStore(STORE),
                record=self.record,
                accepted=self.study.runtimes,
                other_features=self._feature_keys(entry, summary, self.study.runtimes),
            )

        outputs = [output for output, cells in self.plan.cells.items() if cells[0].sampling.dataset == name]
        training = {output: self._training(output, size, lookup) for output in outputs}
        encoding = Work()
        if size and not cached and not all(Path(output).exists() for output in outputs):
            rows = size.rows + size.test_rows
            seconds = self.pace.encoding("pixels" if is_pixels else entry.kind, rows)
            encoding = Work(seconds=seconds, disk=4 * rows * size.width)
        self.work |= training | {self.plan.jobs["features"][name].output: encoding}
        has_runs_left = any(work.stored < work.runs for work in training.values())
        self.unsized -= {name}
        self.unmatched -= {name}
        if has_runs_left and not size:
            self.unsized.add(name)
        if has_runs_left and not lookup and STORE.exists():
            self.unmatched.add(name)

    def _feature_keys(self, entry: Entry, summary: dict[str, Any], runtimes: list[Runtime]) -> list[str]:
        encoder = self.study.encoders.of(entry.kind)
        if not encoder:
            return [summary["inputs_checksum"]]
        # The file's name is the same in every study that has this encoder.
        file = Path(self.plan.jobs["model"][entry.kind].output)
        model = next(filter(None, map(_read, [file, *RESULTS.glob(f"*/work/model/{file.name}")])), None)
        if not model:
            return []
        inputs = summary["inputs_checksum"]
        files = ModelFiles(**model)
        return [key for runtime in runtimes for key in embedding_keys(inputs, encoder, files, runtime)]

    def _cached_shape(self, keys: list[str]) -> Shape | None:
        return next(filter(None, (cached_shape(self.study.cache_dir / "features", key) for key in keys)), None)

    def _usual_shape(self, entry: Entry) -> Shape | None:
        has_own_model = entry.kind == "image" and self.study.encoders.image != Encoders().image
        return None if has_own_model else USUAL_SHAPE[entry.kind]

    def _first_images_shape(self, name: str) -> Shape | None:
        """Return the shape of a dataset's first image, once the data is read. A login node computes no features."""
        inputs = self.plan.dataset_folders[name] / "inputs.arrow"
        if not is_whole(inputs):
            return None
        from pulab.encoders.pixels import image_shape  # pyarrow is slow to import

        return image_shape(read_arrow(inputs).column(0)[:1], self.study.encoders.image.size)

    def _training(self, output: str, size: Size | None, lookup: Lookup | None) -> Work:
        work = Work()
        is_done = Path(output).exists()
        for cell in self.plan.cells[output]:
            for method, seed in cell.runs:
                work.runs += 1
                if is_done or self._is_stored(cell, method, seed, size, lookup):
                    work.stored += 1
                    continue
                work.methods.add(method)
                if size:
                    work.seconds += self.pace.run(cell, method, size)
                    work.disk += BYTES_A_RUN + BYTES_AN_EPOCH * cell.training.epochs
                    work.keys += [lookup.key(cell, method, seed, size.rows)] if lookup else []
        if work.seconds:
            work.seconds += self.pace.job
        return work

    def _is_stored(self, cell: Cell, method: str, seed: int, size: Size | None, lookup: Lookup | None) -> bool:
        if lookup:
            return bool(size and lookup.find(cell, method, seed, size.rows))
        if not self.record:
            return False
        from pulab.study.storage.record import holds

        return holds(self.record, self.study, cell, method, seed)


def _size(entry: Entry, summary: dict[str, Any] | None, shape: Shape) -> Size | None:
    if summary:
        return Size(summary["rows"], summary["test_rows"], shape)
    rows = expected_rows(entry)
    return Size(rows, rows // 4, shape) if rows else None


def _read(path: str | Path) -> Any:
    return read_json(path) if is_whole(path) else None


def spell_time(seconds: float) -> str:
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 10 * 3600 else f"{seconds / 3600:.0f} h"


def spell_bytes(size: float) -> str:
    return f"{max(1, size / 1e6):.0f} MB" if size < 1e9 else f"{size / 1e9:.1f} GB"
