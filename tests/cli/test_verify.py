"""`pulab verify`, on a small leaderboard with a record."""

import shutil
from dataclasses import replace

import pytest
import yaml
from support import example

from pulab import load_results, run_study
from pulab.study.storage.record import add_to_record
from pulab.study.storage.results import Results

BOARD = {"name": "board", "version": 3, "datasets": "breast_cancer", "scenarios": "ss", "seeds": 2, "curves": []}
BOARD |= {"label_frequencies": [0.3, 0.7], "wrong_forms": [0.7], "record": "kept", "precision": "fp32"}
BOARD |= {"training": {"hidden": 8, "epochs": 3, "learning_rate": 0.01}, "selection": {"trials": 2, "shared": True}}
VERIFY = "verify mine.py results/board --board board.yaml"


@pytest.fixture(scope="module")
def submitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("submitted")
    (folder / "board.yaml").write_text(yaml.safe_dump(BOARD))
    (folder / "mine.py").write_text(example("own-methods.md", "LEAKY = ")[0])
    run_study(BOARD, folder, progress=False)
    add_to_record(Results.read(folder / "results/board"), folder / "kept")
    run_study(BOARD | {"add": "mine.py", "developed_on": {"leaky": "breast_cancer"}}, folder, progress=False)
    return folder


@pytest.fixture
def folder(submitted, tmp_path):
    return shutil.copytree(submitted, tmp_path, dirs_exist_ok=True) / "results/board"


def edit(folder, change, hardware=None):
    results = Results.read(folder)
    origins = results.origins.assign(hardware=hardware or results.origins["hardware"])
    replace(results, runs=change(results.runs), origins=origins).write(folder)


def raised(by, method="leaky"):
    return lambda runs: runs.assign(accuracy=runs["accuracy"] + by * runs["method"].str.startswith(method))


def test_an_honest_submission_is_verified_and_its_rivals_are_the_records(pulab, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("pulab.report.outputs.write_outputs", lambda results, out: out)  # it is slow, and tested apart
    edit(folder, raised(-0.2, "nnpu"))
    printed = pulab(f"{VERIFY} --out checked")
    assert "has all 6 runs of the design in board.yaml, and the 6 that were trained again agree" in printed
    checked, recorded = (load_results(tmp_path / name).runs for name in ("checked", "kept"))
    assert checked.query("method < 'm'")["key"].nunique() == 6
    assert checked.query("method > 'm'")["accuracy"].tolist() == recorded["accuracy"].tolist()
    assert Results.read(tmp_path / "checked").config["developed_on"] == {"leaky": ["breast_cancer"]}


@pytest.mark.parametrize(
    "change, hardware, message",
    [
        (raised(0.001), None, "6 runs give other numbers on the same hardware"),
        (raised(0.03), "Another CPU", "its accuracy is on average 3.0 points above the rerun's"),
        (lambda runs: runs.query("seed == 0 or c == 0.3"), None, "2 of its 6 runs are lacking"),
        (lambda runs: runs.replace({"seed": {1: 7}}), None, "3 of its runs are not in the design"),
    ],
)
def test_edited_results_are_refused(pulab, folder, change, hardware, message):
    edit(folder, change, hardware)
    assert message in pulab(VERIFY, succeeds=False)


def test_another_machine_may_round_otherwise(pulab, folder):
    edit(folder, raised(0.004), "Another CPU")
    assert "Verified" in pulab(f"{VERIFY} --samples 1")


@pytest.mark.parametrize(
    "file, old, new, message",
    [
        ("mine.py", "0.1", "0.2", "holds no runs of mine.py as it is now"),
        ("board.yaml", "epochs: 3", "epochs: 4", "holds leaky_ss on breast_cancer with"),
        ("board.yaml", "version: 3", "version: 4", "made for version 3 of the leaderboard, not 4"),
        ("kept/study.json", '"checksum": "', '"checksum": "0', "has breast_cancer with other data than the record"),
    ],
)
def test_other_code_settings_or_data_are_refused(pulab, folder, tmp_path, file, old, new, message):
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    assert message in pulab(VERIFY, succeeds=False)


def test_a_leaderboard_that_is_not_built_in_must_be_named(pulab, folder):
    assert "--board" in pulab("verify mine.py results/board", succeeds=False)
