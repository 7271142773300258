"""The grid of a study: cells, the runs in them, and the key that names a run."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from pulab._support.runtime import Runtime
from pulab._support.schema import Section
from pulab._support.versions import PRIOR_VERSIONS, SELECTION_VERSION, TRAINING_VERSION
from pulab.core.learner import Spec
from pulab.core.scenarios import Scenario
from pulab.core.settings import AUGMENTATIONS, NETWORKS, Training
from pulab.datasets.entry import Entry
from pulab.methods.plugins import Plugin
from pulab.study.config.known import Variant, augmentations, labellings, networks, specs, variants_by_id
from pulab.study.config.selection import Candidate, Search, Selection
from pulab.study.config.study import Plugins, Study, seed_list
from pulab.study.config.sweep import (
    OBSERVED,
    ByMethod,
    Conditions,
    Negatives,
    Protocol,
    SampleDesign,
    Setting,
    Threshold,
    is_estimated,
    scaled_prior,
)
from pulab.study.metrics import Metric

BY_COUNTS = 0.0  # in place of c, for a sample whose sizes are given, or whose labels were observed


class Sampling(SampleDesign):
    """What decides the samples of one (dataset, scenario, c)."""

    dataset: str
    scenario: Scenario
    c: float
    seeds: Annotated[tuple[int, ...], BeforeValidator(seed_list)]
    sample_size: int | None
    protocol: Protocol = "paper"

    @property
    def keeps_duplicates_together(self) -> bool:
        """Whether duplicates stay together in every split. The paper's protocol does so at most for the test split."""
        return self.protocol == "safe" and self.split == "copies"

    @property
    def label(self) -> str:
        """The sampling's name among those of one dataset."""
        changes = {"n": self.sample_size, **self.changes}
        if self.protocol == "safe":
            changes["split"] = None if self.keeps_duplicates_together else self.split
        details = (f"{key}{value}".replace("%", "pc") for key, value in changes.items() if value)
        return "_".join([self.scenario, *([str(self.c)] if self.c else []), *details])


