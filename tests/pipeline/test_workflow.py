"""The workflow from end to end, on small data with no network. test_docs.py runs it on texts and images."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import nullcontext
from itertools import takewhile

import pandas as pd
import pytest
import slurm
import small_study
import torch
import yaml
from support import ROOT, gaussians, needs_slurm, snakemake, write_files

from pulab._support import hardware
from pulab.study.storage.results import Results
from pulab.study.storage.row import RUN

TRAINING = {"hidden": [16, 16], "epochs": 20, "batch_size": 32, "learning_rate": 0.003}
SMALL = {
    "name": "small",
    "catalog": {"table": {"path": "table.parquet", "kind": "tabular", "positive": 1}},
    "datasets": ["table"],
    "scenarios": ["cc"],
    "label_frequencies": [0.5],
    "seeds": 1,
    "training": TRAINING,
}


def stored(folder):
    return {file.stem: file.stat().st_mtime_ns for file in folder.glob("results/_runs/*/*.json")}


def runs_of(folder, name="small"):
    return pd.read_csv(folder / "results" / name / "runs.csv", dtype=str, keep_default_na=False).set_index(
        [*RUN, "test_set"]
    )


@pytest.fixture
def folder(tmp_path):
    gaussians().to_parquet(tmp_path / "table.parquet")
    return tmp_path


def test_the_scheduler_wakes_only_when_a_job_ends(folder):
    printed = snakemake(folder, SMALL | {"label_frequencies": [0.2, 0.5]}, "collect", "--verbose", cores=1)
    assert 0 < printed.count("Resources before job selection") <= printed.count("Finished jobid")


def test_a_grown_study_trains_only_its_new_runs_and_equals_one_run_at_once(folder, tmp_path_factory):
    snakemake(folder, SMALL, "collect")
    before = stored(folder)
    grown = {
        **SMALL,
        "datasets": ["table", "breast_cancer"],
        "label_frequencies": [0.5, 0.2],
        "methods": ["nnpu_ss", "nnpu_cc", "upu_cc"],
        "seeds": 2,
    }
    snakemake(folder, grown, "collect")
    assert len(before) == 2
    assert len(stored(folder)) == 24
    assert before.items() <= stored(folder).items()

    fresh = tmp_path_factory.mktemp("fresh")
    shutil.copy(folder / "table.parquet", fresh)
    reordered = {key: value[::-1] if isinstance(value, list) else value for key, value in grown.items()}
    snakemake(fresh, reordered, "collect", cores=1)
    pd.testing.assert_frame_equal(runs_of(fresh).sort_index(), runs_of(folder).sort_index())

    # One dataset's file is edited. The other gets another γ, which only nnPU reads.
    before = stored(folder)
    gaussians(seed=1).to_parquet(folder / "table.parquet")
    catalog = {**SMALL["catalog"], "breast_cancer": {"training": {"gamma": 0.5}}}
    snakemake(folder, {**grown, "catalog": catalog, "label_frequencies": [0.5]}, "collect")
    runs = runs_of(folder).reset_index()
    kept = runs[runs["key"].isin(before)]
    assert set(kept["dataset"] + " " + kept["method"]) == {"breast_cancer upu_cc"}
    assert len(stored(folder).items() - before.items()) == 10


def test_a_fresh_folder_carries_on_from_the_record_of_another_kind_of_machine(folder):
    config = {**SMALL, "record": "kept", "precision": "auto"}
    theirs = "fp32" if hardware.resolve("auto", "auto").precision == "bf16" else "bf16"
    snakemake(folder, {**config, "precision": theirs}, "record")
    before = runs_of(folder)
    for name in ("results", "cache", ".snakemake"):
        shutil.rmtree(folder / name)
    snakemake(folder, {**config, "seeds": 2}, "record")
    assert len(stored(folder)) == 2
    pd.testing.assert_frame_equal(runs_of(folder).loc[before.index], before)
    assert runs_of(folder)["training_precision"].nunique() == 2
    assert (folder / "kept/runs.csv").read_text() == (folder / "results/small/runs.csv").read_text()


def test_a_bad_config_stops_before_any_job(folder):
    printed = snakemake(folder, {"datasets": ["wien"]}, succeeds=False)
    assert printed.splitlines()[1:] == ["Error in the config: datasets: unknown dataset 'wien'; did you mean 'wine'?"]
    assert not (folder / "results").exists()


def test_what_cannot_be_downloaded_is_named_with_the_remedy(folder):
    printed = snakemake(folder, {"datasets": ["beans"]}, "download", "--keep-going", succeeds=False)
    model, dataset = sorted({line for line in printed.splitlines() if line.startswith("Error: ")})
    assert "dataset beans: cannot download" in dataset
    assert "<data_dir>/beans/train.parquet" in dataset
    assert "MBZUAI/swiftformer-xs" in model
    assert "encoders: {image: FOLDER}" in model
    assert "Traceback" not in printed


def test_data_that_is_not_table_1s_stops_before_any_training(folder):
    write_files(folder, {"data/wine/train.parquet": gaussians().to_parquet()})
    printed = snakemake(folder, {**SMALL, "datasets": ["wine"], "data_dir": "data"}, succeeds=False)
    assert "found 160 training rows" in printed
    assert stored(folder) == {}


def test_the_papers_study_plans_a_job_for_nearly_each_cell_and_far_fewer_on_a_gpu(folder):
    def jobs(*config):
        printed = snakemake(folder, None, "--dry-run", *config, "--configfile", ROOT / "config/paper.yaml")
        return int(re.search(r"^train +(\d+)$", printed, re.MULTILINE)[1])

    assert 170 <= jobs() <= 180
    assert 18 <= jobs("--config", "device=cuda") <= 36


def test_lint_is_clean(folder):
    assert "good condition" in snakemake(folder, None, "--lint")


def test_the_target_for_hypothesis_tests_needs_no_other_job(folder):
    printed = snakemake(folder, None, "hypothesis_testing", "--dry-run")
    assert ["total", "1"] in [line.split() for line in printed.splitlines()]


def test_the_papers_tables_and_figures_come_before_the_quick_study(folder):
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, start_new_session=True, **pipes) as workflow:
        before = list(takewhile(lambda line: "results/_reference/paper/report.html" not in line, workflow.stdout))
        os.killpg(workflow.pid, signal.SIGKILL)
    assert ["_reference/paper" in line for line in before if ": done" in line] == [True] * 3
    assert "without training" in before[-1]
    assert stored(folder) == {}
    assert (folder / "results/_reference/paper/comparison/cells_accuracy.csv").exists()
    assert (folder / "results/_reference/paper/report.html").exists()
    assert sum(file.stat().st_size for file in (ROOT / "results/reference").rglob("*")) < 25e6


@pytest.mark.parametrize(
    "flags, is_limited",
    [
        (["--cores=1"], False),
        (["--cores=1", "--max-jobs-per-timespan=5/1s"], True),
        pytest.param(["--profile=slurm", *slurm.FLAGS], False, marks=needs_slurm),
        pytest.param(["--profile=slurm", *slurm.FLAGS, "--jobs=500"], True, marks=needs_slurm),
    ],
)
def test_the_scheduler_polls_only_for_a_rate_limit_that_can_be_reached(tmp_path, flags, is_limited):
    small_study.prepare(tmp_path)
    script = "import sys, pulab.cli, snakemake.cli; from snakemake.scheduling.job_scheduler import JobScheduler; "
    script += "JobScheduler._schedule_reevalutation = lambda *_: print('polls'); "
    script += "pulab.cli.main(sys.argv[1:])"
    command = [sys.executable, "-c", script, "run", "small.yaml", *flags, "--", "download"]
    with slurm.one_node_slurm() if "--profile=slurm" in flags else nullcontext():
        printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert ("polls" in printed) == is_limited


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_a_study_that_began_on_a_gpu_goes_on_without_one_or_says_why_not(folder, device):
    config = {**SMALL, "device": device, "precision": "fp32"}
    write_files(folder, {f"results/small/work/runtime_{device}_fp32.json": b'{"device": "cuda", "precision": "fp32"}'})
    printed = snakemake(folder, config, "collect", succeeds=device == "auto")
    assert "Traceback" not in printed
    if device == "auto":
        assert "began on a GPU, and goes on with the CPU" in printed
        assert set(runs_of(folder)["device"]) == {"cpu"}
    else:
        assert "or set device: cpu" in printed


def test_a_stacked_study_has_the_keys_and_within_rounding_the_numbers_of_a_single_one(folder, tmp_path_factory):
    (folder / "mine.py").write_text("from pulab.methods import UPU\nMINE = UPU._replace(name='mine')\n")
    config = {
        **SMALL,
        "plugins": str(folder / "mine.py"),
        "scenarios": ["ss", "cc"],
        "methods": ["nnpu_ss", "nnpu_cc", "vpu_cc", "mine_cc", "linear_cc"],
        "seeds": 2,
        "training": {"hidden": 16, "epochs": 5, "batch_size": 32},
        "tuning": {"learning_rate": [1e-9, 0.01]},
        "precision": "fp32",
        "device": "cpu",
    }
    other = tmp_path_factory.mktemp("single")
    shutil.copy(folder / "table.parquet", other)
    snakemake(other, config, "collect")
    snakemake(folder, {**config, "engine": "stacked"}, "collect")
    single, stacked = (Results.read(place / "results/small") for place in (other, folder))
    pd.testing.assert_frame_equal(stacked.runs, single.runs, atol=1e-3)
    pd.testing.assert_frame_equal(stacked.curves, single.curves, atol=1e-3)
    sizes = stacked.origins.merge(stacked.runs, on="key").groupby("method")["stack"].max()
    assert sizes.to_dict() == {"nnpu_ss": 8, "nnpu_cc": 8, "vpu_cc": 4, "mine_cc": 4, "linear_cc": 1}
    assert set(single.origins["stack"]) == {1}


@pytest.mark.parametrize("flags, at_once", [([], 1), (["--resources", "gpu=2"], 2)])
def test_local_jobs_take_turns_on_a_card(folder, flags, at_once):
    """The card is only claimed to be there, so the jobs train on the CPU. Each notes how many others it meets."""
    # A meeting ends the wait, so it can be long enough for a busy machine to start the other job.
    seconds = 120 if at_once == 2 else 6
    plugin = f"""
