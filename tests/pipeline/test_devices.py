"""Which GPUs a study takes, and what it asks a cluster for."""

import os
import platform
import re
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import small_study
import torch
from support import ROOT, snakemake, write_files

from pulab._support import hardware, runtime
from pulab.pipeline import environment, gpus
from pulab.pipeline.gpus import GPUs
from pulab.study.config.study import Study


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {**os.environ})


STEPS = """
from resource import RUSAGE_SELF, getrusage
for step in range(3):
    before = getrusage(RUSAGE_SELF).ru_minflt
    [bytearray(b"x") * 2**20 for layer in range(32)]
print(getrusage(RUSAGE_SELF).ru_minflt - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc reads these settings")
def test_a_job_keeps_the_memory_of_one_step_for_the_next(monkeypatch):
    def page_faults():
        return int(subprocess.check_output([sys.executable, "-c", STEPS], env=os.environ))

    monkeypatch.setattr(os, "environ", {"PATH": os.environ["PATH"]})
    monkeypatch.setattr(sys, "executable", sys.executable)
    usual = page_faults()
    environment.prepare()
    assert page_faults() < usual / 10


def test_a_driver_that_is_too_old_for_torch_is_named(monkeypatch, caplog):
    def init():
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 12020).")

    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.backends.cuda.is_built", lambda: True)
    monkeypatch.setattr("torch.cuda.init", init)
    monkeypatch.setattr(hardware, "has_gpu", lambda: False)
    assert (hardware.resolve("auto", "fp32").device, caplog.text) == ("cpu", "")
    monkeypatch.setattr(hardware, "has_gpu", lambda: True)
    assert hardware.resolve("auto", "fp32").device == "cpu"
    assert "found version 12020" in caplog.text and "update the driver" in caplog.text


def test_a_full_gpu_does_not_hide_the_others(monkeypatch):
    def ones(size, device):
        if device == "cuda:0":
            raise RuntimeError("CUDA error: out of memory")
        return torch.zeros(size)

    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 3)
    monkeypatch.setattr("torch.cuda.mem_get_info", lambda gpu: ([0, 2e8, 7e10][gpu], 8e10))
    monkeypatch.setattr("torch.ones", ones)
    first, second, third = hardware.gpu_faults()
    assert "fill GPU 0" in first and "fill GPU 1" in second and third is None


def test_usable_gpus_keep_the_names_that_the_user_gave_them(monkeypatch):
    os.environ["CUDA_VISIBLE_DEVICES"] = "3,5"
    answer = subprocess.CompletedProcess([], 0, stdout='a warning\n["full", null]\n')
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: answer)
    assert gpus.find_gpus() == (["5"], ["full"])


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_driver_alone_is_no_gpu(tmp_path, monkeypatch):
    write_files(tmp_path, {"bin/nvidia-smi": b""})
    (tmp_path / "bin/nvidia-smi").chmod(0o755)
    path = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    printed = snakemake(tmp_path, {"datasets": "wine"}, "--dry-run", environment=path)
    assert "Using the CPU: this machine has a GPU, but torch" in printed


@pytest.mark.parametrize(
    "began, usable, seen, note",
    [
        (None, ["1"], "1", "Not using every GPU: full"),
        ("cuda", ["1"], "1", "Not using every GPU: full"),
        ("cpu", ["1"], "", "began on the CPU, and goes on there"),
        (None, [], "", "Using the CPU: full"),
        ("cuda", [], "", "Using the CPU: full"),
    ],
)
def test_jobs_claim_a_gpu_if_and_only_if_they_see_one(tmp_path, monkeypatch, began, usable, seen, note):
    monkeypatch.setattr(runtime, "has_gpu", lambda: True)
    monkeypatch.setattr(gpus, "find_gpus", lambda: GPUs(usable, ["full"]))
    if began:
        stored = f'{{"device": "{began}", "precision": "fp32"}}'
        write_files(tmp_path, {"results/t/work/runtime_auto_auto.json": stored.encode()})
    claimed = {}
    workflow = SimpleNamespace(remote_exec=False, resource_settings=SimpleNamespace(nodes=None))
    workflow.global_resources, workflow.register_resource = claimed, claimed.__setitem__
    devices = environment.share_gpus(workflow, Study(name="t"))
    with gpus.taking_a_gpu():
        assert os.environ["CUDA_VISIBLE_DEVICES"] == seen
    assert (devices.has_gpu, claimed) == ((True, {"gpu": 1}) if seen else (False, {}))
    assert note in devices.note


def test_jobs_spread_over_the_usable_gpus():
    os.environ[gpus.GPUS] = "3,5"

    def start(jobs):
        jobs.enter_context(gpus.taking_a_gpu())
        return os.environ["CUDA_VISIBLE_DEVICES"]

    with ExitStack() as long:
        with ExitStack() as short:
            assert [start(long), start(short), start(long)] == ["3", "5", "3"]
        assert start(long) == "5"


@pytest.mark.parametrize(
    "flags, gpus, shown",
    [
        (["--profile=gpu", "--set-resources", "train:runtime=240"], True, 1),
        (["--profile", "gpu", "--config", "seeds=1"], True, 1),
        (["--profile=slurm"], False, 0),
        (["--profile=slurm", "--config", "device=cuda", "--set-resources", "train:gres=gpu"], False, 1),
        (["--profile=gpu", "--set-resources", "train:gres='gpu:a100:2'"], False, 2),
        (["--profile=gpu", "--set-resources", "train:slurm_extra='--mail-type=END'"], True, 1),
        (["--profile=gpu", "--set-resources", "train:slurm_extra='--gpus=1'"], False, 1),
    ],
)
def test_which_training_jobs_ask_for_a_gpu(tmp_path, flags, gpus, shown):
    small_study.prepare(tmp_path)
    # A rule's message hides its resources from a dry run.
    script = "import sys, snakemake.cli, snakemake.jobs, pulab.cli; "
    # In one write, since Snakemake logs to the same pipe from another thread.
    script += "say = lambda *words: sys.stdout.write('asks %s %s\\n' % words); "
    script += "snakemake.jobs.Job.log_info = lambda job, **_: say(job.name, job.resources.get('gpu')); "
    script += "pulab.cli.main(sys.argv[1:])"
    command = [sys.executable, "-c", script, "run", "small.yaml", "--dry-run", *flags, "--", "collect"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True, stderr=subprocess.STDOUT)
    asked = dict(re.findall(r"asks (\w+) (\d+|None)", printed))
    assert re.findall(r"^train .* (\d)$", printed, re.MULTILINE)[-1] == str(shown)
    assert (asked["train"], asked["tabulate"], asked["sample"]) == ("1" if gpus else "None", "None", "None")


def test_a_dry_run_for_a_cluster_shows_each_kind_of_jobs_memory_and_time(tmp_path):
    catalog = {"mine": {"hub": "me/mine", "kind": "tabular", "positive": 1}}
    flags = "--dry-run", "--profile", ROOT / "profiles/slurm", "--set-resources", "embed:runtime=77"
    printed = snakemake(tmp_path, {"datasets": ["mnist", "mine"], "catalog": catalog}, *flags)
    table = printed[printed.index("Each job asks the cluster") :].splitlines()[2:7]
    rows = {rule: own for rule, *own in (re.split(r"\s{2,}", line) for line in table)}
    assert rows["runtime"] == ["1", "1200", "10", "1", "0"]
    assert (rows["tabulate"][1:3], rows["embed"][2]) == (["?", "?"], "77")
    jobs, memory, minutes, *_ = rows["train"]
    assert jobs == "20" and minutes.endswith(", ?")
    features = 70_000 * 10_780 * 4 / 1e6
    assert features < int(memory.removesuffix(", ?")) < 2 * features
    assert "'mine'" in table[-1]
