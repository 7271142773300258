"""From a config's keys to a checked study, or to a one-line message."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from pulab._support.resources import CONFIG
from pulab._support.schema import explain
from pulab._support.yaml_file import check_yaml
from pulab.errors import InputError
from pulab.methods.plugins import load_plugins
from pulab.study.config.checks import check
from pulab.study.config.study import Study, built_in

UNNAMED = "study"


def load_study(config: Mapping[str, Any], files: Sequence[str | Path] = ()) -> Study:
    """For the workflow: `config` came from `files`. With no file it amends config/config.yaml."""
    for file in files or [CONFIG / "config.yaml"]:
        check_yaml(Path(file))
    base = {"name": _name_of(files[-1])} if files else built_in("config")
    return checked_study({**base, **config})


def read_config(file: Path) -> dict[str, Any]:
    check_yaml(file)
    return {"name": _name_of(file), **yaml.safe_load(file.read_text(encoding="utf-8"))}


def checked_study(config: Mapping[str, Any]) -> Study:
    try:
        study = Study.model_validate({"name": UNNAMED, **config})
    except ValidationError as error:
        raise InputError(" ".join(": ".join(explain(error)).split())) from None
    for key in ("plugins", "add"):
        try:
            load_plugins(getattr(study, key))
        except InputError as error:
            raise InputError(str(error), key=key) from error.__cause__
    study = _with_added_methods(study) if study.add else study
    check(study)
    return study


def _with_added_methods(study: Study) -> Study:
    """`add` names plug-ins, as `plugins` does, and appends all their methods to the study's."""
    added = (method for plugin in load_plugins(study.add) for spec in plugin.specs.values() for method in spec.forms)
    plugins = tuple(dict.fromkeys([*study.plugins, *study.add]))
    methods = tuple(dict.fromkeys([*study.methods, *added]))
    return study.model_copy(update={"plugins": plugins, "methods": methods, "add": ()})


def _name_of(file: str | Path) -> str:
    return re.sub(r"[^\w.-]+", "_", Path(file).stem, flags=re.ASCII).lstrip("_.-")[:64] or UNNAMED
