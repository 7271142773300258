"""Start a one-node SLURM, send a study to it, cancel a job on the way, and compare with a local run.

Needs root, and Debian's slurm-wlm and munge. The cluster lives in a temporary folder and ends with the script.
"""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar
from unittest import mock

import small_study

# The GPU is only a name, which is enough to see what a job asks for.
CONFIG = """
ClusterName=pulab
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MinJobAge=3600
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000 Gres=gpu:1 State=UNKNOWN
PartitionName=main Nodes=ALL Default=YES State=UP
"""
# There is no accounting database here, and jobs take seconds.
FLAGS = ["--slurm-status-command", "squeue", "--slurm-no-account", "--slurm-init-seconds-before-status-checks", "1"]
Found = TypeVar("Found")


@contextmanager
def one_node_slurm() -> Iterator[None]:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        ports = [_free_port(), _free_port()]
        Path(folder, "slurm.conf").write_text(CONFIG.format(host=socket.gethostname(), folder=folder, ports=ports))
        Path(folder, "gres.conf").write_text("Name=gpu File=/dev/null\n")
        Path(folder, "munge.key").write_bytes(os.urandom(128))
        # The plugin clears SLURM_CONF before it calls srun.
        Path(folder, "srun").write_text(f'#!/bin/sh\nSLURM_CONF={folder}/slurm.conf exec {shutil.which("srun")} "$@"\n')
        Path(folder, "srun").chmod(0o755)
        variables = {"SLURM_CONF": f"{folder}/slurm.conf", "PATH": f"{folder}:{os.environ['PATH']}"}
        stack.enter_context(mock.patch.dict(os.environ, variables))

        def start(*command: str) -> None:
            daemon = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            stack.callback(daemon.terminate)

        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        _wait_for(Path(folder, "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        _wait_for(lambda: "idle" in subprocess.run(["sinfo"], capture_output=True, text=True).stdout)
        yield


def jobs() -> list[dict[str, str]]:
    lines = subprocess.check_output(["scontrol", "--oneliner", "show", "job"], text=True).splitlines()
    return [dict(field.split("=", 1) for field in line.split() if "=" in field) for line in lines if "JobId" in line]


def run_and_cancel_a_job(folder: Path, *flags: str) -> None:
    """Cancel a training job once some of its runs are stored."""

    def training_job() -> str | None:
        running = [job for job in jobs() if job["JobState"] == "RUNNING" and "rule_train" in job["Comment"]]
        return running[0]["JobId"] if running and any(folder.glob("results/_runs/*/*.json")) else None

    with (folder / "workflow.log").open("w") as log:
        workflow = subprocess.Popen(small_study.command(*flags, *FLAGS), cwd=folder, stdout=log, stderr=log)
        try:
            job = _wait_for(lambda: training_job() or workflow.poll() is not None)
            if isinstance(job, str):
                subprocess.run(["scancel", job], check=True)
            if workflow.wait(600):
                logs = [folder / "workflow.log", *folder.glob(".snakemake/slurm_logs/**/*.log")]
                raise RuntimeError("".join(map(Path.read_text, logs)))
        finally:
            workflow.kill()


def _wait_for(look: Callable[[], Found], seconds: int = 300) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError("SLURM did not get there in time")
        time.sleep(0.2)
    return found


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def main() -> None:
    with TemporaryDirectory() as name:
        small_study.run(local := small_study.prepare(Path(name, "local")))
        for profile, flags in (("slurm", []), ("gpu", ["--config", "device=cpu"])):
            with one_node_slurm():
                run_and_cancel_a_job(folder := small_study.prepare(Path(name, profile)), "--profile", profile, *flags)
                for job in jobs():
                    shown = ("Comment", "JobState", "TimeLimit", "MinMemoryNode", "NumTasks", "TresPerJob")
                    print(*(f"{key}={job.get(key)}" for key in shown))
            print(f"{profile}: the same runs.csv: {small_study.runs_csv(folder) == small_study.runs_csv(local)}\n")


if __name__ == "__main__":
    main()
