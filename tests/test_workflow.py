"""The workflow from end to end, on small data with no network. test_docs.py runs it on texts and images."""

import shutil

import pandas as pd
import pytest
from support import ROOT, gaussians, snakemake, write_files

from pulab.study.results import RUN
from pulab.training import hardware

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
    *_, dataset, model = [line for line in printed.splitlines() if line.startswith("Error: ")]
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


def test_the_committed_record_is_redrawn_without_training(folder):
    printed = snakemake(folder, None, "results/_reference/paper/report.html")
    assert "without training" in printed
    assert stored(folder) == {}
    assert (folder / "results/_reference/paper/comparison/cells_accuracy.csv").exists()
    assert sum(file.stat().st_size for file in (ROOT / "results/reference").rglob("*")) < 10e6


def test_the_papers_study_plans_a_job_for_each_cell(folder):
    printed = snakemake(folder, None, "--dry-run", "--configfile", ROOT / "config/paper.yaml")
    assert ["train", "180"] in [line.split() for line in printed.splitlines()]


def test_lint_is_clean(folder):
    assert "good condition" in snakemake(folder, None, "--lint")


def test_the_target_for_hypothesis_tests_needs_no_other_job(folder):
    printed = snakemake(folder, None, "hypothesis_testing", "--dry-run")
    assert ["total", "1"] in [line.split() for line in printed.splitlines()]
