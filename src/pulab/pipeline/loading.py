"""Turn what Snakemake was given into a checked study, or into a one-line message."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pulab._support.resources import CONFIG
from pulab._support.schema import explain
from pulab._support.yaml_file import check_yaml
from pulab.errors import InputError
from pulab.pipeline.plan import RESULTS
from pulab.study.config import Study, built_in


def load_study(config: Mapping[str, Any], files: Sequence[str | Path] = ()) -> Study:
    """Check `config`, which came from `files`. With no file it amends config/config.yaml."""
    for file in files or [CONFIG / "config.yaml"]:
        check_yaml(Path(file))
    base = {"name": _name_of(files[-1])} if files else {"name": "study", **built_in("config")}
    try:
        return Study.model_validate({**base, **config})
    except ValidationError as error:
        raise InputError(" ".join(": ".join(explain(error)).split())) from None


def check_record(study: Study) -> None:
    """Refuse a `from_record` of another experiment now, and not after the training."""
    if study.from_record and study.from_record.resolve().is_relative_to((RESULTS / study.name).resolve()):
        raise InputError("this study would write over that record; give it another 'name'", key="from_record")
    if study.recorded_datasets:
        from pulab.study.excerpt import excerpt  # pandas is slow to import

        excerpt(study)


def _name_of(file: str | Path) -> str:
    return re.sub(r"[^\w.-]+", "_", Path(file).stem, flags=re.ASCII).lstrip("_.-")[:64] or "study"