class Cell(Section):
    """The runs of one sampling at one setting of the sweep."""

    sampling: Sampling
    methods: tuple[str, ...]
    training: Training
    curves: bool
    has_pixels: bool = False
    setting: str = ""
    given_prior: str = "true"
    threshold: Threshold = "own"  # no part of a key: a run is scored at both
    labelling: str = "random"
    n_negative: int | str = 0
    negatives: Negatives = "random"
    plugins: Plugins = ()
    metric: Metric = "accuracy"  # a stored run must have it
    save: tuple[str, ...] = ()
    searches: dict[str, Search] = Field(default_factory=dict)  # by method's name, for those that have one
    params: ByMethod = Field(default_factory=dict)  # where not at the default
    training_by_method: ByMethod = Field(default_factory=dict)

    @property
    def name(self) -> tuple[str, str, float, str]:
        """The cell's values of `CELL` in the results."""
        return self.sampling.dataset, self.sampling.scenario, self.sampling.c, self.setting

    @property
    def runs(self) -> list[tuple[str, int]]:
        """The method and the seed of each."""
        return list(product(self.methods, self.sampling.seeds))

    def variant(self, method: str) -> Variant:
        # Finding a plug-in's reads its files, and this is called for every run.
        return variants_by_id().get(method) or variants_by_id(self.plugins)[method]

    def has_test_curve(self, method: str) -> bool:
        return self.curves and "callback" in self.variant(method).spec.needs

    def needs_truth(self, method: str) -> bool:
        return "true_classes" in self.variant(method).spec.needs

    @property
    def labelling_plugin(self) -> Plugin | None:
        return labellings(self.plugins).get(self.labelling) if self.plugins else None

    def n_negative_of(self, method: str) -> int | str:
        """Return the number of known negatives that a method gets.

        The other methods' runs are the same with and without known negatives, and so are their keys.
        """
        return self.n_negative if self.n_negative and "negatives" in self.variant(method).spec.needs else 0

    def search_of(self, method: str) -> Search | None:
        return self.searches.get(self.variant(method).spec.name) if self.searches else None

    def training_of(self, method: str) -> Training:
        changes = self.training_by_method.get(self.variant(method).spec.name) if self.training_by_method else None
        return Training(**{**self.training.model_dump(), **changes}) if changes else self.training

    def network_plugin(self, method: str) -> Plugin | None:
        network = self.variant(method).spec.settings(self.training_of(method)).network
        return None if network in NETWORKS else networks(self.plugins)[network]

    def augmentation_plugin(self, method: str) -> Plugin | None:
        name = self.variant(method).spec.settings(self.training_of(method)).augmentation
        return None if name in AUGMENTATIONS else augmentations(self.plugins)[name]

    def runtime_of(self, method: str, runtime: Runtime) -> Runtime:
        return runtime if "runtime" in self.variant(method).spec.needs else Runtime()

    def identity(
        self, method: str, seed: int, *, data: str, features: str, training_rows: int, runtime: Runtime
    ) -> dict[str, Any]:
        """All that a run's numbers depend on, and nothing else. Its digest is the run's key.

        Settings at their default are left out, so that adding one leaves old keys valid.
        """
        spec, _, plugin = self.variant(method)
        settings = spec.settings(self.training_of(method))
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
            **settings.model_dump(mode="json", exclude_defaults=True),
            **self.runtime_of(method, runtime)._asdict(),
        }
        if self.sampling.keeps_duplicates_together:
            identity["protocol"] = self.sampling.protocol
        if self.n_negative_of(method):
            identity |= {"n_negative": self.n_negative, "negatives": self.negatives}
        if plugin:
            identity["plugin"] = plugin.checksum
        if "network" in identity and identity["network"] not in NETWORKS:
            identity["network_plugin"] = networks(self.plugins)[identity["network"]].checksum
        if self.has_pixels and settings.centres_pixels:  # the first version did not
            identity["network_version"] = 2
        if identity.get("augmentation", "none") not in AUGMENTATIONS:
            identity["augmentation_plugin"] = augmentations(self.plugins)[identity["augmentation"]].checksum
        if self.labelling_plugin:
            identity["labelling_plugin"] = self.labelling_plugin.checksum
        if spec.pairs_batches and "steps" in identity:  # fewer epochs then take these steps
            identity["pairs_batches"] = True
        if spec.version != 1:
            identity["method_version"] = spec.version
        if self.params.get(spec.name):
            identity["params"] = self.params[spec.name]
        # Where the protocol drops rows, the split's size is not known before it is drawn.
        if self.sampling.sample_size and (self.sampling.sample_size < training_rows or self.sampling.changes):
            identity["sample_size"] = self.sampling.sample_size
        if is_estimated(self.given_prior):
            identity["prior_version"] = PRIOR_VERSIONS[self.given_prior]
        search = self.search_of(method)
        if search:
            identity["selection"] = {
                "version": SELECTION_VERSION,
                "by": search.by,
                "trials": search.trials,
                "search": search.ranges,
                "shared": self.chooser(method) != method,
                **search.model_dump(mode="json", include={"rates", "values"}, exclude_defaults=True),
            }
        if search and search.rates:
            identity.pop("learning_rate", None)  # a catalog entry's, which no trial has
        return identity

    def chooser(self, method: str) -> str:
        """The variant whose trials choose this one's setting."""
        spec = self.variant(method).spec
        search = self.search_of(method)
        is_shared = search and search.shared and spec.has_forms and search.trials > 1
        return f"{spec.name}_{self.sampling.scenario}" if is_shared else method

    def at(self, method: str, candidate: Candidate) -> "Cell":
        """The cell of a trial: it has the candidate's values, and nothing left to choose."""
        spec = self.variant(method).spec
        changes = {
            "params": {spec.name: _changed(spec, self.params.get(spec.name, {}) | candidate.params)},
            "training_by_method": {spec.name: self.training_by_method.get(spec.name, {}) | candidate.training},
        }
        return self.model_copy(update={**changes, "searches": {}})


