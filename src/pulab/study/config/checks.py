"""Hold a study's keys against each other, its plug-ins and the disk. Each check raises an error that names the key."""

import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pulab._support import limits
from pulab._support.schema import check_distinct, explain
from pulab.core.checks import check_labeled_share
from pulab.core.learner import Spec, split_id
from pulab.core.scenarios import Scenario
from pulab.core.settings import AUGMENTATIONS, NETWORKS, SMALLEST_SIDE, Training
from pulab.datasets.prepared import Dataset
from pulab.datasets.splits import DROPPED, Labels
from pulab.errors import InputError, suggest
from pulab.methods.plugins import load_plugins
from pulab.study.config.known import BUILT_IN, augmentations, labellings, networks, specs, variants_by_id
from pulab.study.config.selection import SEARCHABLE, SHARE, Selection, check_range
from pulab.study.config.study import Study
from pulab.study.config.sweep import LABELLINGS, OBSERVED, SampleConditions, Setting


def check(study: Study) -> None:
    _check_plugins(study)
    _check_names(study)
    _check_frequencies(study)
    _check_size(study)
    _check_variants(study)
    _check_sweep(study)
    _check_params(study)
    _check_tuning(study)
    _check_ranges(study)
    _check_samples(study)
    _check_negatives(study)
    _check_labels(study)
    _check_networks(study)
    _check_paths(study)


def check_prior(name: str, prior: float | None, scenario: Scenario | None, dataset: Dataset) -> None:
    """Refuse an entry's prior that its observed labels rule out. This check has to wait until the data is read.

    The key `given_prior` is not held to it, since it is there to try wrong priors.
    """
    labels = Labels.load(dataset.labels)
    if not (prior and scenario) or labels.labeled is None:
        return
    labeled = labels.labeled[~labels.is_test & (labels.y != DROPPED)]
    try:
        check_labeled_share(prior, labeled.mean(), scenario, slack=1 / len(labeled))
    except InputError as error:
        raise InputError(str(error), key=f"catalog.{name}.prior") from None


def _check_plugins(study: Study) -> None:
    """Refuse a plug-in whose name is taken.

    A plug-in under a built-in name would pass for that method in every table.
    """
    by_kind = [{*BUILT_IN, *variants_by_id()}, {*NETWORKS}, {*AUGMENTATIONS}, {*LABELLINGS, OBSERVED}]
    for plugin in load_plugins(study.plugins):
        ids = {*plugin.specs, *(method for spec in plugin.specs.values() for method in spec.variants)}
        defined = [ids, {*plugin.backbones}, {*plugin.augmentations}, {*plugin.propensities}]
        for taken, names in zip(by_kind, defined, strict=True):
            for name in sorted(taken & names):
                raise InputError(f"{plugin}: the name {name!r} is taken; choose another", key="plugins")
            taken |= names


def _check_names(study: Study) -> None:
    for name in study.recorded_datasets:
        if name not in study.catalog:
            remedy = "start from the config that made the record"
            raise InputError(f"it lacks the recorded {name!r}; {remedy}", key="catalog")
    known = specs(study.plugins)
    _check_known("datasets", "dataset", study.datasets, study.catalog)
    _check_known("methods", "method", study.methods, variants_by_id(study.plugins))
    _check_known("params", "method", study.params, known)
    _check_known("training_by_method", "method", study.training_by_method, known)
    _check_known("tuning", "method", study.tuning.params if study.tuning else (), known)
    _check_known("figures.figure3", "dataset", study.figures.figure3, study.catalog)
    _check_known("figures.figure4", "dataset", [study.figures.figure4], study.catalog)
    _check_known("figures.others", "dataset", study.figures.others, study.catalog)
    if study.name.lower() == "reference":
        raise InputError("results/reference holds the committed record; choose another name", key="name")
    for key, method in {"reference": study.reference, "ours": study.ours}.items():
        if method and method not in study.method_names:
            nearest = suggest(split_id(method).name, study.method_names)
            raise InputError(f"{method!r} is not the name of one of the study's methods; {nearest}", key=key)


