"""What an earlier invocation may have left behind: damaged files, and Snakemake's lock."""

import shlex
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from pulab._support.caching import is_whole
from pulab._support.files import read_json
from pulab.encoders.model_files import size_of
from pulab.pipeline.plan import Plan


def damaged_outputs(plan: Plan) -> Iterator[tuple[Path, str]]:
    """Each output that is damaged or points to something that is, with the damaged file."""
    outputs = [(stage, output) for stage in plan.jobs for output in plan.outputs(stage)]
    for stage, output in [*outputs, ("runtime", plan.runtime), ("collected", plan.collected)]:
        if Path(output).exists() and (damaged := _damaged(stage, output)):
            yield Path(output), damaged


def _damaged(stage: str, output: str) -> str | None:
    if not is_whole(output):
        return output
    if stage in ("samples", "cell", "runtime"):
        return None
    content = read_json(output)
    if stage == "model":
        return None if size_of(Path(content["folder"])) == content["size"] else content["folder"]
    if stage == "collected":
        return next((f for f, size in content.items() if Path(f).exists() and Path(f).stat().st_size != size), None)
    if stage == "features":  # a training job reads both
        files = [content["features"]["path"], content["dataset"]["labels"]]
    else:
        files = [content["inputs"], content["labels"]]
    return next((file for file in files if not is_whole(file)), None)


def is_locked(plan: Plan) -> bool:
    locks = Path(".snakemake", "locks").glob("*.output.lock")
    return any(f"{plan.out}/" in lock.read_text(encoding="utf-8") for lock in locks)


def lock_advice(plan: Plan) -> str | None:
    """The command that clears a lock on this study's files, if there is one."""
    if not is_locked(plan):
        return None
    command = [str(Path(sysconfig.get_path("scripts"), "pulab")), "run", "--unlock", "--directory", str(Path.cwd())]
    return f"If no study is running in this folder, a killed one left its lock. Clear it with\n  {shlex.join(command)}"
