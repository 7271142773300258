"""The grid of a study: cells, the runs in them, and the key that names a run."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from pulab._support.runtime import Runtime
from pulab._support.schema import Section
from pulab._support.versions import PRIOR_VERSION, SELECTION_VERSION, TRAINING_VERSION
from pulab.core.learner import Range
from pulab.core.scenarios import Scenario
from pulab.core.settings import NETWORKS, Training
from pulab.methods.plugins import Plugin, load_plugins, plugin_with_network
from pulab.study.config import Study, seed_list
from pulab.study.forms import Form, forms
from pulab.study.metrics import Metric
from pulab.study.selection import Selection, draw
from pulab.study.sweep import Labelling, Params, Protocol, is_estimated

BY_COUNTS = 0.0  # in place of c, for a sample whose sizes are given
TUNING_SEED = 0


class Sampling(Protocol):
    """What decides the samples of one (dataset, scenario, c)."""

    dataset: str
    scenario: Scenario
    c: float
    seeds: Annotated[tuple[int, ...], BeforeValidator(seed_list)]
    sample_size: int | None

    @property
    def label(self) -> str:
        """Its name among the samplings of one dataset."""
        own = {"n": self.sample_size, **self.changes}
        details = (f"{key}{value}".replace("%", "pc") for key, value in own.items() if value)
        return "_".join([self.scenario, *([str(self.c)] if self.c else []), *details])


class Cell(Section):
    """The runs of one sampling at one setting of the sweep."""

    sampling: Sampling
    methods: tuple[str, ...]
    training: Training
    curves: bool
    setting: str = ""
    given_prior: str = "true"
    labelling: Labelling = "random"
    tuning: tuple[float, ...] = ()  # the learning rates to choose from
    plugins: dict[str, str] = Field(default_factory=dict)  # each file's checksum, so that an edit starts the job again
    selection: Selection | None = None
    metric: Metric = "accuracy"  # a stored run must have it
    save: tuple[str, ...] = ()
    # These are by method's name.
    search: dict[str, dict[str, Range]] = Field(default_factory=dict)  # what `selection` draws
    params: Params = Field(default_factory=dict)  # where not at the default
    tuned_params: Params = Field(default_factory=dict)  # the values to choose from
    own_training: Params = Field(default_factory=dict)

    @property
    def name(self) -> tuple[str, str, float, str]:
        """Its values of `CELL` in the results."""
        return self.sampling.dataset, self.sampling.scenario, self.sampling.c, self.setting

    def form(self, method: str) -> Form:
        return forms(self.plugins)[method]

    def training_of(self, method: str) -> Training:
        own = self.own_training.get(self.form(method).spec.name) if self.own_training else None
        return Training(**{**self.training.model_dump(), **own}) if own else self.training

    def network_plugin(self, method: str) -> Plugin | None:
        network = self.form(method).spec.settings(self.training_of(method)).network
        return None if network in NETWORKS else plugin_with_network(self.plugins, network)

    def rates_for(self, method: str) -> tuple[float, ...]:
        """The learning rates that it chooses from."""
        return self.tuning if "learning_rate" in self.form(method).spec.reads else ()

    def runtime_of(self, method: str, runtime: Runtime) -> Runtime:
        return runtime if "runtime" in self.form(method).spec.needs else Runtime()

    def identity(
        self, method: str, seed: int, *, data: str, features: str, training_rows: int, runtime: Runtime
    ) -> dict[str, Any]:
        """All that a run's numbers depend on, and nothing else. Its digest is the run's key.

        Settings at their default are left out, so that adding one leaves old keys valid.
        """
        spec, _, plugin = self.form(method)
        identity = {
            "version": TRAINING_VERSION,
            "data": data,
            "features": features,
            "scenario": self.sampling.scenario,
            "c": self.sampling.c,
            "method": method,
            "seed": seed,
            **self.sampling.changes,
            **self.model_dump(mode="json", include={"given_prior", "labelling"}, exclude_defaults=True),
            **spec.settings(self.training_of(method)).model_dump(mode="json", exclude_defaults=True),
            **self.runtime_of(method, runtime)._asdict(),
        }
        if plugin:
            identity["plugin"] = plugin.checksum
        if "network" in identity and identity["network"] not in NETWORKS:
            identity["network_plugin"] = plugin_with_network(self.plugins, identity["network"]).checksum
        if spec.version != 1:
            identity["method_version"] = spec.version
        if self.params.get(spec.name):
            identity["params"] = self.params[spec.name]
        # Where the protocol drops rows, the split's size is not known before it is drawn.
        if self.sampling.sample_size and (self.sampling.sample_size < training_rows or self.sampling.changes):
            identity["sample_size"] = self.sampling.sample_size
        if is_estimated(self.given_prior):
            identity["prior_version"] = PRIOR_VERSION
        if self.rates_for(method):
            identity["tuning"] = list(self.tuning)
            identity.pop("learning_rate", None)
        if spec.name in self.tuned_params:
            identity["tuned_params"] = self.tuned_params[spec.name]
        if self.selection:
            identity["selection"] = {
                "version": SELECTION_VERSION,
                "by": self.selection.by,
                "trials": self.trial_count(method),
                "search": self.search[spec.name],
                "shared": self.chooser(method) != method,
            }
        return identity

    def chooser(self, method: str) -> str:
        """The form whose trials choose this one's setting."""
        spec = self.form(method).spec
        is_shared = self.selection and self.selection.shared and spec.has_forms and self.trial_count(method) > 1
        return f"{spec.name}_{self.sampling.scenario}" if is_shared else method

    def trial_count(self, method: str) -> int:
        """A method with nothing to draw has one."""
        return self.selection.trials if self.selection and self.search[self.form(method).spec.name] else 1

    def drawn(self, method: str, seed: int, trial: int) -> dict[str, Any]:
        spec = self.form(method).spec
        return draw(spec, self.search[spec.name], seed, trial)

    def at_trial(self, method: str, seed: int, trial: int) -> "Cell":
        """With the values that `selection` draws, and nothing left to choose."""
        spec = self.form(method).spec
        drawn = self.drawn(method, seed, trial)
        own = {key: drawn.pop(key) for key in list(drawn) if key in spec.params.model_fields}
        params = spec.params(**self.params.get(spec.name, {}) | own)
        changes = {
            "params": {spec.name: params.model_dump(mode="json", exclude_defaults=True)},
            "own_training": {spec.name: self.own_training.get(spec.name, {}) | drawn},
        }
        return self.model_copy(update={**changes, "selection": None})

    def tuning_trials(self, method: str) -> list["Cell"]:
        """One for each combination of what the method chooses from. None if it is not tuned."""
        spec = self.form(method).spec
        tuned = self.tuned_params.get(spec.name, {})
        if not (tuned or self.rates_for(method)):
            return []
        trials = []
        for rate, *values in product(self.rates_for(method) or [None], *tuned.values()):
            params = spec.params(**self.params.get(spec.name, {}), **dict(zip(tuned, values, strict=True)))
            changes: dict[str, Any] = {"tuning": (), "tuned_params": {}}
            changes["params"] = {spec.name: params.model_dump(mode="json", exclude_defaults=True)}
            if rate:
                changes["training"] = self.training.model_copy(update={"learning_rate": rate})
            trials.append(self.model_copy(update=changes))
        return trials


