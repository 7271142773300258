"""What the jobs' processes must find, and what they ask a cluster for beside memory and time."""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any, NamedTuple

from pulab._support import runtime
from pulab._support.resources import PACKAGE
from pulab.pipeline import gpus
from pulab.study.config.study import Study
from pulab.study.storage.folders import runtime_file, stored_runtime

GPU_FLAG = re.compile(r"--gres[= ]\S*gpu|--gpus|(?<![\w-])-G")  # of sbatch


class Devices(NamedTuple):
    """What a local run makes of this machine's GPUs."""

    has_gpu: bool = False
    note: str = ""  # why a GPU stays unused
    fault: str = ""  # why the study cannot train here


def prepare() -> None:
    os.environ["PULAB_PACKAGE"] = str(PACKAGE)  # for envs/pulab.post-deploy.sh
    # torch would hand some operations of an encoder or a plug-in to Triton, which needs gcc and Python's headers.
    os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")
    # glibc would return a network's activations to the system after each step, and fetch them again page by page.
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(256 * 2**20))
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(32 * 2**20))  # the most that it allows
    # Snakemake puts the interpreter's path into shell commands unquoted. Its bare name needs no quotes.
    if os.name == "posix" and shlex.quote(sys.executable) != sys.executable:
        interpreter = Path(sys.executable)
        os.environ["PATH"] = f"{interpreter.parent}{os.pathsep}{os.environ['PATH']}"
        sys.executable = interpreter.name


def share_gpus(workflow: Any, study: Study) -> Devices:
    """Decide once which GPUs a local run's jobs claim and see.

    A GPU takes one job at a time, unless `--resources gpu=N` says otherwise.
    """
    is_local = not (workflow.remote_exec or workflow.resource_settings.nodes)
    if not is_local or study.device == "cpu" or (study.device == "auto" and not runtime.has_gpu()):
        return Devices()
    found = gpus.find_gpus()
    began = stored_runtime(study)
    stays_on_cpu = began is not None and began.device == "cpu"
    usable = [] if stays_on_cpu else found.usable
    os.environ[gpus.GPUS] = ",".join(usable)
    faults = "; ".join(found.faults)
    if usable:
        if "gpu" not in workflow.global_resources:
            workflow.register_resource("gpu", len(usable))
        return Devices(has_gpu=True, note=faults and f"Not using every GPU: {faults}.")
    if found.usable:
        advice = f"To train all its runs again on the GPU, delete {runtime_file(study).parent}/."
        return Devices(note=f"This study began on the CPU, and goes on there. {advice}")
    if study.device == "cuda":
        return Devices(fault=f"{faults}; go on where there is a GPU, or set device: cpu")
    return Devices(note=f"Using the CPU: {faults}.")


def gpu_request(resource_settings: Any, rule: str) -> dict[str, int]:
    """A study on CUDA asks for its GPU itself, since `--set-resources` replaces all of a profile's.

    SLURM refuses a second request, so a user's own, in its other spellings, is left alone.
    """
    given = {**(resource_settings.default_resources or {}), **resource_settings.overwrite_resources.get(rule, {})}
    extra = str(given["slurm_extra"].raw) if "slurm_extra" in given else ""
    return {} if "gres" in given or GPU_FLAG.search(extra) else {"gpu": 1, "tasks": 1}
