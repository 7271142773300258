"""The workflow from end to end, on small data with no network."""

import shutil

import numpy as np
import pandas as pd
import pytest
from support import ROOT, gaussians, png, snakemake, write_files

from pulab.study.results import RUN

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
    return pd.read_csv(folder / "results" / name / "runs.csv", dtype=str).set_index([*RUN, "test_set"])


@pytest.fixture
def folder(tmp_path):
    gaussians().to_parquet(tmp_path / "table.parquet")
    return tmp_path


def test_a_table_a_text_and_an_image_dataset_give_every_output(folder, text_model, image_model):
    rng, label = np.random.default_rng(0), np.arange(160) % 2
    texts = ["".join(rng.choice(list("abc" if y else "xyz"), 12)) for y in label]
    pd.DataFrame({"body": texts, "team": np.where(label, "billing", "sales")}).to_parquet(folder / "texts.parquet")
    write_files(
        folder / "images", {f"{'day' if y else 'night'}/{i}.png": png(i // 4 + 180 * y) for i, y in enumerate(label)}
    )
    catalog = {
        **SMALL["catalog"],
        "texts": {"path": "texts.parquet", "kind": "text", "label": "team", "positive": "billing"},
        "images": {"path": "images", "kind": "image", "positive": "day"},
    }
    encoders = {"text": str(text_model), "image": {"model": str(image_model), "size": 32}}
    config = {**SMALL, "catalog": catalog, "datasets": list(catalog), "scenarios": ["ss", "cc"], "encoders": encoders}
    printed = snakemake(folder, config)

    out = folder / "results" / "small"
    runs = pd.read_csv(out / "runs.csv")
    assert list(runs.columns[:11]) == [*RUN, "test_set", "accuracy", "precision", "recall", "f1", "auc"]
    assert len(runs) == 3 * 2 * 2 * 2
    matched = runs[runs["method"] == "nnpu_" + runs["scenario"]]
    assert matched.groupby("dataset")["auc"].mean().min() > 0.9
    assert pd.read_csv(out / "tables/table1.csv")[["Samples", "Features"]].values.tolist() == [
        [160, 2],
        [128, 32],
        [128, 220],
    ]
    tables = [f"tables/{m}_cc_resampled.{s}" for m in ("f1", "precision", "recall") for s in ("csv", "md", "tex")]
    figures = [f"figures/figure{n}.{suffix}" for n in (1, 2, 3, 4) for suffix in ("png", "pdf")]
    assert [name for name in [*tables, *figures, "report.html"] if not (out / name).stat().st_size] == []
    assert not (out / "comparison").exists()
    assert "Accuracy in percent on single-sample data" in printed
    assert "The results are in results/small/" in printed
    for name in ("runs.csv", "origins.csv", "study.json", "report.html"):
        assert str(folder.parent) not in (out / name).read_text(encoding="utf-8")

    before = stored(folder)
    (out / "figures/figure2.png").unlink()
    assert "Runs of" not in snakemake(folder, config)
    assert (out / "figures/figure2.png").exists()
    assert stored(folder) == before

    snakemake(folder, config, "--report", "workflow.html")
    assert "figure4.png" in (folder / "workflow.html").read_text(encoding="utf-8")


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

    # Only nnPU reads γ, and only one dataset is given another.
    before = stored(folder)
    catalog = {**SMALL["catalog"], "breast_cancer": {"training": {"gamma": 0.5}}}
    snakemake(folder, {**grown, "catalog": catalog}, "collect")
    runs = runs_of(folder).reset_index()
    retrained = runs[~runs["key"].isin(before)]
    assert set(retrained["dataset"] + " " + retrained["method"]) == {"breast_cancer nnpu_ss", "breast_cancer nnpu_cc"}
    assert len(stored(folder).items() - before.items()) == 8


def test_an_edited_file_is_noticed(folder):
    snakemake(folder, SMALL, "collect")
    before = runs_of(folder)
    gaussians(seed=1).to_parquet(folder / "table.parquet")
    snakemake(folder, SMALL, "collect")
    assert set(runs_of(folder)["key"]).isdisjoint(before["key"])


def test_a_fresh_folder_carries_on_from_a_record(folder):
    config = {**SMALL, "record": "kept"}
    snakemake(folder, config, "record")
    before = runs_of(folder)
    for name in ("results", "cache", ".snakemake"):
        shutil.rmtree(folder / name)
    snakemake(folder, {**config, "seeds": 2}, "record")
    assert len(stored(folder)) == 2
    pd.testing.assert_frame_equal(runs_of(folder).loc[before.index], before)
    assert (folder / "kept/runs.csv").read_text() == (folder / "results/small/runs.csv").read_text()


def test_a_bad_config_stops_before_any_job(folder):
    printed = snakemake(folder, {"datasets": ["wien"]}, succeeds=False)
    assert printed.strip() == "Error in the config: datasets: unknown dataset 'wien'; did you mean 'wine'?"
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