def cells(study: Study, datasets: Iterable[str] | None = None) -> Iterator[Cell]:
    """By default, of the datasets that the study trains."""
    plugins = {str(plugin.file): plugin.checksum for plugin in load_plugins(study.plugins)}
    points = study.points
    for dataset in study.own_datasets if datasets is None else datasets:
        is_table = study.catalog[dataset].kind == "tabular"
        conditions = [study.conditions_for(dataset).at(point) for point in points]
        grid = product(study.scenarios, [BY_COUNTS, *study.label_frequencies], zip(points, conditions, strict=True))
        for scenario, c, (point, given) in grid:
            if (c == BY_COUNTS) != bool(given.n_labeled):
                continue
            drawn: dict[str, Any] = {"dataset": dataset, "scenario": scenario, "c": c, "sample_size": given.sample_size}
            yield Cell(
                sampling=Sampling(**drawn, **given.changes, seeds=tuple(seed_list(study.seeds))),
                methods=study.methods_at(scenario, c),
                training=given.training if is_table else given.training.model_copy(update={"compress_tails": False}),
                curves=study.has_curves(dataset, scenario, c),
                setting=point.setting,
                given_prior=given.given_prior,
                labelling=given.labelling,
                tuning=tuple(sorted(study.tuning.learning_rate)) if study.tuning else (),
                plugins=plugins,
                params=study.changed(given.params),
                tuned_params=study.tuning.params if study.tuning else {},
                own_training=study.own_training_at(point),
                selection=study.selection,
                search=study.search_at(point),
                metric=study.metric,
                save=study.save,
            )
