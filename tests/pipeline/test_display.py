"""What a user sees of a study: its forecast, its progress, and its end."""

import math
import os
import pty
import re
import shutil
import signal
import subprocess
import termios
import time
from contextlib import suppress
from itertools import dropwhile

import pytest
import small_study
import torch
import yaml
from small_study import NARROW
from support import ROOT, gaussians, png, snakemake, write_files
from torch.utils.flop_counter import FlopCounterMode

from pulab import run_study
from pulab.pipeline import progress
from pulab.pipeline.forecast import Forecast, Work
from pulab.pipeline.plan import Plan
from pulab.pipeline.time_model import Pace
from pulab.study.config.study import Study, built_in
from pulab.training.networks.building import build_network

SLOW = NARROW.replace("epochs: 20", "epochs: 60")
OPENING_LINES = 5  # Snakemake's own, before its first job


def printed(folder, *flags):
    done = small_study.run(folder, *flags)
    return done.stdout + done.stderr


def test_a_log_has_the_forecast_and_then_a_line_for_each_job(finished_study):
    folder, text = finished_study
    assert re.search(
        r"12 runs, of which 0 are stored already\. The other 12 take about .+ on 2 cores, and \d+ MB", text
    )
    done = re.findall(r"done \((\d+) of 6 jobs, (\d+) of 12 runs", text)
    assert [int(job) for job, _ in done] == list(range(1, 7))
    assert (done[0][1], done[-1][1]) == ("0", "12")
    assert len(text.splitlines()) <= OPENING_LINES + len(done) + 3, text  # the forecast, the device and the dataset
    assert "Reason:" in next(folder.glob(".snakemake/log/*.log")).read_text()


def test_a_dry_run_counts_what_another_study_stored_and_changes_nothing(finished_study, tmp_path):
    def files():
        return {file: file.read_bytes() for file in folder.glob("[!.]*/**/*") if file.is_file()}

    folder = shutil.copytree(finished_study[0], tmp_path / "copy")
    os.truncate(next(folder.glob("results/small/work/runs/*")), 10)
    before = files()
    assert "a real run would make it again" in printed(folder, "--dry-run")
    text = printed(folder, "--dry-run", "--config", "name=other", "seeds=5")
    assert "Study other: 20 runs, of which 12 are stored already. The other 8 take" in text
    assert "Reason:" in text
    assert files() == before


def test_a_dry_run_gives_a_short_reason_for_a_changed_setting(finished_study, tmp_path):
    folder = shutil.copytree(finished_study[0], tmp_path / "copy")
    text = printed(folder, "--dry-run", "--config", "metric=auc")
    assert "Params have changed" in text
    assert max(map(len, text.splitlines())) < 1000


def test_snakemakes_own_output_shows_on_request(finished_study, tmp_path):
    folder = shutil.copytree(finished_study[0], tmp_path / "copy")
    assert "Reason: Forced" in printed(folder, "--logger-pulab-details", "--force", "--", "collect")


def test_a_terminal_has_one_bar_and_ctrl_c_ends_with_one_line(tmp_path):
    folder = small_study.prepare(tmp_path, SLOW)
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    command = small_study.command("--cores", "2")
    text = ""
    with subprocess.Popen(command, cwd=folder, stdout=terminal, stderr=terminal, start_new_session=True) as workflow:
        os.close(terminal)
        while not re.search(r"\r\|.*\| [1-9] of 12 runs, about .* left", text):
            text += os.read(screen, 10_000).decode(errors="ignore")
        os.killpg(workflow.pid, signal.SIGINT)
        with suppress(OSError):  # the terminal is gone
            while chunk := os.read(screen, 10_000):
                text += chunk.decode(errors="ignore")
    shown = [line.rpartition("\r")[2] for line in text.split("\r\n")]
    assert workflow.returncode != 0
    assert shown[-2].startswith("Interrupted. Finished runs are kept in results/_runs/")
    assert "Traceback" not in text and "Failed" not in text, shown
    # After Snakemake's opening lines: the forecast, the device, the dataset and that last line. The bar leaves none.
    assert len(list(dropwhile(lambda line: not line.startswith("Study small"), shown[:-1]))) == 4, shown
    assert len(shown[:-1]) <= OPENING_LINES + 4, shown
    stored = len(list(folder.glob("results/_runs/*/[!.]*.json")))
    verb = "is" if stored == 1 else "are"
    assert f"12 runs, of which {stored} {verb} stored" in printed(folder, "--dry-run")


