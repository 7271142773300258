"""The committed records, held to the keys that their configs give today."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT

from pulab import load_results, run_study
from pulab.datasets.dataset import fetch
from pulab.errors import InputError
from pulab.study.config import grid
from pulab.study.config.study import Study, built_in
from pulab.study.storage import folders
from pulab.study.storage.record import add_to_record, holds, unrecorded
from pulab.study.storage.results import Results

STUDIES = [
    "replication",
    "stand_in",
    "stand_in_pets",
    "stand_in_photos",
    "n1000",
    "capacity",
    "oracle",
]
STUDIES += ["garg", "leaderboard", "natural", "species", "natural_priors", "biased", "priors"]
STUDIES += ["pu_bench_fashion", "image_track"]
# These hold the first versions of LeNet, of Dist-PU, and of an estimator of the prior. The rest is today's.
PARTLY_EARLIER = {
    "pu_bench": {"datasets": ["spambase", "mushroom"]},
    "methods": {"methods": [name for name in built_in("methods")["methods"] if not name.startswith("distpu")]},
    "mistakes": {"sweep": [{"given_prior": [True, "x0.5", "x0.8", "x1.2", "x1.5"]}, {"labelling": ["easy", "hard"]}]},
}


def study(file, **changes):
    return Study(**{**built_in(file), "record": ROOT / built_in(file)["record"], **changes})


@pytest.mark.parametrize("name", STUDIES)
def test_a_record_has_every_run_of_its_config_under_todays_key(name, monkeypatch):
    monkeypatch.chdir(ROOT)  # for a plug-in
    assert unrecorded(study(name)) == []


@pytest.mark.parametrize("name", PARTLY_EARLIER)
def test_a_partly_earlier_record_has_every_run_of_its_config_and_the_rest_under_todays_key(name):
    whole = study(name)
    record = Results.read(whole.record)
    assert all(holds(record, whole, cell, *run) for cell in grid.cells(whole) for run in cell.runs)
    assert unrecorded(study(name, **PARTLY_EARLIER[name])) == []


@pytest.mark.parametrize(
    "name, changes, message",
    [
        ("n1000", {"training": {"epochs": 7}}, "holds nnpu_ss on poem_sentiment with epochs 150, not 7"),
        ("oracle", {"tuning": {"learning_rate": [1, 2]}}, "with tuning '0.0002 0.001 0.005', not '1 2'"),
        ("methods", {"params": {"vpu": {"mixup_alpha": 1}}}, "vpu_ss on 20news with params '', not 'mixup_alpha=1'"),
    ],
)
def test_other_settings_are_refused_with_what_differs(name, changes, message):
    with pytest.raises(InputError, match=message):
        unrecorded(study(name, **changes))


def test_the_records_stay_small_enough_to_commit():
    assert sum(file.stat().st_size for file in (ROOT / "results/reference").rglob("*")) < 25e6


def test_another_version_of_training_is_refused(monkeypatch):
    monkeypatch.setattr(grid, "TRAINING_VERSION", 2)
    with pytest.raises(InputError, match="from another version"):
        unrecorded(study("oracle"))


def test_a_run_of_uncentred_pixels_is_not_taken_for_todays():
    with pytest.raises(InputError, match=r"on mnist .* from another version"):
        unrecorded(study("pu_bench"))


def test_a_dataset_is_unrecorded_until_the_record_has_all_its_runs():
    assert unrecorded(study("n1000", datasets=["wine", "digits"])) == ["digits"]
    assert unrecorded(study("n1000", datasets=["wine", "imdb"], seeds=11)) == ["wine", "imdb"]
    assert unrecorded(study("images", seeds=3, label_frequencies=0.9)) == built_in("images")["datasets"]


@pytest.mark.parametrize("name", ["sms_spam", "credit", "beans"])
def test_the_records_checksums_are_those_of_the_real_data(tmp_path, shared_data, name):
    dataset = fetch(name, Study(name="t", data_dir=shared_data).entry(name), tmp_path)
    recorded = Results.read(ROOT / "results/reference/paper").datasets[name]
    assert (dataset.checksum, dataset.inputs_checksum) == (recorded["checksum"], recorded["inputs_checksum"])


def test_the_command_adds_only_the_datasets_that_a_record_lacks(tmp_path):
    def record(*keys):
        command = [Path(sys.executable).with_name("pulab"), "record", "mine.yaml", "--cores", "2", "--config", *keys]
        return subprocess.check_output(command, cwd=tmp_path, text=True, stderr=subprocess.STDOUT)

    config = "datasets: breast_cancer\nscenarios: ss\nlabel_frequencies: 0.5\nseeds: 1\nmethods: [linear_ss, naive]\n"
    (tmp_path / "mine.yaml").write_text(config + "record: kept\ntraining: {hidden: 4, epochs: 2}")
    first = run_study(tmp_path / "mine.yaml", tmp_path)
    add_to_record(Results.read(tmp_path / "results/mine"), tmp_path / "kept")
    assert record() == "kept has every run of this study.\n"
    printed = record("datasets=[breast_cancer,digits]")
    assert "kept now holds 4 runs of breast_cancer, digits" in printed and "Runs of breast_cancer" not in printed
    assert set(first.runs["key"]) < set(Results.read(tmp_path / "kept").runs["key"])
    runs = Results.read(tmp_path / "kept").runs.query("method == 'linear_ss'")
    assert runs["auc"].min() > 0.85 and runs["epochs"].isna().all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_results_are_read_back_to_the_last_bit(tmp_path, suffix):
    written = Results.read(ROOT / "results/reference/priors")
    written.runs["accuracy"] = np.random.default_rng(0).random(len(written.runs))
    written.write(tmp_path, suffix)
    assert Results.read(tmp_path).runs["accuracy"].tolist() == written.runs["accuracy"].tolist()


def assert_same(ours, theirs):
    for table in ("runs", "curves", "origins", "trials"):
        pd.testing.assert_frame_equal(getattr(ours, table), getattr(theirs, table), check_exact=True)
    assert (ours.configs, ours.datasets, ours.missing) == (theirs.configs, theirs.datasets, theirs.missing)


STORED = sorted(file.parent for file in (ROOT / "tests/release/stored").rglob("runs.csv"))


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_the_compact_form_loses_nothing_of_any_releases_results(tmp_path, folder):
    original = Results.read(folder)
    original.write(tmp_path, ".parquet")
    assert not list(tmp_path.glob("*.csv"))
    assert_same(Results.read(tmp_path), original)


@pytest.mark.parametrize("name", ["natural", "n1000", "capacity"])
def test_a_committed_record_is_compact_and_can_be_written_as_csv(tmp_path, name):
    record = ROOT / "results/reference" / name
    assert {file.suffix for file in record.iterdir()} == {".parquet", ".json"}
    Results.read(record).write(tmp_path)
    assert_same(Results.read(tmp_path), Results.read(record))
    assert len(load_results(record).runs) == len(pd.read_csv(tmp_path / "runs.csv"))


def test_a_new_record_is_compact_only_among_the_committed_ones_and_then_keeps_its_form(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "RECORDS", tmp_path.resolve() / "reference")
    whole = Results.read(ROOT / "results/reference/oracle")
    for place in ("reference/new", "mine"):
        add_to_record(whole.without(["credit"]), tmp_path / place)
    (tmp_path / "reference/new").rename(tmp_path / "moved")
    for place, suffix in (("moved", ".parquet"), ("mine", ".csv")):
        add_to_record(whole, tmp_path / place)
        assert {file.suffix for file in (tmp_path / place).iterdir()} == {suffix, ".json"}
    assert_same(Results.read(tmp_path / "moved"), Results.read(tmp_path / "mine"))


def test_a_users_own_parquet_file_is_no_record(tmp_path):
    (tmp_path / "runs.parquet").write_bytes(b"mine")
    add_to_record(Results.read(ROOT / "results/reference/garg"), tmp_path)
    assert (tmp_path / "runs.parquet").read_bytes() == b"mine" and (tmp_path / "runs.csv").exists()
