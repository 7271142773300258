"""The design of the leaderboard."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from pulab import load_results, run_study
from pulab.report import leaderboard
from pulab.report.advice import advice
from pulab.study.config.grid import cells
from pulab.study.config.loading import checked_study
from pulab.study.config.study import built_in
from pulab.study.running.preparing import read_dataset
from pulab.study.storage.record import add_to_record, unrecorded
from pulab.study.storage.results import Results

BOARDS = {"leaderboard": (42, "accuracy"), "natural": (11, "auc"), "species": (3, "auc")}


@pytest.mark.parametrize("name", BOARDS)
def test_every_method_has_eight_trials_and_equal_steps_on_pinned_data(name):
    study = checked_study(built_in(name))
    entries = {dataset: study.entry(dataset) for dataset in study.datasets}
    units = {entry.unit or dataset for dataset, entry in entries.items()}
    assert (len(units), study.metric) == BOARDS[name] and study.reference == "nnpu"
    assert all(entry.checksum and not entry.prior for entry in entries.values())
    assert "nnpu_reseeded" in study.method_names and ("oracle_trees" in study.methods) == (name != "species")
    for cell in cells(study):
        assert cell.training.steps == 480
        for method in cell.methods:
            assert cell.search_of(method).trials == (1 if cell.variant(method).spec.name in study.systems else 8)


def test_the_estimators_of_the_prior_get_the_natural_samples_whose_truth_is_complete():
    natural, priors = (checked_study(built_in(name)) for name in ("natural", "natural_priors"))
    complete = [name for name in natural.datasets if natural.entry(name).complete_truth]
    assert len(complete) == 6
    assert {cell.sampling for cell in cells(priors)} == {cell.sampling for cell in cells(natural, complete)}


def test_bank_lacks_the_calls_duration(tmp_path, shared_data):
    entry = checked_study(built_in("leaderboard") | {"data_dir": shared_data}).entry("bank")
    columns = read_dataset("bank", entry, tmp_path).read_inputs().column_names
    assert len(columns) == 15 and "duration" not in columns


@pytest.mark.parametrize("name", ["leaderboard", "natural"])
def test_a_tiny_board_is_recorded_in_parts_and_reported(tmp_path, name):
    x, y = load_breast_cancer(return_X_y=True)
    labeled = y * (np.random.default_rng(0).random(len(y)) < 0.5)
    entry = {"kind": "tabular", "positive": 1} | ({"labeled": "s", "scenario": "ss"} if name == "natural" else {})
    catalog = {}
    for dataset, columns in {"first": x[:, :3], "second": x[:, 3:6]}.items():
        table = pd.DataFrame(columns, columns=list("abc")).assign(label=y, s=labeled)
        table.to_csv(tmp_path / f"{dataset}.csv", index=False)
        catalog[dataset] = entry | {"path": str(tmp_path / f"{dataset}.csv"), "features": list("abc")}
    config = built_in(name) | {"catalog": catalog, "datasets": list(catalog), "record": tmp_path / "record"}
    config |= {"scenarios": "ss", "label_frequencies": 0.7, "seeds": 1, "compare_with": []}
    config |= {"training": config["training"] | {"steps": 8}, "selection": config["selection"] | {"trials": 2}}

    for lacking in (["first", "second"], ["second"]):
        assert unrecorded(checked_study(config)) == lacking
        run_study(config | {"datasets": lacking[0]}, tmp_path, progress=False)
        add_to_record(Results.read(tmp_path / "results" / name), config["record"])
    assert unrecorded(checked_study(config)) == []

    assert set(load_results(config["record"]).runs["status"]) == {"ok"}
    record = Results.read(config["record"])
    tables = dict(leaderboard.tables(record))
    assert [row[1] for row in tables["controls"].rows] == ["Oracle", "Oracle trees", "Reseeded nnPU"]
    assert not {"priors", "estimates"} & tables.keys()  # a prior that was chosen for its ranking is no estimate
    assert ("trials" in tables) == (name == "leaderboard")
    assert record.trials["drawn"].str.contains("positive_share").any() == (name == "natural")
    assert "no gain can be significant on 2 datasets" in advice(record)["What the test can detect"]
