"""The user's own modules that a plug-in imports. They enter its key, and are run anew with it."""

import ast
import os
import py_compile
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import invalidate_caches
from itertools import product
from pathlib import Path


def local_modules(plugin: Path) -> dict[str, Path]:
    """Find the modules that a plug-in imports, recursively: beside it, in the working folder, or on PYTHONPATH."""
    roots = _roots(plugin)
    found: dict[str, Path] = {}
    waiting = [("", plugin)]  # each with its package
    for package, file in waiting:
        for name, root in product(_imported(file.read_bytes(), package), roots):
            place = root.joinpath(*name.split("."))
            for module, owner in ((place / "__init__.py", name), (place.with_suffix(".py"), name.rpartition(".")[0])):
                if name not in found and module.is_file():
                    found[name] = module
                    waiting.append((owner, module))
    return found


@contextmanager
def importing_afresh(plugin: Path) -> Iterator[None]:
    """Let a plug-in import its own modules anew.

    Two plug-ins may each have a module of one name, and so may a library.
    """
    modules = local_modules(plugin)
    roots = list(map(str, _roots(plugin))) if modules else []
    for module in modules.values():
        # Python would trust the usual bytecode after an edit within the same second.
        with suppress(OSError):
            py_compile.compile(str(module), invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH, quiet=2)
    invalidate_caches()
    others = {name: sys.modules.pop(name) for name in modules if name in sys.modules}
    sys.path[:0] = roots
    try:
        yield
    finally:
        for root in roots:
            sys.path.remove(root)
        sys.path += [root for root in roots if root not in sys.path]  # for an import within a function
        for name in modules:
            sys.modules.pop(name, None)
        sys.modules.update({name: module for name, module in others.items() if not _is(module, modules[name])})


def _is(module: object, file: Path) -> bool:
    return getattr(module, "__file__", None) == str(file)


def _roots(plugin: Path) -> list[Path]:
    listed = map(Path, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    folders = (folder.absolute() for folder in (plugin.parent, Path(), *listed))
    return [folder for folder in dict.fromkeys(folders) if folder.name not in ("site-packages", "dist-packages")]


@cache
def _imported(source: bytes, package: str) -> list[str]:
    """The full names that could be modules, with the packages above them."""
    names = []
    with suppress(SyntaxError, ValueError):  # running it will say where
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name.split(".") for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                above = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
                parts = [*filter(None, above), *(node.module.split(".") if node.module else [])]
                names += [[*parts, alias.name] for alias in node.names]
    own = (parts for parts in names if parts[0] not in {*sys.stdlib_module_names, "pulab"})
    return sorted({".".join(parts[:end]) for parts in own for end in range(1, len(parts) + 1)})