import os, time, pathlib
from pulab.methods import Spec, Trained

class Meeting:
    def fit(self, data, context):
        own = pathlib.Path(f"running_{{os.getpid()}}")
        own.touch()
        for _ in range({10 * seconds}):
            met = len(list(pathlib.Path().glob("running_*")))
            pathlib.Path(f"met_{{met}}").touch()
            if pathlib.Path("met_2").exists():
                break
            time.sleep(0.1)
        own.unlink()
        return Trained(score=lambda x: x[:, 0])

SPEC = Spec(name="meeting", learner=lambda *_: Meeting(), needs=frozenset({{"runtime"}}), has_forms=False)
"""
    gaussians(seed=1).to_parquet(folder / "twin.parquet")
    catalog = {**SMALL["catalog"], "twin": {**SMALL["catalog"]["table"], "path": "twin.parquet"}}
    config = {**SMALL, "catalog": catalog, "datasets": list(catalog), "plugins": "meeting.py", "methods": "meeting"}
    write_files(folder, {"meeting.py": plugin.encode(), "study.yaml": yaml.safe_dump(config).encode()})
    script = "import sys, pulab.cli, pulab.pipeline.cards as cards, pulab._support.runtime as runtime; "
    script += "runtime.has_card = lambda: True; cards.find_cards = lambda: cards.Cards(['0'], []); "
    script += "pulab.cli.main(sys.argv[1:])"
    command = [sys.executable, "-c", script, "run", "study.yaml", "--cores", "2", *flags, "--", "collect"]
    subprocess.run(command, cwd=folder, check=True)
    assert max(file.name for file in folder.glob("met_*")) == f"met_{at_once}"
