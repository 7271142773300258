import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score
from support import gaussians, made_up_results, train_run, write_files

from pulab._support import hardware
from pulab._support.files import digest
from pulab._support.runtime import Runtime
from pulab.core.settings import Training
from pulab.datasets.splits import Labels
from pulab.errors import InputError
from pulab.pipeline.plan import Plan
from pulab.study.config.grid import Sampling, cells
from pulab.study.config.known import BUILT_IN
from pulab.study.config.study import Study
from pulab.study.metrics import METRICS, evaluate
from pulab.study.samples.draws import draw
from pulab.study.samples.problem import Problem
from pulab.study.samples.split import Split
from pulab.study.storage.lookup import Lookup
from pulab.study.storage.record import add_to_record
from pulab.study.storage.results import Results
from pulab.study.storage.store import Run, RunStore


def first_cell(**config):
    return next(
        cells(Study(**{"name": "t", "protocol": "paper", "datasets": "imdb", "label_frequencies": 0.5, **config}))
    )


def key(method="nnpu_ss", seed=0, data="d", features="f", precision="fp32", **config):
    inputs = {"data": data, "features": features, "training_rows": 100, "runtime": Runtime("cpu", precision)}
    return digest(first_cell(**config).identity(method, seed, **inputs))


def test_a_key_is_the_same_in_every_release():
    assert key() == "70507652fc14dee21983"


@pytest.mark.parametrize(
    "change",
    [
        {"name": "other"},
        {"seeds": 3},
        {"methods": ["upu_ss", "nnpu_ss"]},
        {"label_frequencies": [0.5, 0.9]},
        {"cache_dir": "elsewhere"},
        {"sample_size": 100},
        {"training": {"epochs": 50}},
    ],
)
def test_a_key_ignores_what_cannot_change_the_run(change):
    assert key(**change) == key()


def test_a_key_covers_all_that_can_change_the_run():
    def other(default):
        special = {None: 1, "sigmoid": "logistic", (300,) * 4: 8, False: True, True: False}
        special |= {"mlp": "linear", (0.0,): 0.1, "none": "weak", "adam": "sgd", 0.9: 0.5}
        special |= {"own": "cosine", (0.5, 0.75): 0.3, 0.1: 0.2}
        is_special = isinstance(default, bool) or (default not in (0, 1) and default in special)
        return special[default] if is_special else default + 1

    # Patience counts only with early stopping, momentum with SGD, and milestones with their schedule.
    training = {name: {name: other(field.default)} for name, field in Training.model_fields.items()}
    training["learning_rate_warm_up"] = {"learning_rate_warm_up": 0.1}
    training["milestones"]["schedule"] = training["milestone_factor"]["schedule"] = "step"
    training["patience"]["early_stopping"] = True
    training["momentum"]["optimizer"] = "sgd"
    changes = [
        {"training": settings, "datasets": "digits" if "compress_tails" in settings else "imdb"}
        for settings in training.values()
    ]
    others = {"method": "nnpu_cc", "seed": 1, "data": "e", "features": "g", "precision": "bf16", "scenarios": "cc"}
    changes += [{name: value} for name, value in {**others, "label_frequencies": 0.1, "sample_size": 99}.items()]
    assert len({key(**change) for change in [{}, *changes]}) == 1 + len(changes)


def test_a_methods_parameters_and_version_enter_its_own_keys_only(monkeypatch):
    changed, as_default = ({"params": {"vpu": {"mixup_alpha": alpha}}} for alpha in (0.5, 0.3))
    before = key("vpu_ss"), key()
    assert key("vpu_ss", **changed) != key("vpu_ss", **as_default) == before[0]
    monkeypatch.setitem(BUILT_IN, "vpu", replace(BUILT_IN["vpu"], version=3))
    assert key("vpu_ss") != before[0]
    assert key() == key(**changed) == before[1]


def test_a_key_lacks_what_its_method_or_its_data_does_not_read():
    network = {
        "training": {"hidden": 8, "compress_tails": True},
        "tuning": {"learning_rate": [1, 2]},
        "precision": "bf16",
    }
    assert key("linear_ss", datasets="digits", **network) == key("linear_ss", datasets="digits")
    assert key(training={"compress_tails": True}) == key()  # texts


