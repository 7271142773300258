"""A study's keys. checks.py holds them against each other.

Each field's default is the paper's value, and is left out of a run's key, so it never changes. The safe protocol sets
other values on top.
"""

import re
from collections.abc import Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from pulab import migrations
from pulab._support.files import read_json
from pulab._support.resources import CONFIG, RECORDS
from pulab._support.runtime import EngineChoice, Runtime
from pulab._support.schema import (
    BadKey,
    Distinct,
    Documented,
    Number,
    OneOrMore,
    as_list,
    check_distinct,
    explain,
)
from pulab._support.yaml_file import read_yaml
from pulab.core.learner import split_id
from pulab.core.scenarios import Scenario
from pulab.core.settings import Training
from pulab.datasets import paper
from pulab.datasets.entry import SOURCES, Entry
from pulab.encoders.settings import Encoders
from pulab.errors import suggest
from pulab.methods.plugins import Plugin, plugin_of
from pulab.study.config.selection import Selection, Tuning
from pulab.study.config.sweep import Axes, ByMethod, Conditions, Protocol, SampleConditions, Setting
from pulab.study.metrics import Metric


@cache
def built_in(name: str) -> dict[str, Any]:
    return read_yaml(CONFIG / f"{name}.yaml")


def _check_name(name: str, letters: re.RegexFlag = re.ASCII) -> str:
    if not re.fullmatch(r"[^\W_][\w.-]{0,63}", name, letters):
        raise ValueError(f"{name!r} names a folder, so use up to 64 letters, digits, '_', '-' or '.'")
    return name


def _check_frequency(c: float) -> float:
    if not 0 < c <= 1:
        nearest = c / 100 if 2 <= c <= 100 else 1 if c > 1 else 0.1
        raise ValueError(f"c = {c:g} is outside (0, 1]; did you mean {nearest:g}?")
    return c


def _check_seeds(given: Any) -> int | tuple[int, ...]:
    is_list = hasattr(given, "__iter__") and not isinstance(given, str)
    texts = [str(seed).removesuffix(".0") for seed in as_list(given)]
    if not texts or not all(map(str.isdecimal, texts)) or (not is_list and int(texts[0]) < 1):
        raise ValueError(f"write how many, such as 10, or a list of them, such as [5, 6, 7]; got {given!r}")
    return check_distinct(tuple(map(int, texts))) if is_list else int(texts[0])


def _as_plugin(given: Any) -> Path | Plugin:
    """A file or, in Python, a method or a network itself."""
    if isinstance(given, str | PathLike):
        return Path(given).expanduser()
    return given if isinstance(given, Plugin) else plugin_of(given)


def _record_folder(given: Path) -> Path:
    """A folder of results, or the committed record of this name."""
    for folder in (given.expanduser(), RECORDS / given):
        if (folder / "study.json").is_file():
            return folder
    names = [file.parent.name for file in sorted(RECORDS.glob("*/study.json"))]
    raise ValueError(f"{given} is no folder of results, and no committed record; {suggest(given.name, names)}")


def _datasets_in(record: Path | None) -> dict[str, Protocol]:
    """Return a record's datasets, each with its protocol."""
    if not record:
        return {}
    file = record / "study.json"
    return _read_protocols(file.resolve(), file.stat().st_mtime_ns)


@cache
def _read_protocols(file: Path, edited: int) -> dict[str, Protocol]:
    study = read_json(file)
    migrations.study(study, file)
    return {name: dataset["protocol"] for name, dataset in study["datasets"].items()}


def seed_list(seeds: int | Sequence[int]) -> Sequence[int]:
    return range(seeds) if isinstance(seeds, int) else seeds


AsText = BeforeValidator(lambda name: str(name) if type(name) is int else name, json_schema_input_type=str | int)
Name = Annotated[str, AsText, AfterValidator(_check_name)]
Names = Annotated[tuple[Name, ...], OneOrMore, Distinct]
Frequencies = Annotated[tuple[Annotated[Number, AfterValidator(_check_frequency)], ...], OneOrMore, Distinct]
Location = Annotated[Path, AfterValidator(Path.expanduser)]
Record = Annotated[Path, AfterValidator(_record_folder)]
PluginSource = Annotated[Any, PlainValidator(_as_plugin, json_schema_input_type=str), PlainSerializer(str)]
Plugins = Annotated[tuple[PluginSource, ...], OneOrMore, Distinct]


