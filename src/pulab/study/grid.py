"""The grid of a study: cells, the runs in them, and the key that names a run."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from pydantic import Field

from pulab._support.runtime import Runtime
from pulab._support.schema import Section
from pulab._support.versions import PRIOR_VERSION, TRAINING_VERSION
from pulab.core.scenarios import Scenario
from pulab.core.settings import Training
from pulab.methods.plugins import load_plugins
from pulab.study.config import Study
from pulab.study.forms import Form, forms
from pulab.study.sweep import Labelling


class Sampling(Section):
    """What decides the samples of one (dataset, scenario, c)."""

    dataset: str
    scenario: Scenario
    c: float
    seeds: int
    sample_size: int | None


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
    params: dict[str, dict[str, Any]] = Field(default_factory=dict)  # by method's name, where not at the default

    def form(self, method: str) -> Form:
        return forms(self.plugins)[method]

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
            **self.model_dump(mode="json", include={"given_prior", "labelling"}, exclude_defaults=True),
            **spec.settings(self.training).model_dump(mode="json", exclude_defaults=True),
            **self.runtime_of(method, runtime)._asdict(),
        }
        if plugin:
            identity["plugin"] = plugin.checksum
        if spec.version != 1:
            identity["method_version"] = spec.version
        if spec.name in self.params:
            identity["params"] = self.params[spec.name]
        if self.sampling.sample_size and self.sampling.sample_size < training_rows:
            identity["sample_size"] = self.sampling.sample_size
        if self.given_prior == "estimated":
            identity["prior_version"] = PRIOR_VERSION
        if self.rates_for(method):
            identity["tuning"] = list(self.tuning)
            identity.pop("learning_rate", None)
        return identity

    def with_learning_rate(self, rate: float) -> "Cell":
        training = self.training.model_copy(update={"learning_rate": rate})
        return self.model_copy(update={"training": training, "tuning": ()})


def cells(study: Study) -> Iterator[Cell]:
    plugins = {str(plugin.file): plugin.checksum for plugin in load_plugins(study.plugins).values()}
    params = study.changed_params
    points = study.points
    for dataset in study.datasets:
        is_table = study.catalog[dataset].kind == "tabular"
        conditions = {point.setting: study.conditions_for(dataset).at(point) for point in points}
        for scenario, c, (setting, given) in product(study.scenarios, study.label_frequencies, conditions.items()):
            yield Cell(
                sampling=Sampling(
                    dataset=dataset, scenario=scenario, c=c, seeds=study.seeds, sample_size=given.sample_size
                ),
                methods=study.methods,
                training=given.training if is_table else given.training.model_copy(update={"compress_tails": False}),
                curves=study.has_curves(dataset, scenario, c),
                setting=setting,
                given_prior=given.given_prior,
                labelling=given.labelling,
                tuning=tuple(sorted(study.tuning.learning_rate)) if study.tuning else (),
                plugins=plugins,
                params=params,
            )