def test_a_dataset_of_unknown_size_is_forecast_again_once_it_is_read(tmp_path):
    gaussians().to_parquet(tmp_path / "t.parquet")
    catalog = {"mine": {"path": "t.parquet", "kind": "tabular", "positive": 1}}
    grid = {"scenarios": "ss", "label_frequencies": 0.5, "seeds": 1, "training": {"hidden": 8, "epochs": 1}}
    text = snakemake(tmp_path, {"catalog": catalog, "datasets": "mine", **grid}, "collect")
    first, second = re.findall("Study study: 2 runs.*", text)
    assert "Time and disk for 'mine' will be added" in first and "take about" not in first
    assert "The other 2 take about" in second
    assert text.index(second) < text.index("Runs of mine")


def test_the_papers_forecast_has_its_runs_and_the_size_of_its_features(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forecast = Forecast(Plan(Study(**built_in("paper"))))
    image_rows = 50_000 + 2 * 60_000 + 21_600 + 4077 + 4838 + 2250 + 1034 + 5912 + 39_300  # with the test splits
    assert (forecast.runs, forecast.stored, forecast.is_final) == (3600, 0, True)
    assert sum(work.disk for work in forecast.work.values()) == pytest.approx(4 * 10_780 * image_rows, rel=0.1)


@pytest.mark.parametrize("study, stored", [("replication", 1800), ("stand_in", 240), ("images", 0)])
def test_a_fresh_clone_counts_the_records_runs_but_no_stand_in_for_the_real_one(tmp_path, monkeypatch, study, stored):
    monkeypatch.chdir(tmp_path)
    assert Forecast(Plan(Study(**{**built_in(study), "record": ROOT / "results/reference/paper"}))).stored == stored


@pytest.mark.parametrize(
    "change, named",
    [({"methods": ["nnpu_ss", "nnpu_cc", "upu_ss"]}, ["They are runs of 'upu_ss'."]), ({"seeds": 11}, [])],
)
def test_the_forecast_names_the_methods_to_train_unless_all_are(tmp_path, monkeypatch, change, named):
    monkeypatch.chdir(tmp_path)
    study = Study(**built_in("replication") | {"datasets": "wine", "record": ROOT / "results/reference/paper"} | change)
    assert [sentence for sentence in Forecast(Plan(study)).sentences() if "runs of '" in sentence] == named


@pytest.mark.parametrize("network, warns", [("own", True), ("mlp", False)])
def test_the_forecast_says_that_it_cannot_size_a_plug_ins_network(tmp_path, monkeypatch, network, warns):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text("from pulab.methods import Backbone\nOWN = Backbone('own', print)")
    study = Study(name="t", datasets="wine", plugins=[tmp_path / "own.py"], training={"network": network})
    assert ("many times as long" in " ".join(Forecast(Plan(study)).sentences())) == warns


def test_the_forecast_of_convolutions_grows_with_the_pixels_and_hardly_with_colour(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Pace, "measure", lambda precision: Pace(1e11))
    shapes = {"grey": (1, 32, 32), "colour": (3, 32, 32), "larger": (1, 64, 64)}
    for name, (channels, *sides) in shapes.items():
        mode = "L" if channels == 1 else "RGB"
        write_files(tmp_path / name, {f"{'ab'[row % 2]}/{row}.png": png(row, sides, mode) for row in range(40)})
    config = {
        "name": "pixels",
        "catalog": {name: {"kind": "image", "path": name, "positive": ["a"]} for name in shapes},
        "encoders": {"image": "pixels"},
        "training": {"network": "cifar_cnn", "epochs": 1000},
    }
    snakemake(tmp_path, config | {"datasets": list(shapes)}, "--until", "embed")
    forecast, counted = {}, {}
    for name, shape in shapes.items():
        study = Study(**config, datasets=name)
        forecast[name] = Forecast(Plan(study)).seconds
        network = build_network(math.prod(shape), shape, study.training, seed=0)
        with FlopCounterMode(display=False) as counter:
            network(torch.zeros(2, *shape))
        counted[name] = counter.get_total_flops()
    for name in ("colour", "larger"):
        assert forecast[name] / forecast["grey"] == pytest.approx(counted[name] / counted["grey"], rel=0.1)


@pytest.mark.parametrize("size, shape", [(None, (3, 24, 20)), (16, (3, 16, 16))])
def test_a_machine_without_a_gpu_sizes_a_gpu_study_of_pixels_after_the_download(tmp_path, monkeypatch, size, shape):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path / "photos", {f"{'ab'[row % 2]}/{row}.png": png(row, (24, 20), "RGB") for row in range(40)})
    config = {
        "name": "pixels",
        "catalog": {"photos": {"kind": "image", "path": "photos", "positive": ["a"]}},
        "datasets": "photos",
        "encoders": {"image": {"model": "pixels", "size": size}},
        "training": {"network": "cnn"},
    }
    plan = Plan(Study(**config, device="cuda"))
    assert Forecast(plan).unsized == {"photos"}
    snakemake(tmp_path, config, "download")
    forecast = Forecast(plan)
    assert forecast.sizes["photos"] == (32, 8, shape)
    assert "take about" in " ".join(forecast.sentences())


