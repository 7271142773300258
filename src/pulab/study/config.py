"""The study config. A key left out takes the paper's value; config/README.md explains each."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from pulab._support import limits
from pulab._support.files import read_json
from pulab._support.resources import CONFIG, RECORDS
from pulab._support.runtime import EngineChoice, Runtime
from pulab._support.schema import BadKey, Number, OneOrMore, Section, as_list, explain
from pulab.core.learner import Range, Spec, split_id
from pulab.core.scenarios import Scenario
from pulab.core.settings import NETWORKS, Training
from pulab.datasets import paper
from pulab.datasets.entry import SOURCES, Entry
from pulab.encoders.settings import Encoders
from pulab.errors import InputError, suggest
from pulab.methods.plugins import load_plugins
from pulab.study.forms import forms
from pulab.study.metrics import Metric
from pulab.study.selection import Selection
from pulab.study.sweep import Choices, Conditions, Params, Point, by_method, plain


@cache
def built_in(name: str) -> dict[str, Any]:
    return yaml.safe_load((CONFIG / f"{name}.yaml").read_text(encoding="utf-8"))


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", name, re.ASCII):
        raise ValueError(f"{name!r} names a folder, so use up to 64 letters, digits, '_', '-' or '.'")
    return name


def _check_frequency(c: float) -> float:
    if not 0 < c <= 1:
        nearest = c / 100 if 2 <= c <= 100 else 1 if c > 1 else 0.1
        raise ValueError(f"c = {c:g} is outside (0, 1]; did you mean {nearest:g}?")
    return c


def _check_distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"{value!r} is listed twice; remove one")
    return values


def _check_seeds(given: Any) -> int | tuple[int, ...]:
    is_list = isinstance(given, list | tuple)
    texts = [str(seed).removesuffix(".0") for seed in (given if is_list else [given])]
    if not texts or not all(map(str.isdecimal, texts)) or (not is_list and int(texts[0]) < 1):
        raise ValueError(f"write how many, such as 10, or a list of them, such as [5, 6, 7]; got {given!r}")
    return _check_distinct(tuple(map(int, texts))) if is_list else int(texts[0])


def _record_folder(given: Path) -> Path:
    """A folder of results, or the committed record of this name."""
    for folder in (given.expanduser(), RECORDS / given):
        if (folder / "study.json").is_file():
            return folder
    names = [file.parent.name for file in sorted(RECORDS.glob("*/study.json"))]
    raise ValueError(f"{given} is no folder of results, and no committed record; {suggest(given.name, names)}")


def _datasets_in(record: Path) -> list[str]:
    return list(read_json(record / "study.json")["datasets"])


def seed_list(seeds: int | Sequence[int]) -> Sequence[int]:
    return range(seeds) if isinstance(seeds, int) else seeds


Name = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) is int else v), AfterValidator(_check_name)]
Frequency = Annotated[Number, AfterValidator(_check_frequency)]
Distinct = AfterValidator(_check_distinct)
Location = Annotated[Path, AfterValidator(Path.expanduser)]
Record = Annotated[Path, AfterValidator(_record_folder)]
Files: TypeAdapter[tuple[Path, ...]] = TypeAdapter(Annotated[tuple[Location, ...], OneOrMore, Distinct])
Axes = dict[str, Annotated[tuple[Any, ...], OneOrMore, Field(min_length=1)]]


class Figures(Section):
    figure3: Annotated[tuple[Name, ...], OneOrMore, Distinct] = ("mnist", "snacks", "sms_spam")
    figure4: Name = "snacks"
    others: Annotated[tuple[Name, ...], OneOrMore, Distinct] = ()  # a record keeps their curves as for Figure 3


class Tuning(Section):
    learning_rate: Annotated[tuple[Annotated[Number, Field(gt=0)], ...], OneOrMore, Distinct] = ()
    params: dict[str, Axes] = Field(default_factory=dict)  # written with a dot, as in vpu.mixup_alpha

    @model_validator(mode="before")
    @classmethod
    def _gather_params(cls, given: Any) -> Any:
        is_dotted = isinstance(given, dict) and all(isinstance(key, str) for key in given) and by_method(given)
        return {**plain(given), "params": by_method(given)} if is_dotted else given

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        choices = {f"{name}.{key}": values for name, own in self.params.items() for key, values in own.items()}
        if self.learning_rate or not choices:
            choices["learning_rate"] = self.learning_rate
        for key, values in choices.items():
            if len(values) < 2:
                raise BadKey(key, "needs at least two values")
        return self


class Study(Choices):
    name: Name
    catalog: dict[Name, Entry] = Field(default_factory=dict)
    datasets: Annotated[tuple[Name, ...], OneOrMore, Distinct] = Field(tuple(paper.DATASETS), min_length=1)
    scenarios: Annotated[tuple[Scenario, ...], OneOrMore, Distinct] = Field(default=("ss", "cc"), min_length=1)
    label_frequencies: Annotated[tuple[Frequency, ...], OneOrMore, Distinct] = Field(
        (0.1, 0.3, 0.5, 0.7, 0.9), min_length=1
    )
    methods: Annotated[tuple[str, ...], OneOrMore, Distinct] = Field(default=("nnpu_ss", "nnpu_cc"), min_length=1)
    seeds: Annotated[int | tuple[int, ...], BeforeValidator(_check_seeds)] = 10
    training: Training = Training()
    training_by_method: dict[str, Training] = Field(default_factory=dict)
    params: Params = Field(default_factory=dict)
    wrong_forms: Annotated[tuple[Frequency, ...], OneOrMore, Distinct] | None = None  # the c at which they run
    tuning: Tuning | None = None
    selection: Selection | None = None
    reference: str | None = None
    metric: Metric = "accuracy"
    save: Annotated[tuple[Literal["scores", "models"], ...], OneOrMore, Distinct] = ()
    sweep: Annotated[tuple[Axes, ...], OneOrMore] = ()
    plugins: Annotated[tuple[Location, ...], OneOrMore, Distinct] = ()
    add: Annotated[tuple[Location, ...], OneOrMore, Distinct] = ()
    encoders: Encoders = Encoders()
    curves: Annotated[tuple[Frequency, ...], OneOrMore, Distinct] | None = None
    figures: Figures = Figures()
    data_dir: Location | None = None
    cache_dir: Location = Path("cache")
    record: Location | None = None
    from_record: Record | None = None
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    engine: EngineChoice = "auto"

    @model_validator(mode="before")
    @classmethod
    def _add_own_methods(cls, given: Any) -> Any:
        """`add` names plug-ins, as `plugins` does, and appends all their methods to the study's."""
        if not (isinstance(given, dict) and given.get("add")):
            return given
        try:
            files = Files.validate_python(given["add"])
            own = [method for method, form in forms(files).items() if form.plugin]
        except (InputError, ValidationError) as error:
            raise BadKey("add", explain(error)[1] if isinstance(error, ValidationError) else str(error)) from None
        plugins = as_list(given.get("plugins", ()))
        methods = as_list(given.get("methods", cls.model_fields["methods"].default))
        joined = {"plugins": [*plugins, *files], "methods": [*methods, *(m for m in own if m not in methods)]}
        return {**given, **joined, "add": ()}

    @model_validator(mode="before")
    @classmethod
    def _list_recorded_datasets(cls, given: Any) -> Any:
        """With `from_record`, the datasets are by default the record's, and then those that `catalog` describes."""
        if not (isinstance(given, dict) and given.get("from_record")) or "datasets" in given:
            return given
        try:
            recorded = _datasets_in(TypeAdapter(Record).validate_python(given["from_record"]))
        except ValidationError as error:
            raise BadKey("from_record", explain(error)[1]) from None
        own = given["catalog"] if isinstance(given.get("catalog"), dict) else {}
        return {**given, "datasets": list(dict.fromkeys([*recorded, *map(str, own)]))}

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

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        try:
            methods = forms(self.plugins)
        except InputError as error:
            raise BadKey("plugins", str(error)) from None
        for name in self.recorded_datasets:
            if name not in self.catalog:
                raise BadKey("catalog", f"it lacks the recorded {name!r}; start from the config that made the record")
        choices: list[tuple[str, str, Any, Any]] = [
            ("datasets", "dataset", self.datasets, self.catalog),
            ("methods", "method", self.methods, methods),
            ("params", "method", self.params, self._specs),
            ("training_by_method", "method", self.training_by_method, self._specs),
            ("tuning", "method", self.tuning.params if self.tuning else (), self._specs),
            ("figures.figure3", "dataset", self.figures.figure3, self.catalog),
            ("figures.figure4", "dataset", [self.figures.figure4], self.catalog),
            ("figures.others", "dataset", self.figures.others, self.catalog),
        ]
        for key, noun, chosen, known in choices:
            for name in chosen:
                if name not in known:
                    raise BadKey(key, f"unknown {noun} {name!r}; {suggest(name, known)}")
        if self.name.lower() == "reference":
            raise BadKey("name", "results/reference holds the committed record; choose another name")
        if 1 in self.label_frequencies and "cc" in self.scenarios:
            raise BadKey(
                "label_frequencies",
                "c = 1 leaves cc data with no unlabeled rows; use 0.9, or scenarios: [ss]",
            )
        self._check_frequencies("curves", self.curves)
        self._check_frequencies("wrong_forms", self.wrong_forms)
        names = dict.fromkeys(split_id(method).name for method in self.methods)
        if self.reference and self.reference not in names:
            nearest = suggest(split_id(self.reference).name, names)
            raise BadKey("reference", f"{self.reference!r} is not the name of one of the study's methods; {nearest}")
        for scenario, c in product(self.scenarios, self.label_frequencies):
            if not self.methods_at(scenario, c):
                raise BadKey("wrong_forms", f"it leaves no method for {scenario} data at c = {c:g}; add a right form")
        return self

    def _check_frequencies(self, key: str, chosen: Sequence[float] | None) -> None:
        for c in chosen or ():
            if c not in self.label_frequencies:
                nearest = min(self.label_frequencies, key=lambda other: abs(other - c))
                raise BadKey(key, f"c = {c:g} is not in label_frequencies; did you mean {nearest:g}?")

    @model_validator(mode="after")
    def _check_params(self) -> Self:
        for name, given in self.params.items():
            self._check_given("params", name, given)
        return self

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        cells = len(self.datasets) * len(self.scenarios) * len(self.label_frequencies)
        if cells > limits.CELLS:
            raise BadKey(
                "label_frequencies",
                f"datasets × scenarios × label_frequencies is {cells}, above the limit of {limits.CELLS}; "
                "split the study",
            )
        settings = sum(math.prod(map(len, axes.values())) for axes in self.sweep) or 1
        runs = cells * settings * len(self.methods) * len(seed_list(self.seeds))
        if runs > limits.RUNS:
            key = "sweep" if self.sweep else "seeds"
            raise BadKey(key, f"the study has {runs} runs, above the limit of {limits.RUNS}; split it")
        return self

    @model_validator(mode="after")
    def _check_sweep(self) -> Self:
        if any("hidden" in axes and axes.keys() & {"width", "depth"} for axes in self.sweep):
            raise BadKey("sweep", "'width' and 'depth' set 'hidden'; sweep those or this")
        fixed = [*self.sweep, *(own.model_fields_set for own in (self.training, *self.training_by_method.values()))]
        if self.tuning and self.tuning.learning_rate and any("learning_rate" in keys for keys in fixed):
            raise BadKey("tuning", "it chooses the learning rate; remove that key from 'training' and 'sweep'")
        try:
            _check_distinct(tuple(point.setting for point in self.points))
            for dataset, point in product(self.datasets, self.points):
                self.conditions_for(dataset).at(point)
        except ValidationError as error:
            key, message = explain(error)
            raise BadKey(f"sweep.{key}", message) from None
        except ValueError as error:
            raise BadKey("sweep", str(error)) from None
        return self

    @model_validator(mode="after")
    def _check_own_params(self) -> Self:
        """Those of a sweep, and those that are tuned."""
        tuned = self.tuning.params if self.tuning else {}
        for point in self.points:
            for name, given in point.params.items():
                self._check_given("sweep", name, self.params.get(name, {}) | given)
        for name, axes in tuned.items():
            for key, values in axes.items():
                if any(key in fixed.get(name, ()) for fixed in (self.params, *(point.params for point in self.points))):
                    raise BadKey(f"tuning.{name}.{key}", "tuning chooses it; remove it from 'params' and 'sweep'")
                for value in values:
                    self._check_given("tuning", name, self.params.get(name, {}) | {key: value})
        return self

    @model_validator(mode="after")
    def _check_selection(self) -> Self:
        if not self.selection:
            return self
        if self.tuning:
            raise BadKey("tuning", "'selection' chooses the settings; remove one of the two")
        given = [*map(self.training_for, self.datasets), *self.training_by_method.values(), *self.points]
        if any(training.early_stopping for training in given):
            raise BadKey("selection", "it chooses the epoch; remove early_stopping")
        self.selection.check([self._specs[split_id(method).name] for method in self.methods])
        return self

    @model_validator(mode="after")
    def _check_protocols(self) -> Self:
        networks = [*NETWORKS, *(name for plugin in load_plugins(self.plugins) for name in plugin.backbones)]
        is_counted = []
        for dataset, point in product(self.datasets, self.points):
            given = self.conditions_for(dataset).at(point)
            if given.n_unlabeled and not given.n_labeled:
                raise BadKey("n_unlabeled", "set n_labeled too, or use label_frequencies and sample_size")
            if given.n_labeled and given.sample_size:
                raise BadKey("sample_size", "n_labeled and n_unlabeled give the size; remove this key")
            is_counted.append(bool(given.n_labeled))
            for own in [{}, *self.own_training_at(point).values()]:
                self._check_network(given.training.model_copy(update=own), networks, dataset)
        if all(is_counted) and "label_frequencies" in self.model_fields_set:
            raise BadKey("label_frequencies", "n_labeled takes its place; remove one of them")
        return self

    def _check_network(self, training: Training, known: list[str], dataset: str) -> None:
        network = training.network
        if network not in known:
            raise BadKey("training.network", f"unknown network {network!r}; {suggest(network, known)}")
        has_pixels = self.catalog[dataset].kind == "image" and self.encoders.image.is_pixels
        if network in ("lenet", "cnn") and not has_pixels:
            advice = "set encoders: {image: pixels}" if self.catalog[dataset].kind == "image" else "use mlp or linear"
            raise BadKey("training.network", f"{network} needs raw pixels, which {dataset} lacks; {advice}")
        if network == "mlp" and len(training.dropout) > len(training.hidden):
            raise BadKey("training.dropout", f"has more rates than the {len(training.hidden)} hidden layers")

    def _check_given(self, section: str, name: str, given: dict[str, Any]) -> None:
        if name not in self._specs:
            raise BadKey(section, f"unknown method {name!r}; {suggest(name, self._specs)}")
        params = self._specs[name].params
        if given and not params.model_fields:
            raise BadKey(f"{section}.{name}", "this method has no parameters of its own; see the key 'training'")
        try:
            params(**given)
        except ValidationError as error:
            key, message = explain(error)
            raise BadKey(f"{section}.{name}.{key}", message) from None

    @model_validator(mode="after")
    def _check_paths(self) -> Self:
        if self.data_dir and not self.data_dir.is_dir():
            raise BadKey("data_dir", f"{self.data_dir} is not a folder (looked from {Path.cwd()})")
        absent = [
            (f"catalog.{name}.path", f"{path} does not exist")
            for name in self.own_datasets
            for path in (self.entry(name).path or {}).values()
            if not Path(path).expanduser().exists()
        ]
        if absent:
            (key, fault), *others = absent
            raise BadKey(key, "; ".join([fault, *map(": ".join, others)]) + f" (looked from {Path.cwd()})")
        return self

    @property
    def recorded_datasets(self) -> list[str]:
        """Those that are taken from `from_record`."""
        held = _datasets_in(self.from_record) if self.from_record else []
        return [name for name in self.datasets if name in held]

    @property
    def own_datasets(self) -> list[str]:
        """Those that are read and trained."""
        recorded = self.recorded_datasets
        return [name for name in self.datasets if name not in recorded]

    def entry(self, dataset: str) -> Entry:
        """The catalog's entry, pointed at `data_dir` if the dataset is there and the entry names no path of its own."""
        if self.data_dir and not self.catalog[dataset].path and (self.data_dir / dataset).is_dir():
            return self.catalog[dataset].read_from(self.data_dir / dataset)
        return self.catalog[dataset]

    def training_for(self, dataset: str) -> Training:
        """Defaults < the catalog entry's < the study's."""
        return self.catalog[dataset].training.model_copy(update=self.training.model_dump(exclude_unset=True))

    def changed(self, params: Params) -> Params:
        """By method, the parameters that are not at their default."""
        chosen = {name: self._specs[name].params(**given) for name, given in params.items()}
        changed = {name: own.model_dump(mode="json", exclude_defaults=True) for name, own in chosen.items()}
        return {name: values for name, values in changed.items() if values}

    @property
    def _specs(self) -> dict[str, Spec]:
        return {form.spec.name: form.spec for form in forms(self.plugins).values()}

    def conditions_for(self, dataset: str) -> Conditions:
        """What holds wherever the sweep does not say otherwise."""
        given = {name: getattr(self, name) for name in Choices.model_fields}
        return Conditions(**given, training=self.training_for(dataset), params=self.params)

    def own_training_at(self, point: Point) -> Params:
        """By method, its own training settings, but for those that the sweep sets."""
        swept = point.model_fields_set | ({"hidden"} if point.model_fields_set & {"width", "depth"} else set())
        return {
            name: training.model_dump(mode="json", exclude_unset=True, exclude=swept)
            for name, training in self.training_by_method.items()
        }

    def methods_at(self, scenario: Scenario, c: float) -> tuple[str, ...]:
        if self.wrong_forms is None or c in self.wrong_forms:
            return self.methods
        return tuple(method for method in self.methods if split_id(method).assumed in (scenario, None))

    def search_at(self, point: Point) -> dict[str, dict[str, Range]]:
        """By method, what `selection` draws: all with a range that neither `params` nor the sweep sets."""
        if not self.selection:
            return {}
        fixed = {f"{name}.{key}" for own in (self.params, point.params) for name in own for key in own[name]}
        specs = self._specs
        names = dict.fromkeys(split_id(method).name for method in self.methods)
        return {name: self.selection.search(specs[name], fixed | point.model_fields_set) for name in names}

    @property
    def has_leaderboard(self) -> bool:
        return len(self.points) > 1 or len({split_id(method).name for method in self.methods}) > 1

    @property
    def runtimes(self) -> list[Runtime]:
        """All that `device` and `precision` can come to, on one machine or another."""
        every = Runtime.every()
        return [r for r in every if self.device in ("auto", r.device) and self.precision in ("auto", r.precision)]

    @property
    def points(self) -> list[Point]:
        return [point for axes in self.sweep or [{}] for point in Point.grid(axes)]

    def has_curves(self, dataset: str, scenario: Scenario, c: float) -> bool:
        """A record is committed, so a study that has one keeps only the curves that `figures` names."""
        has_accuracy_curve = dataset in (*self.figures.figure3, *self.figures.others) and scenario == "ss"
        is_kept = has_accuracy_curve or dataset == self.figures.figure4
        is_chosen = c in self.curve_frequencies if c else self.curves != ()  # c is 0 where n_labeled is set
        return is_chosen and (is_kept or not self.record)

    @property
    def curve_frequencies(self) -> tuple[float, ...]:
        if self.curves is not None:
            return self.curves
        return (0.9 if 0.9 in self.label_frequencies else max(self.label_frequencies),)
