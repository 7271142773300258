"""Turn what Snakemake was given into a checked study, or into a one-line message."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pulab.errors import InputError, suggest
from pulab.schema import BadKey
from pulab.study.config import Study, built_in
from pulab.study.yaml_file import check_yaml


def load_study(config: Mapping[str, Any], files: Sequence[str | Path] = ()) -> Study:
    """Check `config`, which came from `files`. With no file it amends the quick study."""
    for file in files:
        check_yaml(Path(file))
    base = {"name": _name_of(files[-1])} if files else built_in("config")
    try:
        return Study.model_validate({**base, **config})
    except ValidationError as error:
        raise InputError(_one_line(error.errors()[0])) from None


def _name_of(file: str | Path) -> str:
    return re.sub(r"[^\w.-]+", "_", Path(file).stem, flags=re.ASCII).lstrip("_.-")[:64] or "study"


def _one_line(fault: Any) -> str:
    keys = [part for part in fault["loc"] if isinstance(part, str) and part != "[key]"]
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, BadKey):
        keys.append(cause.key)

    if cause:
        message = str(cause)
    elif fault["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", fault["ctx"]["expected"])
        message = f"unknown value {fault['input']!r}; {suggest(fault['input'], choices)}"
    elif fault["type"] == "missing":
        message = "this key is required"
    elif fault["type"] == "too_short":
        message = "needs at least one value"
    elif fault["type"] in ("model_type", "dict_type"):
        message = f"expected keys with values, got {fault['input']!r}"
    else:
        message = f"{fault['msg'].replace('Input should', 'must')}, got {fault['input']!r}"
    return " ".join(f"{'.'.join(keys)}: {message}".split())
