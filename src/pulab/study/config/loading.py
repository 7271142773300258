"""From a config's keys to a checked study, or to a one-line message."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pulab._support.files import digest
from pulab._support.resources import CONFIG
from pulab._support.schema import explain
from pulab._support.yaml_file import read_yaml
from pulab.errors import InputError
from pulab.methods.plugins import load_plugins
from pulab.study.config.checks import check
from pulab.study.config.study import Study

UNNAMED = "study"


def load_study(
    given: Mapping[str, Any], files: Sequence[str | Path] = (), default: Path = CONFIG / "config.yaml"
) -> Study:
    """Load the workflow's study. `given` amends the files or, with none, the `default` file."""
    if not files:
        return checked_study({**read_yaml(default), **given})
    parts = [{"name": _name_of(files[-1])}, *(read_yaml(Path(file)) for file in files), given]
    return checked_study(reduce(_amended, parts))


def read_config(file: Path) -> dict[str, Any]:
    return {"name": _name_of(file), **read_yaml(file)}


def _amended(base: Any, changes: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    return {**base, **{key: _amended(base.get(key), value) for key, value in changes.items()}}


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
    """Apply the key `add`. `add` names plug-ins, as `plugins` does, and appends all their methods to the study's."""
    added = (method for plugin in load_plugins(study.add) for spec in plugin.specs.values() for method in spec.variants)
    plugins = tuple(dict.fromkeys([*study.plugins, *study.add]))
    methods = tuple(dict.fromkeys([*study.methods, *added]))
    return study.model_copy(update={"plugins": plugins, "methods": methods, "add": ()})


def _name_of(file: str | Path) -> str:
    """Name a study after its file. If more than spaces are lost, a digest keeps two files' folders apart."""
    stem = unicodedata.normalize("NFC", "_".join(Path(file).stem.split()))
    name = re.sub(r"[^\w.-]+", "_", stem).lstrip("_.-")
    return name if name == stem and len(name) <= 64 else f"{name[:57] or UNNAMED}_{digest(stem)[:6]}"