def test_upu_does_not_depend_on_nnpus_settings():
    assert key("upu_ss", training={"beta": 1, "gamma": 0}) == key("upu_ss")


def test_metrics_worked_out_by_hand():
    """A score of 0 is called positive, so 3 of the 4 called are right, and 3 of the 5 positives are found."""
    scores = np.array([3, 2, 1, 0, -1, -1, -2, -3])
    positive = np.array([1, 1, 0, 1, 1, 0, 1, 0], bool)
    assert evaluate(scores, positive) == pytest.approx(
        {
            "accuracy": 5 / 8,
            "precision": 3 / 4,
            "recall": 3 / 5,
            "f1": 2 * 3 / (4 + 5),
            "auc": (3 + 3 + 2 + 1.5 + 1) / (5 * 3),  # the negatives below each positive; a tie is a half
            "average_precision": (1 + 1 + 3 / 4 + 4 / 6 + 5 / 7) / 5,
            "balanced_accuracy": (3 / 5 + 2 / 3) / 2,
        }
    )
    assert evaluate(-np.ones(2), np.array([True, False]))["precision"] == 0
    assert evaluate(np.ones(2), np.ones(2, bool))["auc"] is None
    assert evaluate(np.ones(2), np.zeros(2, bool))["auc"] is None


@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_the_metrics_of_a_ranking_are_scikit_learns(decimals):
    rng = np.random.default_rng(decimals)
    positive = rng.random(500) < 0.3
    scores = rng.normal(positive).round(decimals).astype(np.float32)
    found = evaluate(scores, positive)
    assert found["auc"] == pytest.approx(roc_auc_score(positive, scores), abs=1e-14)
    assert found["average_precision"] == pytest.approx(average_precision_score(positive, scores), abs=1e-14)


def sample_of(y, scenario="ss", c=0.5, seed=0, sample_size=None):
    sampling = Sampling(dataset="t", scenario=scenario, c=c, seeds=1, sample_size=sample_size)
    return draw(Labels(y, np.zeros(len(y), bool)), sampling, seed)


def test_the_split_depends_on_the_seed_alone_and_nothing_leaks():
    y = np.arange(1000) % 2
    ss, cc, other = sample_of(y), sample_of(y, "cc", 0.9, sample_size=100), sample_of(y, seed=1)
    assert ss.test.tolist() == cc.test.tolist() != other.test.tolist()
    assert (len(ss.rows), len(ss.test)) == (800, 200)
    assert set(ss.test).isdisjoint([*ss.rows, *cc.rows])


def test_only_the_case_control_test_set_is_resampled():
    y = (np.arange(50_000) % 5 == 0).astype(int)
    ss, cc = sample_of(y, "ss", 0.9), sample_of(y, "cc", 0.9)
    assert ss.resampled.tolist() == list(range(len(ss.test)))
    assert y[cc.test][cc.resampled].mean() == pytest.approx(0.2 / (1 - 0.9 + 0.9 * 0.2), abs=0.015)


def test_a_sample_with_no_labeled_row_is_an_error():
    with pytest.raises(InputError, match="no labeled row; raise c"):
        sample_of(np.arange(40) % 2, c=1e-6)


def train(method="nnpu_ss", seed=0, curves=(), shift_of_test_row=0, **training):
    table = gaussians()
    x, y = table[["a", "b"]].to_numpy(copy=True), table["label"].to_numpy()
    sample = sample_of(y)
    x[sample.test[0]] += shift_of_test_row
    cell = first_cell(curves=curves, training={"hidden": 8, "epochs": 3, "batch_size": 32, **training})
    return train_run(cell, method, Problem(Split(x, [], sample.train, sample.test), y, sample, "ss", "random", seed))


def test_for_one_seed_every_method_starts_from_the_same_weights_and_batches():
    def first_risk(method, seed=0):
        return train(method, seed, learning_rate=1e-30).curves["risk_labeled"]

    assert first_risk("nnpu_ss") == first_risk("nnpu_cc") == first_risk("upu_cc") != first_risk("nnpu_ss", seed=1)


