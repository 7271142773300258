"""A digest of a method that has no file, such as one in a notebook. It enters the keys of the method's runs.

It covers the user's code and every value that this code can reach, and a library's code by name alone. Comments, line
numbers and the order in which cells ran do not count.
"""

import dis
import hashlib
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel

from pulab._support.files import DIGEST_LENGTH
from pulab._support.resources import PACKAGE
from pulab.errors import InputError, first_line

LIBRARIES: list[Any] = [PACKAGE, sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
# Every neural method reads these, and they came after the first keys were stored. Their values enter a key apart.
LATER_SETTINGS = {"steps", "schedule", "learning_rate_warm_up", "milestones", "milestone_factor"}


def fingerprint(method: Any) -> str:
    try:
        return _digest(method)
    except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"{method.name} uses an object whose content cannot enter a run's key ({first_line(error)}); "
            "make that object inside the method, or put the method in a file"
        ) from error


def _digest(value: Any) -> str:
    stream = BytesIO()
    Describer(stream).dump(value)
    return hashlib.sha256(stream.getvalue()).hexdigest()[:DIGEST_LENGTH]


class Describer(pickle.Pickler):
    """Writes an object's content, code included, for a checksum.

    Its output is only hashed, and never loaded. Pickle itself would write a function as its name.
    """

    def __init__(self, stream: BytesIO) -> None:
        super().__init__(stream, protocol=4)
        self.fast = True  # no memo, so that equal values count alike whether or not they are one object
        self.seen: dict[Any, int] = {}

    def persistent_id(self, value: Any) -> Any:
        """What stands for a value that pickle would name, refuse, or write differently in each process."""
        match value:
            case FunctionType() | type() | ModuleType():
                if value in self.seen:
                    return [self.seen[value]]
                self.seen[value] = len(self.seen)
                return _definition(value)
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable]
            case frozenset() if value >= {"hidden", "epochs"}:  # the training settings that a `Spec` reads
                return sorted(map(_digest, value - LATER_SETTINGS))
            case set() | frozenset():
                return sorted(map(_digest, value))
            case torch.Tensor():
                return [str(value.dtype), np.ascontiguousarray(value.detach().cpu().double())]
            case property():
                return [value.fget, value.fset]
            case cached_property():
                return [value.func]
        # Such as a static method, or a function under `cache`.
        is_wrapper = callable(value) or isinstance(value, classmethod)
        return [value.__wrapped__] if is_wrapper and hasattr(value, "__wrapped__") else None


def _definition(value: Any) -> list[Any]:
    if isinstance(value, ModuleType):
        return [value.__name__] if _is_library(value) else [_attributes(value)]
    module = sys.modules.get(value.__module__)
    if isinstance(value, type):
        is_from_exec = value.__module__ == "builtins" and "__module__" in vars(value)
        if _is_library(module) and not is_from_exec:
            return [value.__module__, value.__qualname__]
        fields = value.model_fields if issubclass(value, BaseModel) else {}
        defaults = {name: field.get_default(call_default_factory=True) for name, field in fields.items()}
        return [value.__bases__, _attributes(value), defaults]
    is_library = _is_library(module) and value.__globals__ is getattr(module, "__dict__", None)
    if is_library and value.__globals__.get(value.__name__) is value:
        return [value.__module__, value.__name__]
    captured = [cell.cell_contents for cell in value.__closure__ or ()]
    if is_library:  # such as what `algorithm_spec` makes of the user's class
        return [value.__module__, value.__qualname__, captured]
    used = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
    return [value.__code__, value.__defaults__, value.__kwdefaults__, captured, used]


def _attributes(owner: Any) -> dict[str, Any]:
    """Return the attributes of a class or module, without Python's own bookkeeping."""
    return {
        name: value
        for name, value in vars(owner).items()
        if isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))
    }


def _names(code: CodeType) -> Iterator[str]:
    """The global variables that it reads."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_library(module: ModuleType | None) -> bool:
    if not module or module.__name__ == "__main__":
        return False
    file = getattr(module, "__file__", None)
    return not file or any(Path(file).resolve().is_relative_to(Path(folder).resolve()) for folder in LIBRARIES)
