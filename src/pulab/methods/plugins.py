"""Methods and networks from a researcher's own Python file."""

import hashlib
import random
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import combinations
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from pulab._support.files import DIGEST_LENGTH
from pulab.core.learner import Backbone, Spec
from pulab.core.settings import NETWORKS
from pulab.errors import InputError, first_line
from pulab.methods.registry import LOSSES, SPECS
from pulab.training.algorithms.algorithm import Algorithm
from pulab.training.learner import loss_spec
from pulab.training.method import Method

# A method that pulab gained later gives way to a plug-in of its name, so that no user's study breaks.
RESERVED = ("nnpu", "upu", "abspu", "imbalanced_nnpu", "elkan_noto", "vpu", "distpu", "cvir", "naive", "oracle")


class Plugin(NamedTuple):
    file: Path
    checksum: str
    specs: dict[str, Spec]  # by name
    backbones: dict[str, Backbone]

    def afresh(self, seed: int) -> "Plugin":
        """Run the file again, so that a run inherits neither its variables nor random state from an earlier one."""
        import torch

        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002  # a plug-in may draw from it
        torch.manual_seed(seed)
        if checksum(self.file) != self.checksum:
            raise InputError(f"{self.file} was edited while the study was running; start it again")
        return _run(self.file, self.checksum)


def checksum(file: Path) -> str:
    try:
        return hashlib.sha256(file.read_bytes()).hexdigest()[:DIGEST_LENGTH]
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror} (looked from {Path.cwd()})") from None


def load_plugins(files: Iterable[str | Path]) -> list[Plugin]:
    plugins = [_run_once(file, checksum(file)) for file in map(Path, files)]
    for first, second in combinations(plugins, 2):
        for name in (first.specs.keys() & second.specs) | (first.backbones.keys() & second.backbones):
            raise InputError(f"{first.file} and {second.file} both define {name}; rename one")
    return plugins


def plugin_with_network(files: Iterable[str | Path], network: str) -> Plugin:
    return next(plugin for plugin in load_plugins(files) if network in plugin.backbones)


@contextmanager
def blaming(files: Iterable[str | Path]) -> Iterator[None]:
    """Turn an exception that passed through one of these files into a message with its line."""
    try:
        yield
    except Exception as error:
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        own = {Path(file).resolve(): file for file in files}
        for name, line in reversed(places):
            file = own.get(Path(name).resolve())
            if file:
                raise InputError(f"{file}, line {line}: {type(error).__name__}: {first_line(error)}") from None
        raise


def _run(file: Path, content: str) -> Plugin:
    name = f"pulab_plugin_{content}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file.resolve())
    with blaming([file]):
        # Not imported: Python would trust its bytecode after an edit within the same second.
        exec(compile(file.read_bytes(), module.__file__, "exec"), vars(module))
    values = list(vars(module).values())
    specs = _own_specs(values)
    backbones = [value for value in {id(value): value for value in values}.values() if isinstance(value, Backbone)]
    if not (specs or backbones):
        raise InputError(f"{file} defines no method; end it with {_example(values)}")
    _check_names(file, "method", [spec.name for spec in specs], RESERVED)
    _check_names(file, "network", [backbone.name for backbone in backbones], NETWORKS)
    return Plugin(file, content, {spec.name: spec for spec in specs}, {own.name: own for own in backbones})


def _example(values: list[Any]) -> str:
    for value in values:
        if isinstance(value, type) and issubclass(value, Algorithm) and value is not Algorithm:
            return f"a line such as SPEC = algorithm_spec({value.__name__}, name='mine')"
    return "a line such as MINE = Method('mine', loss)"


def _check_names(file: Path, noun: str, names: list[str], taken: tuple[str, ...]) -> None:
    for name in names:
        if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name)):
            raise InputError(f"{file}: name the {noun} {name!r} with up to 40 small letters, digits and '_'")
        if name in taken or names.count(name) > 1:
            raise InputError(f"{file}: the name {name!r} is taken; choose another")


_run_once = cache(_run)


def _own_specs(values: list[Any]) -> list[Spec]:
    built_in = [*SPECS.values(), *LOSSES.values()]
    own = {id(value): value for value in values if not any(value is known for known in built_in)}
    specs = [value for value in own.values() if isinstance(value, Spec)]
    declared = [spec.name for spec in specs]
    losses = {value for value in own.values() if isinstance(value, Method) and value.name not in declared}
    # pulab 0.1.0 trained such a loss with the gradient of the one that it replaced, so those runs must not be reused.
    return specs + [loss_spec(loss, version=2 if loss.has_lost_gradient else 1) for loss in losses]
