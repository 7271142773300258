"""Whatever goes wrong, the next invocation gives the same results and repeats only what was lost."""

import hashlib
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import faults
import pandas as pd
import pytest
import small_study
from small_study import NARROW
from support import gaussians, snakemake

from pulab import run_study
from pulab._support.caching import is_whole
from pulab.datasets.prepared import Dataset, Features, Prepared
from pulab.encoders import model_files
from pulab.errors import InputError
from pulab.pipeline import checks, demands, recovery
from pulab.pipeline.forecast import Forecast
from pulab.pipeline.plan import Plan
from pulab.study.config.grid import cells
from pulab.study.config.loading import checked_study, read_config
from pulab.study.config.study import Study
from pulab.study.storage.results import Results


@pytest.fixture
def undisturbed(finished_study):
    return finished_study[0]


def test_kills_lose_nothing(tmp_path, undisturbed):
    folder = small_study.prepare(tmp_path / "a folder's name", NARROW)
    for seconds in (1.5, 3):
        assert faults.kill_after(folder, seconds)
        small_study.run(folder, "--unlock")
    with subprocess.Popen(small_study.command("--cores", "1"), cwd=folder, start_new_session=True) as workflow:
        runs = len(small_study.stored(folder))
        while len(small_study.stored(folder)) < max(3, runs + 1) and workflow.poll() is None:
            time.sleep(0.05)
        os.killpg(workflow.pid, 9)
    before = small_study.stored(folder)
    assert faults.resume(folder, "collect"), "the lock was not reported"
    assert small_study.runs_csv(folder) == small_study.runs_csv(undisturbed)
    assert before.items() <= small_study.stored(folder).items()


