"""Make the virtual environment of `make`, or say at once why this Python cannot work.

It must run on an old Python too, so it uses no syntax newer than 3.6.
"""

import platform
import re
import sys
import venv
from pathlib import Path

OLDEST = (3, 11)
NEWEST_PINNED = (3, 14)  # for which the torch of constraints.txt has a wheel


def fault(version: tuple, system: str, machine: str, is_pinned: bool) -> str:
    if system == "Windows":
        return "pulab does not run on Windows itself. Install WSL, and run make there."
    if (system, machine) == ("Darwin", "x86_64"):
        return "torch has no current release for an Intel Mac. On Apple silicon, use a Python that is built for arm64."
    ours = ".".join(map(str, version))
    if version < OLDEST:
        return f"pulab needs Python 3.11 or later, and this is {ours}. Name another, as in: make PYTHON=python3.12"
    if is_pinned and version > NEWEST_PINNED:
        return (
            f"The pinned packages need Python 3.11 to 3.14, and this is {ours}. Name another, as in: "
            "make PYTHON=python3.12. Or take the newest packages with: make PINS="
        )
    return ""


def version_in(folder: Path) -> tuple:
    """Of the Python in an environment. It is empty if there is none, or if it was left without pip."""
    if not (folder / "bin" / "pip").exists():
        return ()
    found = re.search(r"^version\w* = (\d+)\.(\d+)", (folder / "pyvenv.cfg").read_text(), re.MULTILINE)
    return tuple(map(int, found.groups())) if found else ()


def make(folder: Path, is_pinned: bool) -> None:
    """An environment that can work is kept. One that cannot is cleared, since `venv` would keep its interpreter."""
    machine = platform.system(), platform.machine()
    existing = version_in(folder)
    if existing and not fault(existing, *machine, is_pinned):
        return
    found = fault(sys.version_info[:2], *machine, is_pinned)
    if found:
        sys.exit("Error: " + found)
    venv.create(folder, clear=bool(existing), symlinks=True, with_pip=True)


if __name__ == "__main__":
    make(Path(sys.argv[1]), is_pinned="--pinned" in sys.argv)