def _check_known(key: str, noun: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"unknown {noun} {name!r}; {suggest(name, known)}", key=key)


def _check_frequencies(study: Study) -> None:
    # A dataset with observed labels has its own scenario, and no c.
    scenarios = study.scenarios if any(not study.catalog[name].labeled for name in study.datasets) else ()
    if 1 in study.label_frequencies and "cc" in scenarios:
        fault = "c = 1 leaves cc data with no unlabeled rows"
        raise InputError(f"{fault}; use 0.9, or scenarios: [ss]", key="label_frequencies")
    for key in ("curves", "wrong_forms"):
        for c in getattr(study, key) or ():
            if c not in study.label_frequencies:
                nearest = min(study.label_frequencies, key=lambda other: abs(other - c))
                remedy = f"did you mean {nearest:g}? If you have changed label_frequencies, set {key}=[] too"
                raise InputError(f"c = {c:g} is not in label_frequencies; {remedy}", key=key)
    for scenario, c in product(scenarios, study.label_frequencies):
        if not study.methods_at(scenario, c):
            fault = f"it leaves no method for {scenario} data at c = {c:g}"
            raise InputError(f"{fault}; add a method that assumes the data's scenario", key="wrong_forms")


def _check_size(study: Study) -> None:
    cells = len(study.datasets) * len(study.scenarios) * len(study.label_frequencies)
    if cells > limits.CELLS:
        fault = f"datasets × scenarios × label_frequencies is {cells}, above the limit of {limits.CELLS}"
        raise InputError(f"{fault}; split the study", key="label_frequencies")
    settings = sum(math.prod(map(len, axes.values())) for axes in study.sweep) or 1
    seeds = study.seeds if isinstance(study.seeds, int) else len(study.seeds)
    runs = cells * (settings * len(study.methods) + len(study.variants)) * seeds
    if runs > limits.RUNS:
        fault = f"the study has {runs} runs, above the limit of {limits.RUNS}"
        raise InputError(f"{fault}; split it", key="sweep" if study.sweep else "seeds")


def _check_variants(study: Study) -> None:
    if not study.variants:
        return
    if not study.ours:
        raise InputError(f"say whose variants these are, as in ours: {study.method_names[-1]}", key="variants")
    if study.sweep:
        raise InputError("a study has variants or a sweep; move one of them to a study of its own", key="variants")
    scenarios = {scenario for name in study.datasets for scenario in _scenarios_of(study, name)}
    if not {study.ours, *(f"{study.ours}_{scenario}" for scenario in scenarios)} & set(study.methods):
        remedy = f"add {study.ours}_{min(scenarios)}"
        raise InputError(f"an ablation runs the method that assumes the data's scenario; {remedy}", key="methods")
    for name, changes in study.variants.items():
        if name.strip() in ("", "default"):
            raise InputError(f"{name!r} stands for the full method in runs.csv; choose another name", key="variants")
        _check_variant(study, name, changes)


def _scenarios_of(study: Study, dataset: str) -> Collection[Scenario]:
    observed = study.catalog[dataset].scenario
    return [observed] if observed else study.scenarios


def _check_variant(study: Study, name: str, changes: dict[str, Any]) -> None:
    section = f"variants.{name}"
    if not changes:
        raise InputError("it changes nothing; remove it, since the full method is in the table anyway", key=section)
    parameters = specs(study.plugins)[str(study.ours)].params.model_fields
    for key in changes:
        method, dot, parameter = key.partition(".")
        if dot and method != study.ours:
            raise InputError(f"a variant changes only our method; write {study.ours}.{parameter}", key=section)
        if key in parameters and key not in Setting.model_fields:
            raise InputError(f"name a method's parameter with a dot, as in {study.ours}.{key}", key=section)
        if key in SampleConditions.model_fields.keys() - {"given_prior", "threshold"}:
            raise InputError(f"a variant keeps the full method's samples; vary {key} in a sweep", key=section)
    if "hidden" in changes and changes.keys() & {"width", "depth"}:
        raise InputError("'width' and 'depth' set 'hidden'; give those or this", key=section)
    with _blaming(section):
        for dataset in study.datasets:
            study.conditions_for(dataset).at(Setting.variant(name, changes))


