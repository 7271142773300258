"""What the jobs' processes must find, and what they ask a cluster for beside memory and time."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

from pulab._support.resources import PACKAGE
from pulab.pipeline import cards

OWN_GPU_REQUESTS = ("gres", "slurm_extra")


def prepare() -> None:
    os.environ["PULAB_PACKAGE"] = str(PACKAGE)  # for envs/pulab.post-deploy.sh
    # Snakemake puts the interpreter's path into shell commands unquoted. Its bare name needs no quotes.
    if os.name == "posix" and shlex.quote(sys.executable) != sys.executable:
        interpreter = Path(sys.executable)
        os.environ["PATH"] = f"{interpreter.parent}{os.pathsep}{os.environ['PATH']}"
        sys.executable = interpreter.name


def share_cards(workflow: Any, device: str) -> bool:
    """Whether a local run has a GPU. A card takes one job at a time, unless `--resources gpu=N` says otherwise."""
    is_local = not (workflow.remote_exec or workflow.resource_settings.nodes)
    found = cards.usable_cards() if is_local and device != "cpu" else 0
    os.environ[cards.CARDS] = str(found)
    if found and "gpu" not in workflow.global_resources:
        workflow.register_resource("gpu", found)
    return found > 0


def gpu_request(resource_settings: Any, rule: str) -> dict[str, int]:
    """A study on CUDA asks for its GPU itself, since `--set-resources` replaces all of a profile's.

    SLURM refuses a second request, so a user's own, in its other spellings, is left alone.
    """
    given = [*resource_settings.overwrite_resources.get(rule, {}), *(resource_settings.default_resources or {})]
    if any(name in given for name in OWN_GPU_REQUESTS):
        return {}
    return {"gpu": 1, "tasks": 1}
