"""The methods, networks, augmentations and labellings that a study can name: built in, or of its plug-ins."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pulab.classifier import study_methods
from pulab.core.learner import Spec
from pulab.core.scenarios import Scenario
from pulab.methods.plugins import Plugin, load_plugins
from pulab.methods.registry import SPECS

BUILT_IN = {**SPECS, **study_methods.SPECS}


class Variant(NamedTuple):
    """A method under one assumed scenario."""

    spec: Spec
    assumed: Scenario | None  # None for a method that is told the true scenario
    plugin: Plugin | None


def variants_by_id(plugins: Iterable[Path | Plugin] = ()) -> dict[str, Variant]:
    """Return all methods' variants by id, such as nnpu_ss."""
    sources = [(None, BUILT_IN), *((plugin, plugin.specs) for plugin in load_plugins(plugins))]
    return {
        method_id: Variant(spec, assumed, plugin)
        for plugin, by_name in sources
        for spec in by_name.values()
        for method_id, assumed in spec.variants.items()
    }


def specs(plugins: Iterable[Path | Plugin] = ()) -> dict[str, Spec]:
    """Return all methods by name, such as nnpu."""
    return {variant.spec.name: variant.spec for variant in variants_by_id(plugins).values()}


def labellings(plugins: Iterable[Path | Plugin]) -> dict[str, Plugin]:
    """Map each labelling's name to the plug-in that defines it."""
    return {name: plugin for plugin in load_plugins(plugins) for name in plugin.propensities}


def networks(plugins: Iterable[Path | Plugin]) -> dict[str, Plugin]:
    """Map each network's name to the plug-in that defines it."""
    return {name: plugin for plugin in load_plugins(plugins) for name in plugin.backbones}


def augmentations(plugins: Iterable[Path | Plugin]) -> dict[str, Plugin]:
    """Map each augmentation's name to the plug-in that defines it."""
    return {name: plugin for plugin in load_plugins(plugins) for name in plugin.augmentations}
