"""Faults of a config file that are gone once it is loaded: its size, its syntax, a key given twice."""

from dataclasses import dataclass, field
from pathlib import Path

import yaml

from pulab._support import limits
from pulab.errors import InputError


@dataclass
class Level:
    """An open list or mapping."""

    anchor: str | None = None
    is_mapping: bool = False
    items: int = 0
    values: int = 1  # all that it holds, with aliases written out
    key_lines: dict[str, int] = field(default_factory=dict)


def check_yaml(file: Path) -> None:
    try:
        if file.stat().st_size > limits.CONFIG_BYTES:
            raise InputError(f"{file} is larger than the limit of {limits.CONFIG_BYTES} bytes; is it the config?")
        text = file.read_text(encoding="utf-8")
        _check_structure(text, file)
        if not isinstance(yaml.safe_load(text), dict):
            raise InputError(f"{file} holds no keys; write lines such as 'datasets: [wine]'")
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{file}{line}: not valid YAML ({error.problem}); check indents, quotes and brackets"
        ) from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{file}: not valid YAML ({' '.join(str(error).split())})") from None


def _check_structure(text: str, file: Path) -> None:
    """Walk the parser's events, so that neither depth nor aliases cost time or stack."""
    levels = [Level()]
    anchored = dict[str | None, int]()
    for event in yaml.parse(text):
        parent = levels[-1]
        line = event.start_mark.line + 1 if event.start_mark else 0
        if isinstance(event, yaml.CollectionStartEvent):
            levels.append(Level(event.anchor, isinstance(event, yaml.MappingStartEvent)))
            anchored[event.anchor] = limits.CONFIG_VALUES  # an alias of an open level is endless
            if len(levels) > limits.CONFIG_DEPTH + 1:
                raise InputError(f"{file}, line {line}: nested deeper than the limit of {limits.CONFIG_DEPTH}")
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            closed = levels.pop()
            parent = levels[-1]
            anchored[closed.anchor] = closed.values
            parent.values += closed.values
        elif isinstance(event, yaml.AliasEvent):
            parent.values += anchored.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            parent.values += 1
            if parent.is_mapping and parent.items % 2 == 0:
                first = parent.key_lines.get(event.value)
                if first:
                    raise InputError(f"{event.value}: given twice in {file}, on lines {first} and {line}; keep one")
                parent.key_lines[event.value] = line
        parent.items += 1
        if parent.values > limits.CONFIG_VALUES:
            raise InputError(f"{file}, line {line}: more values than the limit of {limits.CONFIG_VALUES}")
