"""Faults of a config file that are gone once it is loaded: its size, its syntax, a key given twice."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from pulab._support import limits
from pulab.errors import InputError


def check_yaml(file: Path) -> None:
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = limits.CONFIG_DEPTH + 1  # a value is a level too
    try:
        if file.stat().st_size > limits.CONFIG_BYTES:
            raise InputError(f"{file} is larger than the limit of {limits.CONFIG_BYTES} bytes; is it the config?")
        config = yaml.load(file.read_text(encoding="utf-8"))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    except MarkedYAMLError as error:
        raise InputError(_explain(error, file)) from None
    except InputError:
        raise
    except (YAMLError, ValueError) as error:
        raise InputError(f"{file}: not valid YAML ({' '.join(str(error).split())})") from None
    if not isinstance(config, dict):
        raise InputError(f"{file} holds no keys; write lines such as 'datasets: [wine]'")
    _check_size(config, file)


def _explain(error: Any, file: Path) -> str:
    place = f"{file}, line {error.problem_mark.line + 1}" if error.problem_mark else file
    if isinstance(error, MaxDepthExceededError):
        return f"{place}: nested deeper than the limit of {limits.CONFIG_DEPTH}"
    if isinstance(error, DuplicateKeyError):
        return f"{place}: {' '.join(error.problem.split())}; keep one"
    return f"{place}: not valid YAML ({error.problem}); check indents, quotes and brackets"


def _check_size(config: dict[Any, Any], file: Path) -> None:
    """A few lines of aliases can stand for endlessly many values."""
    values: list[Any] = [config]
    for value in values:
        if isinstance(value, dict | list):
            values += [*value, *value.values()] if isinstance(value, dict) else value
        if len(values) > limits.CONFIG_VALUES:
            raise InputError(f"{file}: more values than the limit of {limits.CONFIG_VALUES}")