def test_the_time_left_follows_the_observed_pace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forecast = Forecast(Plan(Study(name="t", datasets="wine")))
    forecast.work = {job: Work(runs=10, seconds=10_000, keys=[f"{job}{i}" for i in range(10)]) for job in "abcd"}
    forecast.work["features"] = Work(seconds=5000)
    tracker = progress.Progress(forecast, workers=2)
    assert tracker.seconds_left == pytest.approx(22_500, rel=0.01)
    tracker.end_encoding("features")
    assert tracker.seconds_left == pytest.approx(20_000, rel=0.01)
    write_files(tmp_path, {f"results/_runs/{key}/{key}.json": b"{}" for key in ["b0", "b1", "b2", "b3", "b9", "e0"]})
    tracker.count("a", has_finished=True)
    tracker.count("b")
    tracker.started = time.monotonic() - 22_500  # three times the forecast for 15 runs on two cores
    assert (tracker.runs, tracker.seconds_left) == (15, pytest.approx(3 * 25_000 / 2, rel=0.01))


def test_the_forecast_knows_the_keys_that_the_runs_will_get(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = yaml.safe_load(NARROW) | {"datasets": "breast_cancer", "selection": {"trials": 2}, "scenarios": "ss"}
    first = run_study(config | {"seeds": 1})
    keys = {key for work in Forecast(Plan(Study(name="study", **config))).work.values() for key in work.keys}
    assert keys == set(run_study(config).runs["key"]) - set(first.runs["key"]) != set()


@pytest.mark.parametrize("flags, is_limited", [([], False), (["--max-jobs-per-timespan", "1/1s"], True)])
def test_the_scheduler_keeps_only_a_rate_limit_that_can_hold_a_job_back(tmp_path, flags, is_limited):
    """Under any limit it wakes ever more often, and slows a long study."""
    text = snakemake(tmp_path, {"datasets": "wine"}, "download", "--verbose", *flags, cores=2)
    (allowed, *_) = re.findall(r"Resources after job selection: .*'_job_count': (\d+)", text)
    assert (int(allowed) <= 100) == is_limited
