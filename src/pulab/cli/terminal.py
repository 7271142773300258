"""Progress and warnings go to standard error, so that a command's answer can be piped."""

import sys
from pathlib import Path

from pulab.errors import InputError


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def warn(text: str) -> None:
    note(f"Warning: {text}.")


def check_output(path: Path, flag: str, *others: Path | None) -> None:
    """Refuse now what would fail, or destroy an input, after the work is done."""
    for other in filter(None, others):
        if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
            raise InputError(f"{flag} would overwrite {other}; name another file")
    if path.is_dir():
        raise InputError(f"{flag}: {path} is a folder; name a file")
    parent = next(folder for folder in path.absolute().parents if folder.exists())
    if not parent.is_dir():
        raise InputError(f"{flag}: {parent} is not a folder; name another place")
