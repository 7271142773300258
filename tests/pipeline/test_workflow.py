"""The workflow from end to end, on small data with no network. test_docs.py runs it on texts and images."""

import os
import shutil
import signal
import subprocess
import sys
from itertools import takewhile

import pytest
import small_study
import yaml
from support import ROOT, SMALL, gaussians, snakemake, stored_runs, write_files

from pulab import run_study
from pulab._support import versions
from pulab.pipeline.plan import Plan
from pulab.study.config.study import Study, built_in


@pytest.fixture
def folder(tmp_path):
    gaussians().to_parquet(tmp_path / "table.parquet")
    return tmp_path


def test_the_workflow_and_run_study_give_the_same_file_and_train_nothing_twice(finished_study, tmp_path):
    theirs = shutil.copytree(finished_study[0], tmp_path / "theirs")
    run_study(theirs / "small.yaml", tmp_path / "ours")
    assert small_study.runs_csv(tmp_path / "ours") == small_study.runs_csv(theirs)

    before = small_study.stored(theirs)
    run_study({**yaml.safe_load(small_study.NARROW), "name": "small", "seeds": 1}, theirs)
    assert small_study.runs_csv(theirs) != small_study.runs_csv(finished_study[0])
    small_study.run(theirs, "collect", "--forcerun", "train")
    assert small_study.runs_csv(theirs) == small_study.runs_csv(finished_study[0])
    assert small_study.stored(theirs) == before


def test_the_papers_cells_are_each_in_one_job_and_a_gpu_gets_far_fewer_jobs():
    on_cpus, on_gpus = (Plan(Study(**built_in("paper"), device=device)).cells for device in ("cpu", "cuda"))
    for jobs in (on_cpus, on_gpus):
        names = [cell.name for job in jobs.values() for cell in job]
        assert len(names) == len(set(names)) == 18 * 2 * 5
    assert {len(job) for job in on_cpus.values() if job[0].sampling.dataset == "mnist"} == {1}
    assert 4 * len(on_gpus) < len(on_cpus)


@pytest.mark.parametrize("version", [name for name in vars(versions) if "_VERSION" in name])
def test_a_finished_job_does_not_outlive_a_version_of_the_code(monkeypatch, version):
    study = Study(name="t", datasets="wine")
    before = Plan(study).outputs("runs")
    for module in ("pipeline.plan", "datasets.location"):
        monkeypatch.setattr(f"pulab.{module}.{version}", 99, raising=False)
    assert not set(before) & set(Plan(study).outputs("runs"))


def test_jobs_are_sized_for_a_plug_in_alone_beside_a_record(tmp_path):
    (tmp_path / "mine.py").write_text("from pulab.methods import NNPU\nMINE = NNPU._replace(name='mine')")
    config = built_in("paper") | {"datasets": "credit", "seeds": 1, "plugins": [tmp_path / "mine.py"]}
    alone = config | {"methods": ["mine_ss"]}
    beside = config | {"methods": ["mine_ss", "nnpu_ss", "nnpu_cc", "pan_ss", "pan_cc"]}
    jobs = [
        len(Plan(Study(**keys)).cells) for keys in (alone, beside | {"record": tmp_path}, beside | {"record": None})
    ]
    assert jobs[0] == jobs[1] < jobs[2]


def test_a_plug_ins_fault_is_one_line_that_stops_no_other_run_and_no_users_file_is_lost(folder):
    loss = "lambda scores, *_: scores.sum() * float(open('weight').read())"
    (folder / "mine.py").write_text(f"from pulab.methods import Method\nM = Method('mine', {loss})")
    config = {**SMALL, "add": "mine.py"}
    summary = "results/small/summary.txt"
    printed = snakemake(folder, config, summary, succeeds=False)
    assert "Traceback" not in printed and "some runs are marked as failed" in printed.splitlines()[-1]
    assert (folder / summary).read_text("utf-8").count("mine.py, line 2: FileNotFoundError") == 1
    assert len(stored_runs(folder)) == 2

    theirs = folder / "results/small/tables/notes.txt"
    for file in (theirs, folder / "weight"):
        file.write_text("1")
    snakemake(folder, config, "collect", summary)
    assert "Failed" not in (folder / summary).read_text("utf-8") and len(stored_runs(folder)) == 4
    assert theirs.exists()


def test_a_bad_config_stops_before_any_job(folder):
    printed = snakemake(folder, {"datasets": ["wien"]}, succeeds=False)
    assert printed.splitlines()[1:] == ["Error in the config: datasets: unknown dataset 'wien'; did you mean 'wine'?"]
    assert not (folder / "results").exists()


def test_the_config_beside_the_snakefile_is_read_and_named(tmp_path):
    """In another clone than the one that pulab was installed from."""
    for name in ("workflow", "envs", "profiles"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "Snakefile", tmp_path)
    write_files(tmp_path, {"config/config.yaml": b"{name: edited, datasets: wine, seeds: 1}"})
    command = [sys.executable, "-m", "snakemake", "--dry-run"]
    printed = subprocess.check_output(command, cwd=tmp_path, stderr=subprocess.STDOUT, text=True)
    assert "Study edited: 20 runs" in printed and str(tmp_path / "config/config.yaml") in printed


def test_a_prior_below_the_observed_labeled_share_stops_the_workflow(folder):
    table = gaussians()
    table.assign(seen=table["label"] * (table.index % 4 < 2)).to_parquet(folder / "table.parquet")
    entry = SMALL["catalog"]["table"] | {"labeled": "seen", "scenario": "ss", "prior": 0.05}
    printed = snakemake(folder, {**SMALL, "catalog": {"table": entry}}, "collect", succeeds=False)
    assert "catalog.table.prior: the prior 0.05 is below the labeled share" in printed
    assert stored_runs(folder) == {}


def test_what_cannot_be_downloaded_is_named_with_the_remedy(folder):
    printed = snakemake(folder, {"datasets": ["beans"]}, "download", "--keep-going", succeeds=False)
    model, dataset = sorted({line for line in printed.splitlines() if line.startswith("Error: ")})
    assert "dataset beans: cannot download" in dataset
    assert "<data_dir>/beans/train.parquet" in dataset
    assert "MBZUAI/swiftformer-xs" in model
    assert "encoders: {image: FOLDER}" in model
    assert "Traceback" not in printed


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
    assert not any(": done" in line for line in before)
    assert "without training" in before[-1]
    assert stored_runs(folder) == {}
    assert (folder / "results/_reference/paper/comparison/cells_accuracy.csv").exists()
    assert (folder / "results/_reference/paper/report.html").exists()


@pytest.mark.parametrize("flags, at_once", [([], 1), (["--resources", "gpu=2"], 2)])
def test_local_jobs_take_turns_on_a_gpu(folder, flags, at_once):
    """The GPU is only claimed to be there, so the jobs train on the CPU. Each notes how many others it meets."""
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
    script = "import sys, pulab.cli, pulab.pipeline.gpus as gpus, pulab._support.runtime as runtime; "
    script += "runtime.has_gpu = lambda: True; gpus.find_gpus = lambda: gpus.GPUs(['0'], []); "
    script += "pulab.cli.main(sys.argv[1:])"
    command = [sys.executable, "-c", script, "run", "study.yaml", "--cores", "2", *flags, "--", "collect"]
    subprocess.run(command, cwd=folder, check=True)
    assert max(file.name for file in folder.glob("met_*")) == f"met_{at_once}"