def test_recording_the_test_curve_changes_nothing():
    with_curve = train(curves=0.5, learning_rate=0.01)
    assert with_curve.metrics == train(learning_rate=0.01).metrics
    assert with_curve.curves["test_accuracy"][-1] == pytest.approx(with_curve.metrics["population"]["accuracy"])


def test_test_rows_do_not_reach_the_scaler():
    assert train(shift_of_test_row=1e6).curves == train().curves


def test_a_diverged_run_has_no_scores():
    diverged = train(learning_rate=1e30)
    assert (diverged.diverged, set(diverged.metrics["resampled"].values()), diverged.curves) == (True, {None}, {})
    assert not train().diverged


def test_the_store_returns_what_it_was_given_and_refuses_a_newer_format(tmp_path):
    facts = {"prior": 0.1, "used_prior": 0.2, "kept_epoch": None}
    store, stored = (
        RunStore(tmp_path),
        Run({"population": dict.fromkeys(METRICS)}, facts, {"risk": [1 / 3]}, {"stack": 2}),
    )
    store.put({"seed": 0}, stored)
    assert (store.get(digest({"seed": 0})), store.get(digest({"seed": 1}))) == (stored, None)
    write_files(tmp_path, {"ab/abcd.json": json.dumps({"format": 99}).encode()})
    with pytest.raises(InputError, match="upgrade pulab"):
        store.get("abcd")


def constant(value, **options):
    return made_up_results(lambda **_: value, **options)


def test_results_survive_their_files(tmp_path):
    rng = np.random.default_rng(0)
    results = made_up_results(lambda **_: rng.random(), datasets=("NA", "007"))
    results.write(tmp_path)
    again = Results.read(tmp_path)
    for table in ("runs", "curves", "origins"):
        pd.testing.assert_frame_equal(getattr(again, table), getattr(results, table), check_exact=True)


def test_runs_csv_can_be_grouped_by_setting_without_a_sweep(tmp_path):
    constant(0.5).write(tmp_path)
    assert pd.read_csv(tmp_path / "runs.csv").groupby(["setting", "method"]).size().tolist() == [24, 24]


def test_a_record_replaces_the_runs_that_it_is_given_and_keeps_the_others(tmp_path):
    add_to_record(constant(0.5, datasets=("wine", "imdb")), tmp_path)
    add_to_record(constant(0.75, datasets=("wine", "credit"), seeds=1), tmp_path)
    record = Results.read(tmp_path)
    by_seed = record.runs.groupby(["dataset", "seed"])["accuracy"].mean()
    assert {name: by_seed[name].tolist() for name in record.datasets} == {
        "wine": [0.75, 0.5, 0.5],
        "imdb": [0.5, 0.5, 0.5],
        "credit": [0.75],
    }
    assert len(record.runs) == len(record.curves) == 2 * len(record.origins) == 2 * 8 * 7


def test_a_record_does_not_mix_two_versions_of_a_dataset(tmp_path):
    add_to_record(constant(0.5), tmp_path)
    with pytest.raises(InputError, match="holds wine with other data"):
        add_to_record(constant(0.75, checksum="other"), tmp_path)
    assert set(Results.read(tmp_path).runs["accuracy"]) == {0.5}


def test_a_record_names_every_precision_of_its_features(tmp_path):
    add_to_record(constant(0.5, encoder={"precision": "bf16"}), tmp_path)
    for c in (0.3, 0.7):
        record = add_to_record(constant(0.75, frequencies=[c], encoder={"precision": "fp32"}), tmp_path)
    assert (record.datasets["wine"]["encoder"]["precision"], record.runs["c"].nunique()) == ("bf16, fp32", 4)