class Figures(Documented):
    figure3: Names = ("mnist", "snacks", "sms_spam")
    """The datasets of Figure 3. Others stand in for those that the study lacks."""
    figure4: Name = "snacks"
    """The dataset of Figure 4."""
    others: Names = ()
    """Unless `curves` is set, a record keeps only the curves of these figures, and the ss curves of these datasets."""

    def show(self, dataset: str, scenario: Scenario) -> bool:
        """Whether they need the curves of this data."""
        return dataset == self.figure4 or (dataset in (*self.figure3, *self.others) and scenario == "ss")


class Study(SampleConditions):
    name: Annotated[str, AsText, AfterValidator(lambda name: _check_name(name, re.UNICODE))]
    """Outputs go to `results/<name>/`. By default the file's name."""
    version: Annotated[str, BeforeValidator(str, json_schema_input_type=str | float)] | None = None
    """Of a [leaderboard](../docs/submitting.md#versions)'s design. The report shows it."""
    protocol: Protocol = "safe"
    """`safe` keeps duplicate rows on one side of every split, compresses heavy tails and reads long texts whole.
    `paper` does none of that; see the [protocols](../docs/protocol.md#the-safe-protocol)."""
    datasets: Names = Field(tuple(paper.DATASETS), min_length=1)
    """Ids from the catalog. By default the paper's 18, or with `from_record` the record's datasets and then those under
    `catalog`."""
    catalog: dict[Name, Entry] = Field(default_factory=dict)
    """Your own datasets, by id. An entry without a source amends the built-in entry of its id."""
    sources: Literal["catalog", "pinned"] = "catalog"
    """`pinned` takes the leaderboard's datasets from [files at a commit](../docs/datasets.md#pinned-sources), and
    refuses any but the data that its record was made on."""
    scenarios: Annotated[tuple[Scenario, ...], OneOrMore, Distinct] = Field(default=("ss", "cc"), min_length=1)
    """How the PU data is drawn: single-sample (`ss`) or case-control (`cc`)."""
    label_frequencies: Frequencies = Field((0.1, 0.3, 0.5, 0.7, 0.9), min_length=1)
    """The values of c, each above 0 and at most 1. With `cc` they must be below 1."""
    methods: Annotated[tuple[str, ...], OneOrMore, Distinct] = Field(default=("nnpu_ss", "nnpu_cc"), min_length=1)
    """Any of the [methods](../docs/methods.md), with the scenario that it assumes as a suffix. `naive`,
    `boosted_trees`, `oracle` and `oracle_trees` take none."""
    plugins: Plugins = ()
    """Python files with [methods, networks, augmentations and labellings of your own](../docs/own-methods.md). pulab
    runs them, so name only files that you trust."""
    add: Plugins = ()
    """As `plugins`, and all their methods join `methods`, in their ss and cc variants."""
    seeds: Annotated[int | tuple[int, ...], BeforeValidator(_check_seeds)] = 10
    """The number of seeds, counted from 0, or a list such as `[5, 6, 7]`. Beside datasets of your own, those of
    `from_record` keep all their seeds."""
    training: Training = Training()
    """The [training keys](#training). They override a catalog entry's."""
    training_by_method: dict[str, Training] = Field(default_factory=dict)
    """Training keys for one method, by its name: `{cvir: {optimizer: sgd}}`. They override `training`, and a sweep
    overrides them."""
    params: ByMethod = Field(default_factory=dict)
    """A method's [own hyperparameters](../docs/methods.md#parameters), by its name: `{vpu: {mixup_alpha: 0.5}}`."""
    selection: Selection | None = None
    """`{trials: 5, by: pu_accuracy}`: in each seed, every method chooses its setting and its epoch on held-out rows;
    see [selection](#selection)."""
    tuning: Tuning | None = None
    """`{learning_rate: [A, B, C], vpu.mixup_alpha: [D, E]}`: a grid, whose combinations are the trials of
    [selection](../docs/methods.md#model-selection)."""
    wrong_forms: Frequencies | None = None
    """The values of c at which the variants that assume the other scenario run too. `[]` runs only the right variants.
    By default every c."""
    reference: str | None = None
    """The method that the [main table](../results/README.md#comparing-methods) tests the others against, by its name
    without a suffix. By default `nnpu`, or the first method."""
    systems: Names = ("classifier",)
    """Methods, by name, that blend models or validate by themselves. The report ranks them apart from the others."""
    developed_on: dict[str, Names] = Field(default_factory=dict)
    """`{mine: [adult, letter]}`: the datasets that were in view while a method was developed. The report marks them,
    and knows those of `classifier`."""
    compare_with: Names = ()
    """Other studies by name, under `results/` or committed. For [natural
    labels](../docs/leaderboard.md#natural-labels), the report takes from them the order under simulated labels, and the
    errors of estimated priors."""
    metric: Metric = "accuracy"
    """The metric that the report ranks by: also `f1`, `precision`, `recall`, `auc`, `average_precision` or
    `balanced_accuracy`. A stored run that lacks it is trained again."""
    save: Annotated[tuple[Literal["scores", "models"], ...], OneOrMore, Distinct] = ()
    """`[scores, models]` keeps each run's [test scores by row, and its model](../results/README.md#in-a-notebook)."""
    sweep: Annotated[tuple[Axes, ...], OneOrMore] = ()
    """Settings to vary; see [sweeps](#sweeps)."""
    ours: str | None = None
    """Your method, by its name without a suffix. The report marks it, and tests its `variants` against it."""
    variants: dict[Annotated[str, AsText], dict[str, Any]] = Field(default_factory=dict)
    """`{No mixup: {vpu.consistency_weight: 0}}`: changes to the method `ours`, each under the name that the [ablation
    table](../docs/reports.md#an-ablation) shows."""
    encoders: Encoders = Encoders()
    """The [models](#encoders) that turn texts and images into features."""
    curves: Frequencies | None = None
    """The values of c at which test accuracy and a method's own curves are recorded after each epoch. By default 0.9,
    or the largest c."""
    figures: Figures = Figures()
    """The datasets of [Figures 3 and 4](#figures)."""
    data_dir: Location | None = None
    """`<data_dir>/<id>/` is used before any download, unless the entry has a `path`. It holds `train.parquet` and
    perhaps `test.parquet`, or another [format](../docs/data-files.md), or all of the entry's `files`."""
    cache_dir: Location = Path("cache")
    """Datasets and features, shared between studies."""
    record: Location | None = None
    """A folder of results. Runs found there are not trained again. The target `record` adds the study to it, and
    `record_partial` the cells that have finished. A record that holds one of the study's methods under other keys is
    refused, with what differs."""
    from_record: Record | None = None
    """A committed record by its name, such as `paper` or `leaderboard`, or a folder of results. The datasets that it
    holds are [shown as they were recorded](../docs/own-data.md#beside-a-record), and are neither read nor trained."""
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    """`fp32` or `bf16`. `auto` is bf16 on a CPU that has it, and else fp32."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`cpu` or `cuda`. `auto` is CUDA if torch can compute on the GPU, and says so if it cannot."""
    engine: EngineChoice = "auto"
    """`stacked` trains [many runs as one](../docs/performance.md#on-a-gpu), and `single` one at a time. `auto` stacks
    on CUDA. It is not part of a run's key."""

    @model_validator(mode="before")
    @classmethod
    def _list_recorded_datasets(cls, given: Any) -> Any:
        """Fill in `datasets` under `from_record`: the record's, and then those that `catalog` describes."""
        if not (isinstance(given, dict) and given.get("from_record")) or "datasets" in given:
            return given
        try:
            recorded = _datasets_in(TypeAdapter(Record).validate_python(given["from_record"]))
        except ValidationError as error:
            raise BadKey("from_record", explain(error)[1]) from None
        described = given["catalog"] if isinstance(given.get("catalog"), dict) else {}
        return {**given, "datasets": list(dict.fromkeys([*recorded, *map(str, described)]))}

    @field_validator("encoders")
    @classmethod
    def _read_texts_whole(cls, encoders: Encoders, info: ValidationInfo) -> Encoders:
        if info.data.get("protocol") == "paper" or "long_texts" in encoders.text.model_fields_set:
            return encoders
        return encoders.model_copy(update={"text": encoders.text.model_copy(update={"long_texts": "windows"})})

    @field_validator("catalog", mode="before")
    @classmethod
    def _add_built_in(cls, given: Any) -> Any:
        """An entry with a source stands alone. One without amends the built-in entry of its id."""
        if not isinstance(given, dict):
            return given
        catalog = dict(built_in("catalog"))
        for name, entry in given.items():
            if name in catalog and isinstance(entry, dict) and not entry.keys() & set(SOURCES):
                base = catalog[name]
                training = entry.get("training", {})
                if isinstance(training, dict):
                    training = {**base.get("training", {}), **training}
                entry = {**base, **entry, "training": training}
            catalog[name] = entry
        return catalog

    @property
    def recorded_datasets(self) -> list[str]:
        """The datasets that are taken from `from_record`."""
        held = _datasets_in(self.from_record)
        return [name for name in self.datasets if name in held]

    @property
    def trained_datasets(self) -> list[str]:
        """The datasets that are read and trained."""
        recorded = self.recorded_datasets
        return [name for name in self.datasets if name not in recorded]

    def entry(self, dataset: str) -> Entry:
        """The catalog's entry, pointed at `data_dir` if the dataset is there and the entry names no path of its own."""
        entry = self.catalog[dataset]
        pinned = self._pinned(dataset)
        remote = entry.with_source(**pinned) if pinned else entry
        if not self.data_dir or entry.path or not (self.data_dir / dataset).is_dir():
            return remote
        folder = self.data_dir / dataset
        path = {"train": str(folder)}
        if remote.adapter and remote.files and all((folder / file).is_file() for file in remote.files):
            return remote.with_source(path=path, adapter=remote.adapter, subset=remote.subset, folder=remote.folder)
        return entry.with_source(path=path, checksum=remote.checksum)

    def _pinned(self, dataset: str) -> dict[str, Any]:
        """An entry that the user has changed is other data, and is left alone."""
        if self.sources != "pinned" or dataset not in built_in("pinned"):
            return {}
        is_built_in = self.catalog[dataset].reading == Entry(**built_in("catalog")[dataset]).reading
        return built_in("pinned")[dataset] if is_built_in else {}

    def protocol_for(self, dataset: str) -> Protocol:
        """Return a dataset's protocol. A recorded dataset keeps the one that it was run in."""
        return _datasets_in(self.from_record).get(dataset, self.protocol)

    def training_for(self, dataset: str) -> Training:
        """Defaults < the protocol's < the catalog entry's < the study's."""
        of_entry = self.catalog[dataset].training
        is_safe = self.protocol_for(dataset) == "safe" and "compress_tails" not in of_entry.model_fields_set
        of_protocol = {"compress_tails": True} if is_safe else {}
        return of_entry.model_copy(update=of_protocol | self.training.model_dump(exclude_unset=True))

    def conditions_for(self, dataset: str) -> Conditions:
        """What holds wherever the sweep does not say otherwise."""
        given = {name: getattr(self, name) for name in SampleConditions.model_fields}
        if self.protocol_for(dataset) == "safe" and "split" not in self.model_fields_set:
            given["split"] = "copies"
        return Conditions(**given, training=self.training_for(dataset), params=self.params)

    def training_by_method_at(self, setting: Setting) -> ByMethod:
        """Return each method's own training keys, except those that the sweep sets."""
        swept = setting.model_fields_set | ({"hidden"} if setting.model_fields_set & {"width", "depth"} else set())
        return {
            name: training.model_dump(mode="json", exclude_unset=True, exclude=swept)
            for name, training in self.training_by_method.items()
        }

    def methods_at(self, scenario: Scenario, c: float, setting: Setting | None = None) -> tuple[str, ...]:
        if setting and setting.is_variant:
            return tuple(method for method in self.methods if method in (self.ours, f"{self.ours}_{scenario}"))
        if self.wrong_forms is None or c in self.wrong_forms:
            return self.methods
        return tuple(method for method in self.methods if split_id(method).assumed in (scenario, None))

    @property
    def has_leaderboard(self) -> bool:
        return len(self.settings) - len(self.variants) > 1 or len(self.method_names) > 1

    @property
    def runtimes(self) -> list[Runtime]:
        """All that `device` and `precision` can come to, on one machine or another."""
        every = Runtime.every()
        return [r for r in every if self.device in ("auto", r.device) and self.precision in ("auto", r.precision)]

    @property
    def settings(self) -> list[Setting]:
        swept = [setting for axes in self.sweep or [{}] for setting in Setting.grid(axes)]
        return [*swept, *(Setting.variant(name, changes) for name, changes in self.variants.items())]

    @property
    def method_names(self) -> list[str]:
        """The methods' names, without the suffix _ss or _cc."""
        return list(dict.fromkeys(split_id(method).name for method in self.methods))

    @property
    def curve_frequencies(self) -> tuple[float, ...]:
        if self.curves is not None:
            return self.curves
        return (0.9 if 0.9 in self.label_frequencies else max(self.label_frequencies),)