def cells(study: Study, datasets: Iterable[str] | None = None) -> Iterator[Cell]:
    """Yield the cells of some datasets, by default of those that the study trains."""
    known = specs(study.plugins)
    settings = study.settings
    searches = {setting.name: _searches(study, setting) for setting in settings}
    for dataset in study.trained_datasets if datasets is None else datasets:
        entry = study.catalog[dataset]
        is_table = entry.kind == "tabular"
        protocol = study.protocol_for(dataset)
        conditions = [(setting, study.conditions_for(dataset).at(setting)) for setting in settings]
        scenarios = [entry.scenario] if entry.scenario else study.scenarios
        for scenario, c, (setting, given) in product(scenarios, [BY_COUNTS, *study.label_frequencies], conditions):
            methods = study.methods_at(scenario, c, setting)
            if not methods or (c == BY_COUNTS) != bool(given.n_labeled or entry.labeled):
                continue
            drawn: dict[str, Any] = {"dataset": dataset, "scenario": scenario, "c": c, "sample_size": given.sample_size}
            params = {name: _changed(known[name], values) for name, values in given.params.items()}
            yield Cell(
                sampling=Sampling(**drawn, **given.changes, seeds=tuple(seed_list(study.seeds)), protocol=protocol),
                methods=methods,
                training=given.training if is_table else given.training.model_copy(update={"compress_tails": False}),
                curves=_has_curves(study, dataset, scenario, c),
                has_pixels=study.encoders.gives_pixels(entry.kind),
                setting=setting.name,
                given_prior=_given_prior(given, entry),
                threshold=given.threshold,
                labelling=OBSERVED if entry.labeled else given.labelling,
                n_negative=given.n_negative or 0,
                negatives=given.negatives,
                plugins=study.plugins,
                params={name: values for name, values in params.items() if values},
                training_by_method=study.training_by_method_at(setting),
                searches=searches[setting.name],
                metric=study.metric,
                save=study.save,
            )


def _given_prior(given: Conditions, entry: Entry) -> str:
    """An entry's prior stands for the true one. Observed labels never bring the true one, which is the truth's."""
    if entry.prior and not is_estimated(given.given_prior):
        return str(round(scaled_prior(entry.prior, given.given_prior), 12))
    return "estimated" if entry.labeled and given.given_prior == "true" else given.given_prior


def baselines(study: Study) -> dict[str, str]:
    """Map each setting to its baseline: the one that changes nothing, or else the first that varies the same keys."""
    known = specs(study.plugins)

    def meaning(dataset: str, setting: Setting) -> tuple[Any, ...]:
        given = study.conditions_for(dataset).at(setting)
        params = {name: _changed(known[name], given.params.get(name, {})) for name in study.method_names}
        return given.model_dump(exclude={"params"}), params, study.training_by_method_at(setting)

    unchanged = (s for s in study.settings if all(meaning(d, s) == meaning(d, Setting()) for d in study.datasets))
    own = next(unchanged, None)
    firsts: dict[frozenset[str], Setting] = {}
    return {
        setting.name: (own or firsts.setdefault(frozenset(axes), setting)).name
        for axes in study.sweep
        for setting in Setting.grid(axes)
    }


def _changed(spec: Spec, params: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters that are not at their default."""
    return spec.params(**params).model_dump(mode="json", exclude_defaults=True)


def _has_curves(study: Study, dataset: str, scenario: Scenario, c: float) -> bool:
    """Decide whether a cell keeps its learning curves.

    A record is committed, so by default a study that has one keeps only the curves that its figures show.
    """
    is_chosen = study.curves != () if c == BY_COUNTS else c in study.curve_frequencies
    keeps_all = study.curves is not None or not study.record
    return is_chosen and (keeps_all or study.figures.show(dataset, scenario))


def _searches(study: Study, setting: Setting) -> dict[str, Search]:
    known = specs(study.plugins)
    searches = {name: _search(study, setting, known[name]) for name in study.method_names}
    return {name: search for name, search in searches.items() if search}


def _search(study: Study, setting: Setting, spec: Spec) -> Search | None:
    """Return a method's search. Without `selection`, one that `tuning` does not name has none."""
    selection = study.selection or Selection()
    rule: dict[str, Any] = {"by": selection.by, "shared": selection.shared}
    if study.tuning:
        rates = tuple(sorted(study.tuning.learning_rate)) if "learning_rate" in spec.reads else ()
        given = study.params.get(spec.name, {})
        values = {
            key: [spec.params(**given | {key: value}).model_dump(mode="json")[key] for value in axis]
            for key, axis in sorted(study.tuning.params.get(spec.name, {}).items())
        }
        return Search(**rule, rates=rates, values=values) if rates or values or study.selection else None
    if not study.selection:
        return None
    fixed = {f"{spec.name}.{key}" for params in (study.params, setting.params) for key in params.get(spec.name, ())}
    return Search(**rule, draws=selection.trials, ranges=selection.ranges_of(spec, fixed | setting.model_fields_set))
