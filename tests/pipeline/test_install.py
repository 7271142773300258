import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv

import pytest
import slurm
import small_study
import yaml
from support import ROOT, needs_slurm, write_files


def pip(*arguments):
    options = ["--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([sys.executable, "-m", "pip", *arguments, *options], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_pulab_runs_in_an_empty_folder(tmp_path, source):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    pip("wheel", "--wheel-dir", tmp_path, ROOT if source == "wheel" else f"git+{ROOT.as_uri()}")
    # A new environment that borrows this one's libraries, but not its link to the checkout.
    venv.create(tmp_path / "My Projects", symlinks=True)
    (packages,) = tmp_path.glob("My Projects/lib/*/site-packages")
    python = tmp_path / "My Projects/bin/python"
    pip("--python", python, "install", *tmp_path.glob("*.whl"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def pulab(*arguments):
        command = [python.with_name("pulab"), "run", *arguments]
        return subprocess.check_output(command, cwd=folder, stderr=subprocess.STDOUT, text=True)

    folder = small_study.prepare(tmp_path / "empty", "datasets: [wine]\nlabel_frequencies: [0.9]")  # a published cell
    planned = pulab("--dry-run")
    assert str(packages / "pulab" / "Snakefile") in planned
    assert "results/quick/report.html" in planned
    assert (packages / "pulab/profiles/slurm/config.yaml").exists()
    if source == "wheel":
        printed = pulab("small.yaml", "--cores", "2", "--config", "seeds=1", "scenarios=ss")
        assert "The results are in results/small/" in printed
        assert (folder / "results/small/figures/comparison.png").exists()


def test_the_conda_environment_pins_every_dependency_as_the_constraints_do():
    pins = yaml.safe_load((ROOT / "envs/pulab.yaml").read_text())["dependencies"][-1]["pip"]
    constraints = (ROOT / "envs/constraints.txt").read_text().lower().replace("_", "-").splitlines()
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert set(pins) <= set(constraints)
    assert {pin.split("==")[0] for pin in pins} == {re.split("[<>]", d)[0] for d in needed if "plugin" not in d}


def test_a_conda_environment_follows_pulab_to_a_new_place(tmp_path):
    venv.create(tmp_path / "conda", symlinks=True)
    environment = {"PATH": f"{tmp_path}/conda/bin:{os.environ['PATH']}", "PULAB_PACKAGE": f"{tmp_path}/old/pulab"}
    subprocess.run(["sh", ROOT / "envs/pulab.post-deploy.sh"], env=environment, check=True)
    write_files(tmp_path, {f"{place}/pulab/__init__.py": f"print({place!r})".encode() for place in ("old", "new")})
    for place in ("old", "new"):
        environment["PULAB_PACKAGE"] = f"{tmp_path}/{place}/pulab"
        assert subprocess.check_output(["python", "-c", "import pulab"], env=environment, text=True) == f"{place}\n"


@needs_slurm
def test_slurm_gives_the_local_results_although_a_job_is_cancelled(tmp_path):
    small_study.run(local := small_study.prepare(tmp_path / "local"), "collect")
    with slurm.one_node_slurm():
        slurm.run_and_cancel_a_job(folder := small_study.prepare(tmp_path / "cluster"), "collect", "--profile", "slurm")
        jobs = slurm.jobs()
    assert small_study.runs_csv(folder) == small_study.runs_csv(local)
    assert [job["JobState"] for job in jobs].count("CANCELLED") == 1
    assert {job["Comment"].split("_")[1] for job in jobs} == {"runtime", "tabulate", "train"}
    first, retry = (job for job in jobs if job["Comment"] == jobs[-1]["Comment"])
    assert int(retry["MinMemoryNode"][:-1]) == 2 * int(first["MinMemoryNode"][:-1])
    assert retry["TimeLimit"] > first["TimeLimit"]
