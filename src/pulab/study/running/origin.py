"""The software that made a result."""

import platform
import subprocess
from functools import cache
from importlib.metadata import version

from pulab._support.resources import ROOT


@cache
def versions(*packages: str) -> str:
    return ", ".join([f"python {platform.python_version()}", *(f"{name} {version(name)}" for name in packages)])


@cache
def commit() -> str:
    """The checkout's commit, marked if its code was edited. Empty for an installed wheel."""

    def git(*arguments: str) -> str:
        return subprocess.run(["git", "-C", ROOT, *arguments], capture_output=True, text=True).stdout.strip()

    if not (ROOT / ".git").exists():
        return ""
    try:
        edits = git("--no-optional-locks", "status", "--porcelain", "src", "workflow")
        return git("rev-parse", "--short=12", "HEAD") + ("+edits" if edits else "")
    except FileNotFoundError:
        return ""