def test_truncated_files_are_made_again(tmp_path, undisturbed):
    folder = shutil.copytree(undisturbed, tmp_path / "copy")
    run = next(folder.glob("results/_runs/*/*.json"))
    patterns = [
        "cache/*/*/*.npy",
        "cache/*/*/*.arrow",
        "results/small/work/runs/*",
        "results/small/work/samples/*_cc_*",
    ]
    for file in {run, folder / "results/small/runs.csv", *(file for p in patterns for file in folder.glob(p))}:
        os.truncate(file, file.stat().st_size // 2)
    before = small_study.stored(folder)
    assert "is damaged" in small_study.run(folder, "collect").stderr
    assert small_study.runs_csv(folder) == small_study.runs_csv(undisturbed)
    assert [file for file, _ in before.items() - small_study.stored(folder).items() if "_runs" in file.parts] == [run]


@pytest.mark.parametrize("name, stages", [("labels.npz", {"dataset", "features"}), ("features.npy", {"features"})])
def test_an_output_that_points_to_a_damaged_file_is_damaged(tmp_path, undisturbed, monkeypatch, name, stages):
    monkeypatch.chdir(shutil.copytree(undisturbed, tmp_path / "copy"))
    os.truncate(next(Path("cache").rglob(name)), 10)
    plan = Plan(checked_study(read_config(Path("small.yaml"))))
    assert {output.parent.name for output, _ in recovery.damaged_outputs(plan)} == stages


@pytest.mark.parametrize("pattern", ["*.npy", "*.npz", "*.arrow", "summary.json"])
def test_a_file_cut_anywhere_is_not_whole(tmp_path, undisturbed, pattern):
    content = (file := next((undisturbed / "cache").rglob(pattern))).read_bytes()
    verdicts = []
    for size in (0, 5, len(content) // 2, len(content) - 2, len(content)):
        (tmp_path / file.name).write_bytes(content[:size])
        verdicts.append(is_whole(tmp_path / file.name))
    assert verdicts == [False] * 4 + [True]


def with_little_space(command, folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    return subprocess.run(command, cwd=folder, capture_output=True, text=True, preexec_fn=limit)


def test_a_failed_write_is_named_and_leaves_nothing_behind(tmp_path, undisturbed):
    folder = small_study.prepare(tmp_path, NARROW)
    done = with_little_space(small_study.command("download"), folder)
    assert "free some space and run again" in done.stderr
    assert "Traceback" not in done.stderr
    run_study(folder / "small.yaml", folder)
    assert small_study.runs_csv(folder) == small_study.runs_csv(undisturbed)


def test_numpys_short_write_counts_as_a_full_disk(tmp_path):
    script = "import numpy; from pulab.pipeline.job import job\nwith job('log'): numpy.save('a', numpy.zeros(10**5))"
    assert "free some space" in with_little_space([sys.executable, "-c", script], tmp_path).stderr


def test_two_studies_share_a_cache_at_once(tmp_path, undisturbed):
    cache = tmp_path / "{odd} $(name); 'x'"
    folders = [small_study.prepare(tmp_path / name, NARROW + f'cache_dir: "{cache}"\n') for name in "ab"]
    script = "import logging, pulab; logging.basicConfig(filename='log', level='INFO'); pulab.run_study('small.yaml')"
    with subprocess.Popen([sys.executable, "-c", script], cwd=folders[0]):
        small_study.run(folders[1], "collect")
    assert {small_study.runs_csv(folder) for folder in folders} == {small_study.runs_csv(undisturbed)}
    assert len(list(cache.glob("features/*/features.npy"))) == 1
    logs = [log.read_text() for log in [folders[0] / "log", *folders[1].glob("results/small/logs/features/*.log")]]
    assert sorted(f"Found in the cache: {cache}/features" in log for log in logs) == [False, True]


def test_a_broken_dataset_and_diverged_runs_are_marked_beside_the_others(tmp_path):
    gaussians().to_csv(tmp_path / "t.csv", index=False)
    good = {"path": "t.csv", "kind": "tabular", "positive": 1}
    catalog = {"good": good, "wild": {**good, "training": {"learning_rate": 1e30}}, "bad": {**good, "positive": 7}}
    grid = {"scenarios": "ss", "label_frequencies": 0.5, "seeds": 2, "training": {"hidden": 8, "epochs": 3}}
    config = {"catalog": catalog, "datasets": list(catalog), "record": "kept", **grid}
    assert "'partial'" in snakemake(tmp_path, config, "--keep-going", succeeds=False)
    printed = snakemake(tmp_path, config, "partial", "record_partial")
    assert "4 of 8 runs are in no mean" in printed
    assert "1 cells of 'bad' failed" in printed
    table = pd.read_csv(tmp_path / "results/study/partial/tables/accuracy_ss_population.csv")
    assert (table["good"].dtype, set(table["wild"]), set(table["bad"])) == (float, {"failed"}, {"missing"})
    runs = pd.read_csv(tmp_path / "results/study/partial/runs.csv").query("dataset == 'wild'")
    assert (set(runs["status"]), runs["accuracy"].count()) == ({"diverged"}, 0)
    record = Results.read(tmp_path / "kept")
    assert (list(record.datasets), [cell["dataset"] for cell in record.missing]) == (["good", "wild"], ["bad"])


@pytest.mark.parametrize(
    "hashed",
    [hashlib.sha256(b"whole"), hashlib.sha1(b"blob 5\0whole"), hashlib.sha256(b"blob 5\0whole")],
    ids=["lfs", "git", "git with SHA-256"],
)
def test_a_damaged_model_file_is_downloaded_again(tmp_path, monkeypatch, hashed):
    blob = tmp_path / hashed.hexdigest()
    blob.write_bytes(b"who")
    (tmp_path / "model.safetensors").symlink_to(blob)

    def snapshot_download(*_, force_download, **__):
        if force_download:
            blob.write_bytes(b"whole")
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    assert model_files.fetch_model("owner/name", "text").size == 5


def test_a_jobs_demands_cover_what_mnist_was_measured_to_need():
    dataset = Dataset("", "", "", "", 60_000, 10_000, 0.5, True, [], [], [], None)
    data = Prepared(dataset, Features("", "", "", 10_780, "fp32"), model_files.ModelFiles("", "", "", None, 0))
    data = demands.Load.of(data)
    cell = next(cells(Study(name="t", datasets="mnist")))
    # From docs/performance.md: the features and 0.5 GB, and 55 ms for a step in fp32.
    memory, minutes = 70_000 * 10_780 * 4 / 1e6 + 500, 20 * 50 * 118 * 0.055 / 60
    demand = demands.for_training(data, [cell])
    assert memory < demand.mem_mb < 2 * memory
    assert 2 * minutes < demand.runtime < 10 * minutes
    assert demands.START_MINUTES < demands.for_training(data, [cell], on_gpu=True).runtime < minutes / 4


def test_too_little_disk_and_a_model_without_weights_show_before_any_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "data/mnist").mkdir(parents=True)
    plan = Plan(Study(name="t", datasets=["mnist", "wine"], data_dir="data", encoders={"image": "empty"}))
    assert "empty holds no weights" in checks.check(Forecast(plan), device_fault="", keeps_going=True)

    plan = Plan(Study(name="t", datasets=["mnist", "wine"], data_dir="data"))
    monkeypatch.setattr(checks, "check_model", lambda *_: None)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2e9))
    with pytest.raises(InputError, match=r"cache needs about 3\.2 GB, and has 2\.0 GB free"):
        checks.check(Forecast(plan), device_fault="", keeps_going=True)
