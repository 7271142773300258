"""The methods that a study can name, each in its form for a scenario: the built-in ones, and those of its plug-ins."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pulab.core.learner import Spec
from pulab.core.scenarios import Scenario
from pulab.methods.plugins import Plugin, load_plugins
from pulab.methods.registry import SPECS, discover

BUILT_IN = {**SPECS, **discover("pulab.classifier.methods", "*.py")}


class Form(NamedTuple):
    spec: Spec
    assumed: Scenario | None  # None for a reference, which is told the true scenario
    plugin: Plugin | None


def forms(plugin_files: Iterable[str | Path] = ()) -> dict[str, Form]:
    """By id, such as nnpu_ss."""
    plugins = {name: plugin for plugin in load_plugins(plugin_files) for name in plugin.specs}
    specs = {**BUILT_IN, **{name: plugin.specs[name] for name, plugin in plugins.items()}}
    return {
        method_id: Form(spec, assumed, plugins.get(name))
        for name, spec in specs.items()
        for method_id, assumed in spec.forms.items()
    }