def test_a_records_runs_count_on_the_features_of_another_runtime_and_the_stores_do_not():
    run = Run({"population": {"accuracy": 1}}, {}, {}, {})
    held = {key(features="rounded", precision="bf16"): run}
    accepted = [Runtime(), Runtime("cpu", "bf16")]

    def find(stored, recorded):
        places = {"store": stored, "record": SimpleNamespace(find=recorded.get)}
        others = {"accepted": accepted, "other_features": ["rounded"]}
        lookup = Lookup(data="d", features=["exact"], runtimes=[Runtime()], **places, **others)
        return lookup.find(first_cell(curves=()), "nnpu_ss", 0, 100)

    assert (find({}, held).run, find(held, {})) == (run, None)


@pytest.mark.parametrize("marks", [["stand-in encoder"], ["lossy copy"], ["stand-in encoder", "lossy copy"]])
def test_the_papers_inputs_replace_a_stand_in_and_never_the_reverse(tmp_path, marks):
    stand_in = constant(0.5, datasets=["beans"], checksum="other", departures=marks)
    add_to_record(constant(0.25), tmp_path)
    add_to_record(stand_in, tmp_path)
    record = add_to_record(constant(0.75, datasets=["beans"], seeds=1), tmp_path)
    assert record.runs.groupby(["dataset", "accuracy"]).size().to_dict() == {("beans", 0.75): 16, ("wine", 0.25): 48}
    with pytest.raises(InputError, match="holds beans with other data"):
        add_to_record(stand_in, tmp_path)


def test_runs_and_records_under_an_encoders_former_checksum_still_count(tmp_path):
    stored = Run({"population": {"accuracy": 1}}, {}, {"test_accuracy": [1]}, {})

    def find(*features):
        lookup = Lookup(data="d", features=features, runtimes=[Runtime()], store={key(features="former"): stored})
        return lookup.find(first_cell(curves=()), "nnpu_ss", 0, 100)

    assert (find("new", "former").run, find("new", "other")) == (stored, None)
    add_to_record(constant(0.5, encoder={"checksum": "former"}), tmp_path)
    record = add_to_record(constant(0.5, seeds=4, encoder={"checksum": "new", "checksum_of_all": "former"}), tmp_path)
    assert record.runs["seed"].nunique() == 4


def test_a_gpu_that_torch_has_no_kernels_for_leaves_auto_on_the_cpu(monkeypatch, caplog):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.ones", fail)
    assert hardware.resolve("auto", "fp32") == ("cpu", "fp32")
    assert "Using the CPU" in caplog.text and "no kernel image" in caplog.text
    with pytest.raises(InputError, match="may be too old"):
        hardware.resolve("cuda", "fp32")


def test_a_cell_is_missing_from_a_record_until_some_study_supplies_it(tmp_path):
    def add(dataset, c, *missing):
        missed = [{"dataset": name, "scenario": "ss", "c": c, "setting": ""} for name, c in missing]
        add_to_record(replace(constant(0.5, datasets=[dataset], frequencies=[c]), missing=missed), tmp_path)
        return [(cell["dataset"], cell["c"]) for cell in Results.read(tmp_path).missing]

    assert add("wine", 0.9, ("wine", 0.1)) == [("wine", 0.1)]
    assert add("imdb", 0.9, ("wine", 0.9), ("wine", 0.1), ("imdb", 0.1)) == [("wine", 0.1), ("imdb", 0.1)]
    assert add("wine", 0.1) == [("imdb", 0.1)]


def test_only_auto_accepts_the_runs_of_another_runtime():
    def accepted(**config):
        return set(Study(name="t", datasets="wine", **config).runtimes)

    assert accepted(device="cpu", precision="fp32") == {("cpu", "fp32")}
    assert accepted(precision="bf16") == {("cpu", "bf16"), ("cuda", "bf16")}
    assert len(accepted()) == 4


def test_only_an_edit_of_the_data_itself_changes_the_plan(tmp_path):
    def planned():
        entry = {"path": str(tmp_path), "kind": "tabular", "positive": 1}
        return Plan(Study(name="t", datasets="t", catalog={"t": entry})).outputs("runs")

    write_files(tmp_path, {"train.csv": b"a", "test.csv": b"b"})
    before = planned()
    write_files(tmp_path, {"results/t/runs.csv": b"c"})
    assert planned() == before
    write_files(tmp_path, {"test.csv": b"bb"})
    assert planned() != before