@contextmanager
def _blaming(section: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        key, message = explain(error)
        raise InputError(message, key=f"{section}.{key}") from None
    except ValueError as error:
        raise InputError(str(error), key=section) from None


def _check_sweep(study: Study) -> None:
    if any("hidden" in axes and axes.keys() & {"width", "depth"} for axes in study.sweep):
        raise InputError("'width' and 'depth' set 'hidden'; sweep those or this", key="sweep")
    with _blaming("sweep"):
        check_distinct(tuple(setting.name for setting in study.settings))
        for dataset, setting in product(study.datasets, study.settings):
            study.conditions_for(dataset).at(setting)


def _check_params(study: Study) -> None:
    known = specs(study.plugins)
    for name, given in study.params.items():
        _check_values("params", known[name], given)
    for setting in study.settings:
        _check_known("sweep", "method", setting.params, known)
        for name, given in setting.params.items():
            _check_values(setting.section, known[name], study.params.get(name, {}) | given)


def _check_values(section: str, spec: Spec, given: dict[str, Any]) -> None:
    if given and not spec.params.model_fields:
        fault = "this method has no parameters of its own; see the key 'training'"
        raise InputError(fault, key=f"{section}.{spec.name}")
    try:
        spec.params(**given)
    except ValidationError as error:
        key, message = explain(error)
        raise InputError(message, key=f"{section}.{spec.name}.{key}") from None


def _check_tuning(study: Study) -> None:
    if not study.tuning:
        return
    for key in sorted(study.selection.model_fields_set & {"trials", "ranges"}) if study.selection else ():
        raise InputError("'tuning' gives the trials; remove one of the two", key=f"selection.{key}")
    trainings = (study.training, *study.training_by_method.values(), *study.settings)
    if study.tuning.learning_rate and any("learning_rate" in training.model_fields_set for training in trainings):
        raise InputError("it chooses the learning rate; remove that key wherever else it is set", key="tuning")
    known = specs(study.plugins)
    fixed = [study.params, *(setting.params for setting in study.settings)]
    for name, axes in study.tuning.params.items():
        for key, values in axes.items():
            if any(key in params.get(name, ()) for params in fixed):
                raise InputError("tuning chooses it; remove it wherever else it is set", key=f"tuning.{name}.{key}")
            for value in values:
                _check_values("tuning", known[name], study.params.get(name, {}) | {key: value})


def _check_ranges(study: Study) -> None:
    """Check that each search range belongs to a number of one of the study's methods, and lies within its limits."""
    if not study.selection:
        return
    chosen = [specs(study.plugins)[name] for name in study.method_names]
    known = {*SEARCHABLE, SHARE, *(f"{spec.name}.{key}" for spec in chosen for key in spec.params.model_fields)}
    for name in study.selection.ranges.keys() - known:
        raise InputError(f"no method of the study has it; {suggest(name, known)}", key=f"selection.ranges.{name}")
    for spec in chosen:
        _check_ranges_of(spec, study.selection)


def _check_ranges_of(spec: Spec, selection: Selection) -> None:
    for key in spec.search.keys() - {*SEARCHABLE, *spec.params.model_fields}:
        raise InputError(f"{spec.name} has a range for {key!r}, which is none of its parameters", key="selection")
    for key, ends in selection.ranges_of(spec, fixed=[SHARE]).items():
        section = spec.params if key in spec.params.model_fields else Training
        try:
            for end in check_range(ends):
                section.model_validate({key: end})
        except ValueError as error:
            fault = explain(error)[1] if isinstance(error, ValidationError) else error
            raise InputError(f"{key} of {spec.name}: {fault}", key="selection.ranges") from None


def _check_samples(study: Study) -> None:
    conditions = [study.conditions_for(study.datasets[0]).at(setting) for setting in study.settings]
    for given in conditions:
        if given.n_unlabeled and not given.n_labeled:
            raise InputError("set n_labeled too, or use label_frequencies and sample_size", key="n_unlabeled")
        if given.n_labeled and given.sample_size:
            raise InputError("n_labeled and n_unlabeled give the size; remove this key", key="sample_size")
    if all(given.n_labeled for given in conditions) and "label_frequencies" in study.model_fields_set:
        raise InputError("n_labeled takes its place; remove one of them", key="label_frequencies")


def _check_negatives(study: Study) -> None:
    """Check that known negatives and the methods that use them come together. Without any, PNU is just nnPU."""
    told = [name for name in study.method_names if "negatives" in specs(study.plugins)[name].needs]
    conditions = [study.conditions_for(study.datasets[0]).at(setting) for setting in study.settings]
    if told and all(given.n_negative is None for given in conditions):
        raise InputError(f"{told[0]} learns from known negatives; say how many, or 0 for none", key="n_negative")
    if not told and any(given.n_negative for given in conditions):
        raise InputError("none of the methods uses known negatives; add pnu or pubn", key="n_negative")


def _check_labels(study: Study) -> None:
    """Observed labels leave no room for a key that draws by the true classes."""
    for name, setting in product(study.datasets, study.settings):
        entry = study.catalog[name]
        given = study.conditions_for(name).at(setting)
        key = "sweep.labelling" if "labelling" in setting.model_fields_set else "labelling"
        _check_known(key, "labelling", [given.labelling], [*LABELLINGS, *labellings(study.plugins)])
        if not entry.scenario:
            continue
        drawing = [key for key in ("n_labeled", "train_prior", "n_negative") if getattr(given, key)]
        for key in drawing + ["labelling"] * (given.labelling != "random"):
            raise InputError(f"the labels of {name} were observed, so none are drawn; remove one of the two", key=key)
        if given.given_prior.startswith("x") and not entry.prior:
            raise InputError(f"a factor needs the entry's 'prior', which {name} lacks; give it one", key="given_prior")
        if not study.methods_at(entry.scenario, 0):
            raise InputError(f"it leaves no method for {name}; add an _{entry.scenario} variant", key="wrong_forms")


def _check_networks(study: Study) -> None:
    known = [*NETWORKS, *networks(study.plugins)]
    views = [*AUGMENTATIONS, *augmentations(study.plugins)]
    for dataset, setting in product(study.datasets, study.settings):
        shared = study.conditions_for(dataset).at(setting).training
        for changes in [{}, *study.training_by_method_at(setting).values()]:
            training = shared.model_copy(update=changes)
            _check_known("training.network", "network", [training.network], known)
            _check_known("training.augmentation", "augmentation", [training.augmentation], views)
            _check_network(study, training, dataset)


def _check_network(study: Study, training: Training, dataset: str) -> None:
    has_images = study.catalog[dataset].kind == "image"
    if training.network in SMALLEST_SIDE and not (has_images and study.encoders.image.is_pixels):
        advice = "set encoders: {image: pixels}" if has_images else "use mlp or linear"
        fault = f"{training.network} needs raw pixels, which {dataset} lacks"
        raise InputError(f"{fault}; {advice}", key="training.network")
    if training.network == "mlp" and len(training.dropout) > len(training.hidden):
        raise InputError(f"has more rates than the {len(training.hidden)} hidden layers", key="training.dropout")


def _check_paths(study: Study) -> None:
    if study.data_dir and not study.data_dir.is_dir():
        raise InputError(f"{study.data_dir} is not a folder (looked from {Path.cwd()})", key="data_dir")
    absent = [
        f"catalog.{name}.path: {path} does not exist"
        for name in study.trained_datasets
        for path in (study.entry(name).path or {}).values()
        if not Path(path).expanduser().exists()
    ]
    if absent:
        raise InputError(f"{'; '.join(absent)} (looked from {Path.cwd()})")
