"""Methods from a researcher's own Python file."""

import hashlib
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from pulab._support.files import DIGEST_LENGTH
from pulab.core.scenarios import Scenario
from pulab.errors import InputError, first_line
from pulab.methods import BY_NAME, METHODS, Method, both_forms


class Plugin(NamedTuple):
    file: Path
    checksum: str
    forms: dict[str, tuple[Method, Scenario | None]]


def checksum(file: Path) -> str:
    try:
        return hashlib.sha256(file.read_bytes()).hexdigest()[:DIGEST_LENGTH]
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror} (looked from {Path.cwd()})") from None


def load_plugins(files: Iterable[str | Path]) -> dict[str, Plugin]:
    """Run the files, and return each under the ids of the methods that it defines."""
    found: dict[str, Plugin] = {}
    for plugin in (_load(Path(file), checksum(Path(file))) for file in files):
        for method_id in plugin.forms.keys() & found.keys():
            raise InputError(f"{found[method_id].file} and {plugin.file} both define {method_id}; rename one")
        found.update(dict.fromkeys(plugin.forms, plugin))
    return found


def find_method(method_id: str, files: Iterable[str | Path]) -> tuple[Method, Scenario | None]:
    return METHODS.get(method_id) or load_plugins(files)[method_id].forms[method_id]


@contextmanager
def blaming(files: Iterable[str | Path]) -> Iterator[None]:
    """Turn an exception that passed through one of these files into a message with its line."""
    try:
        yield
    except Exception as error:
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        places += [(error.filename or "", error.lineno)] if isinstance(error, SyntaxError) else []
        own = {Path(file).resolve(): file for file in files}
        for name, line in reversed(places):
            file = own.get(Path(name).resolve())
            if file:
                raise InputError(f"{file}, line {line}: {type(error).__name__}: {first_line(error)}") from None
        raise


@cache
def _load(file: Path, content: str) -> Plugin:
    name = f"pulab_plugin_{content}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file.resolve())
    with blaming([file]):
        # Not imported: Python would trust its bytecode after an edit within the same second.
        exec(compile(file.read_bytes(), module.__file__, "exec"), vars(module))
    methods = {m for m in vars(module).values() if isinstance(m, Method) and m not in BY_NAME.values()}
    if not methods:
        raise InputError(f"{file} defines no method; end it with a line such as MINE = Method('mine', loss)")
    names = [method.name for method in methods]
    for name in names:
        if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name)):
            raise InputError(f"{file}: name the method {name!r} with up to 40 small letters, digits and '_'")
        if name in BY_NAME or names.count(name) > 1:
            raise InputError(f"{file}: the name {name!r} is taken; choose another")
    return Plugin(file, content, both_forms(methods))
