"""A study in the caller's process: its numbers, keys and store."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from support import SMALL, gaussians, stored_runs, write_files

from pulab import InputError, run_study
from pulab._support import hardware
from pulab.study.storage.record import add_to_record
from pulab.study.storage.results import Results
from pulab.study.storage.row import RUN


def runs_of(folder, name="small"):
    return pd.read_csv(folder / "results" / name / "runs.csv", dtype=str, keep_default_na=False).set_index(
        [*RUN, "test_set"]
    )


@pytest.fixture
def folder(tmp_path):
    gaussians().to_parquet(tmp_path / "table.parquet")
    return tmp_path


def test_a_file_and_a_dict_with_pythons_own_values_are_one_study(folder, capsys, monkeypatch):
    (folder / "mine.yaml").write_text(yaml.safe_dump({**SMALL, "name": "mine", "seeds": 2}))
    monkeypatch.chdir(folder.parent)
    from_file = run_study(f"{folder.name}/mine.yaml", folder.name)
    assert "4/4" in capsys.readouterr().err
    entry = {**SMALL["catalog"]["table"], "path": folder / "table.parquet"}
    values = {"catalog": {"table": entry}, "seeds": range(2), "label_frequencies": np.array([0.5])}
    pd.testing.assert_frame_equal(run_study(SMALL | values, folder / "new", progress=False).runs, from_file.runs)
    assert capsys.readouterr().err == "" and Path.cwd() == folder.parent


def test_a_study_of_a_record_alone_reads_no_data(tmp_path):
    results = run_study({"from_record": "paper", "datasets": ["imdb", "wine"], "label_frequencies": 0.5}, tmp_path)
    assert results.table("accuracy_ss_resampled").columns.tolist() == ["Wine", "IMDB"]
    assert not (tmp_path / "cache").exists()


def test_a_bad_config_raises_before_any_work(folder):
    with pytest.raises(InputError, match="datasets: unknown dataset 'wien'; did you mean 'wine'"):
        run_study({"datasets": "wien"}, folder)
    assert not (folder / "results").exists()


def test_a_grown_study_trains_only_its_new_runs_and_equals_one_run_at_once(folder, tmp_path_factory):
    run_study(SMALL, folder)
    before = stored_runs(folder)
    grown = {
        **SMALL,
        "datasets": ["table", "breast_cancer"],
        "label_frequencies": [0.5, 0.2],
        "methods": ["nnpu_ss", "nnpu_cc", "upu_cc"],
        "seeds": 2,
    }
    run_study(grown, folder)
    assert len(before) == 2
    assert len(stored_runs(folder)) == 24
    assert before.items() <= stored_runs(folder).items()

    fresh = tmp_path_factory.mktemp("fresh")
    shutil.copy(folder / "table.parquet", fresh)
    reordered = {key: value[::-1] if isinstance(value, list) else value for key, value in grown.items()}
    run_study(reordered, fresh)
    pd.testing.assert_frame_equal(runs_of(fresh).sort_index(), runs_of(folder).sort_index())

    # One dataset's file is edited. The other gets another γ, which only nnPU reads.
    before = stored_runs(folder)
    gaussians(seed=1).to_parquet(folder / "table.parquet")
    catalog = {**SMALL["catalog"], "breast_cancer": {"training": {"gamma": 0.5}}}
    run_study({**grown, "catalog": catalog, "label_frequencies": [0.5]}, folder)
    runs = runs_of(folder).reset_index()
    kept = runs[runs["key"].isin(before)]
    assert set(kept["dataset"] + " " + kept["method"]) == {"breast_cancer upu_cc"}
    assert len(stored_runs(folder).items() - before.items()) == 10


def test_a_fresh_folder_carries_on_from_the_record_of_another_kind_of_machine(folder):
    config = {**SMALL, "record": "kept", "precision": "auto"}
    theirs = "fp32" if hardware.resolve("auto", "auto").precision == "bf16" else "bf16"
    run_study({**config, "precision": theirs}, folder)
    add_to_record(Results.read(folder / "results/small"), folder / "kept")
    before = runs_of(folder)
    for name in ("results", "cache"):
        shutil.rmtree(folder / name)
    run_study({**config, "seeds": 2}, folder)
    add_to_record(Results.read(folder / "results/small"), folder / "kept")
    assert len(stored_runs(folder)) == 2
    pd.testing.assert_frame_equal(runs_of(folder).loc[before.index], before)
    assert runs_of(folder)["training_precision"].nunique() == 2
    assert (folder / "kept/runs.csv").read_text() == (folder / "results/small/runs.csv").read_text()


def test_data_that_is_not_table_1s_stops_before_any_training(folder):
    write_files(folder, {"data/wine/train.parquet": gaussians().to_parquet()})
    with pytest.raises(InputError, match=r"dataset wine: .*found 160 training rows"):
        run_study({**SMALL, "datasets": ["table", "wine"], "data_dir": "data"}, folder)
    assert stored_runs(folder) == {}


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_a_study_that_began_on_a_gpu_goes_on_without_one_or_says_why_not(folder, device, caplog):
    config = {**SMALL, "device": device, "precision": "fp32"}
    write_files(folder, {f"results/small/work/runtime_{device}_fp32.json": b'{"device": "cuda", "precision": "fp32"}'})
    if device == "auto":
        assert set(run_study(config, folder).runs["device"]) == {"cpu"}
        assert "began on a GPU, and goes on with the CPU" in caplog.text
    else:
        with pytest.raises(InputError, match="or set device: cpu"):
            run_study(config, folder)


def test_a_stacked_study_has_the_keys_and_within_rounding_the_numbers_of_a_single_one(folder, tmp_path_factory):
    (folder / "mine.py").write_text("from pulab.methods import UPU\nMINE = UPU._replace(name='mine')\n")
    config = {
        **SMALL,
        "plugins": str(folder / "mine.py"),
        "scenarios": ["ss", "cc"],
        "methods": ["nnpu_ss", "nnpu_cc", "vpu_cc", "mine_cc", "linear_cc"],
        "seeds": 2,
        "training": {"hidden": 16, "epochs": 5, "batch_size": 32},
        "sweep": {"learning_rate": [1e-4, 0.01]},
        "precision": "fp32",
        "device": "cpu",
    }
    other = tmp_path_factory.mktemp("single")
    shutil.copy(folder / "table.parquet", other)
    run_study(config, other)
    run_study({**config, "engine": "stacked"}, folder)
    single, stacked = (Results.read(place / "results/small") for place in (other, folder))
    pd.testing.assert_frame_equal(stacked.runs, single.runs, atol=1e-3)
    pd.testing.assert_frame_equal(stacked.curves, single.curves, atol=1e-3)
    sizes = stacked.origins.merge(stacked.runs, on="key").groupby("method")["stack"].max()
    assert sizes.to_dict() == {"nnpu_ss": 16, "nnpu_cc": 16, "vpu_cc": 8, "mine_cc": 8, "linear_cc": 1}
    assert set(single.origins["stack"]) == {1}
