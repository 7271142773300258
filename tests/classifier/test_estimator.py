import pickle
import warnings
import zipfile

import lightgbm
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import FAMILIES, ROOT, as_data, pu_gaussians

from pulab import PUClassifier, PUKFold, estimate_prior, pu_scorer
from pulab.classifier.options import Options
from pulab.core.settings import Training
from pulab.errors import InputError
from pulab.estimation import trees
from pulab.estimation.calibration import Calibration
from pulab.estimation.lightgbm_text import trees_from_text
from pulab.estimation.threads import meanwhile
from pulab.methods import ELKAN_NOTO, Context, Method, PUData
from pulab.methods.registry import LOSSES, SPECS
from pulab.training.fitting import fit
from pulab.training.networks.mlp import build_mlp

SMALL = {"hidden": (8,), "epochs": 3, "cv": 2, "random_state": 0}
both_scenarios = pytest.mark.parametrize("scenario", ["ss", "cc"])
OTHER_LABELS = "It fits on the labels 1 and 2, or on words. Which of them would mark a labeled row is a guess."
EXCEPTIONS = dict.fromkeys(
    [
        "check_classifiers_classes",
        "check_estimators_dtypes",
        "check_classifier_data_not_an_array",
        "check_fit2d_1feature",
    ],
    OTHER_LABELS,
)
# A weight is no copy: it says less about a row's noise. scikit-learn's own forests fail these too.
RANDOM = {f"check_sample_weight_equivalence_on_{kind}_data": "It is random." for kind in ("dense", "sparse")}
OTHER_LABELS_TOO = [
    "check_sample_weights_not_an_array",
    "check_sample_weights_pandas_series",
    "check_sample_weights_shape",
]
OTHER_LABELS_TOO += ["check_sample_weights_not_overwritten"]
EXCEPTIONS |= dict.fromkeys(OTHER_LABELS_TOO, OTHER_LABELS)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(monkeypatch):
    monkeypatch.setattr(trees, "MOST_TREES", 5)  # each of the many fits estimates its prior
    results = check_estimator(PUClassifier(scenario="ss", **SMALL), expected_failed_checks=EXCEPTIONS | RANDOM)
    excused = [result for result in results if result["status"] == "xfail" and result["check_name"] not in RANDOM]
    assert {result["check_name"] for result in excused} == EXCEPTIONS.keys()
    assert all(
        "must hold 1/0, 1/-1 or booleans" in f"{result['exception']} {result['exception'].__context__}"
        for result in excused
    )
    assert sum(result["status"] == "passed" for result in results) > 40


@both_scenarios
def test_the_defaults_give_the_true_posterior_on_unscaled_data(scenario):
    data = pu_gaussians(scenario, rows=4000, scales=[1e-4, 1e6, 1])
    clf = PUClassifier(scenario=scenario, prior=0.3, random_labels=True, random_state=0).fit(data.x, data.s)
    p, called = clf.predict_proba(data.test)[:, 1], clf.predict(data.test)
    assert np.abs(p - data.posterior).mean() < 0.035
    assert (called == (p > 0.5)).all()
    accuracy = (called == data.test_y).mean()
    assert accuracy == pytest.approx(((data.posterior > 0.5) == data.test_y).mean(), abs=0.01)
    assert clf.quality_["accuracy"].lower < accuracy < clf.quality_["accuracy"].upper < accuracy + 0.06
    # Among the unlabeled rows, the probabilities add up to the hidden positives.
    hidden = data.y[data.s == 0].sum()
    assert clf.training_proba_[data.s == 0].sum() == pytest.approx(hidden, rel=0.1)
    assert clf.predict_proba(data.x[data.s == 0], rows="unlabeled")[:, 1].sum() == pytest.approx(hidden, rel=0.1)
    c = data.s.mean() / 0.3 if scenario == "ss" else 0
    assert clf.predict_proba(data.test, rows="unlabeled")[:, 1] == pytest.approx((1 - c) * p / (1 - c * p))


@both_scenarios
def test_calibration_recovers_a_known_link(scenario):
    data = pu_gaussians(scenario, rows=250_000, c=0.2)  # enough for the unlabeled rows to be thinned
    scores = 0.2 * data.x[:, :1] - 3
    calibration = Calibration.fit(scores, as_data(data, scenario))
    assert np.abs(expit(calibration.logits(0.2 * data.test[:, :1] - 3)) - data.posterior).mean() < 0.005


@pytest.mark.parametrize(
    "scenario, rows, prior, c, labeled",
    [
        ("ss", 50_000, 0.3, 0.0028, (40, 60)),
        ("cc", 3000, 0.5, 0.9, (2400, 2500)),
        ("ss", 3000, 0.9, 0.95, (2500, 2700)),
    ],
)
def test_very_few_and_very_many_labels(scenario, rows, prior, c, labeled):
    data = pu_gaussians(scenario, rows=rows, prior=prior, c=c)
    assert labeled[0] < data.s.sum() < labeled[1]
    called = (
        PUClassifier(scenario=scenario, prior=prior, epochs=5, random_state=0).fit(data.x, data.s).predict(data.test)
    )
    assert (called == data.test_y).mean() > ((data.posterior > 0.5) == data.test_y).mean() - 0.03


def squared_error(scores, batch, settings):
    return (scores.sigmoid() - batch.is_labeled.float()).square().dot(batch.pooled)


@pytest.mark.parametrize(
    "method",
    [*(m.name for m in FAMILIES), "naive", "trees", Method("squared", squared_error)],
    ids=lambda m: getattr(m, "name", m),
)
def test_every_method_trains(method):
    data = pu_gaussians("cc", rows=1500)
    clf = PUClassifier(scenario="cc", prior=0.3, method=method, hidden=(16,), epochs=10, early_stopping=False)
    assert (clf.set_params(random_state=0).fit(data.x, data.s).predict(data.test) == data.test_y).mean() > 0.87


@pytest.mark.parametrize("name", sorted(SPECS.keys() - LOSSES.keys() - {"oracle_trees"}))
def test_every_other_method_trains_and_is_saved(name, tmp_path):
    data = pu_gaussians("ss", rows=1500)
    clf = PUClassifier(scenario="ss", prior=0.3, method=name, hidden=(32,), epochs=16, cv=2, random_state=0)
    clf.set_params(learning_rate=0.005)
    clf.fit(data.x, data.s).save(tmp_path / "model")
    assert clf.predict_proba(data.test) == pytest.approx(PUClassifier.load(tmp_path / "model").predict_proba(data.test))
    assert roc_auc_score(data.test_y, clf.decision_function(data.test)) > 0.87  # the Bayes AUC is 0.96


def test_held_out_scores_do_not_know_the_copies_of_a_row():
    rng = np.random.default_rng(0)
    x, s = np.repeat(rng.normal(size=(300, 10)), 6, axis=0), np.repeat(np.arange(300) < 100, 6)
    with pytest.warns(UserWarning, match="predicts one class for every row: negative. Likely causes: the prior"):
        clf = PUClassifier(scenario="cc", prior=0.1, random_labels=True, method="trees", random_state=0).fit(x, s)
    assert clf.evidence_.estimated_quality["auc"].value < 0.6 and clf.quality_ == {}
    for train, test in PUKFold(3).split(pd.DataFrame(x), s):
        assert set(x[train, 0]).isdisjoint(x[test, 0])
        assert s[test].mean() == pytest.approx(1 / 3, abs=0.01)


def test_the_few_values_of_discrete_columns_are_not_taken_for_copies():
    rng = np.random.default_rng(0)
    y = rng.random(1000) < 0.3
    clf = PUClassifier(scenario="ss", prior=0.3, **SMALL).fit(y[:, None], y & (rng.random(1000) < 0.5))
    assert clf.predict([[0], [1]]).tolist() == [False, True]


def test_a_search_in_a_pipeline_prefers_the_network_that_learns():
    data = pu_gaussians("ss", rows=1500, c=0.2, scales=[1] * 30)
    classifier = PUClassifier(scenario="ss", prior=0.3, method="nnpu", hidden=(8,), epochs=10, cv=2, random_state=0)
    grid, scoring = {"puclassifier__learning_rate": [1e-9, 0.01]}, pu_scorer("accuracy", scenario="ss", prior=0.3)
    search = GridSearchCV(make_pipeline(StandardScaler(), classifier), grid, cv=PUKFold(3), scoring=scoring)
    with warnings.catch_warnings(action="ignore"):  # that the other one predicts one class
        search.fit(data.x, data.s)
    assert search.best_params_ == {"puclassifier__learning_rate": 0.01}
    best, truth = search.best_estimator_, (search.predict(data.test) == data.test_y).mean()
    fresh = pu_gaussians("ss", rows=20_000, c=0.2, scales=[1] * 30, seed=1)
    assert best.score(fresh.x, fresh.s) == pytest.approx(truth, abs=0.04)
    assert (best.predict(data.x) == data.s).mean() < 1 - data.s.mean()  # the score that would mislead


def test_the_automatic_prior_is_estimate_priors_whatever_the_other_parameters():
    data = pu_gaussians("ss", rows=1500)
    expected = estimate_prior(data.x, data.s, scenario="ss", random_state=0).prior
    for parameters in ({**SMALL, "cv": 5}, {**SMALL, "method": "linear"}):
        assert PUClassifier(scenario="ss", prior="auto", **parameters).fit(data.x, data.s).prior_ == expected


@pytest.mark.parametrize("coding", [[0, 1], [-1, 1], [False, True], [0.0, 1.0]])
def test_predictions_come_in_the_coding_of_the_labels(coding):
    data = pu_gaussians("ss", rows=300)
    clf = PUClassifier(scenario="ss", prior=0.3, method="linear").fit(data.x, np.array(coding)[data.s])
    called = clf.predict([[-5, 0, 0], [9, 0, 0]])
    assert (called.tolist(), called.dtype) == (coding, np.array(coding).dtype)


@pytest.mark.parametrize(
    "parameters, s, message",
    [
        ({}, [0] * 20, "no row is labeled"),
        ({}, [1] * 20, "no row is unlabeled"),
        ({}, [1, 0, -1, 0] * 5, "found -1, 0, 1"),
        ({}, ["yes", "no"] * 10, "found 'no', 'yes'"),
        ({}, [1, np.nan] * 10, "found 1.0, nan"),
        ({}, [1, 1] + [0] * 18, "at least 3 of each"),
        ({"prior": 1}, [1, 0] * 10, "between 0 and 1; got 1"),
        ({"prior": 0.4}, [1, 0] * 10, "below the labeled share of the rows, 0.5"),
        ({"scenario": "SS"}, [1, 0] * 10, "scenario: unknown value 'SS'; did you mean 'ss'"),
        ({"method": "nnpu_ss"}, [1, 0] * 10, "did you mean 'nnpu'"),
        ({"method": "oracle"}, [1, 0] * 10, "unknown method 'oracle'"),
        ({"hidden": (0,)}, [1, 0] * 10, "hidden: must be greater"),
        ({"learning_rate": 1e30, "epochs": 3}, [1, 0] * 10, "diverged"),
    ],
)
def test_bad_input(parameters, s, message):
    with pytest.raises(InputError, match=message):
        PUClassifier(**{"scenario": "ss", "prior": 0.6, **parameters}).fit(np.arange(40).reshape(20, 2), s)


def customers(rows=600):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % 3 == 0
    table = {
        "plan": np.where(y, "pro", rng.choice(["free", "basic"], rows)),
        "calls": pd.Series(rng.poisson(3, rows), dtype="Int64").mask(rng.random(rows) < 0.1),
        "joined": pd.to_datetime(rng.integers(19000, 20000, rows), unit="D"),
        "region": pd.Categorical(rng.integers(3, size=rows)),
    }
    return pd.DataFrame(table), y & (rng.random(rows) < 0.5), y


@pytest.fixture(scope="module")
def fitted():
    table, s, _ = customers()
    return PUClassifier(scenario="ss", prior=1 / 3, **SMALL).fit(table, s)


def test_a_data_frame_is_read_at_prediction_as_at_fitting(fitted):
    table, _, y = customers()
    assert (fitted.predict(table) == y).all()
    only_pro = table["plan"] == "pro"  # alone, it would be the first category and not the last
    assert fitted.predict_proba(table[only_pro]) == pytest.approx(fitted.predict_proba(table)[only_pro])
    with pytest.warns(UserWarning, match="'plan' has a category that the model never saw, such as 'gold'"):
        fitted.predict(table.assign(plan="gold"))
    with pytest.raises(InputError, match="lacks 'calls', which the model was fitted on"):
        fitted.predict(table.drop(columns="calls"))
    with pytest.raises(InputError, match="column 'calls', row 0: 'many' is not a number"):
        fitted.predict(table.assign(calls="many"))
    with pytest.raises(InputError, match="'joined' holds a number in each row, but held a date"):
        fitted.predict(table.assign(joined=3))


def test_binned_columns_are_categories_and_a_failed_fit_changes_nothing():
    data = pu_gaussians("ss", rows=500)
    table = pd.DataFrame({"bin": pd.cut(data.x[:, 0], 6)})
    clf = PUClassifier(scenario="ss", prior=0.3, method="linear", random_state=0).fit(table, data.s)
    with pytest.raises(InputError, match="no row is labeled"):
        clf.fit(data.x, 0 * data.s)
    assert (clf.predict(table) == data.y).mean() > 0.85


def test_a_saved_model_predicts_the_same_and_holds_no_pickle(fitted, tmp_path):
    table = customers()[0]
    fitted.save(tmp_path / "model")
    with np.load(tmp_path / "model", allow_pickle=False) as arrays:
        assert {arrays[name].dtype.kind for name in arrays} <= set("biufS")
    for again in (PUClassifier.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted))):
        assert (again.predict_proba(table) == fitted.predict_proba(table)).all()
        assert (again.quality_, again.classes_.tolist(), again.hidden) == (fitted.quality_, [False, True], (8,))
        assert clone(again).prior == 1 / 3


def test_a_model_of_format_1_opens():
    clf = PUClassifier.load(ROOT / "tests/release/stored" / "model_format_1")
    table, _, y = customers(6)
    assert (clf.predict(table) == y).all()
    assert clf.predict_proba(table)[:2, 1] == pytest.approx([0.9965964, 0.0041522], abs=1e-6)


def test_a_damaged_or_newer_model_is_refused_and_a_failed_save_keeps_the_old_one(fitted, tmp_path, monkeypatch):
    fitted.save(file := tmp_path / "model")
    content = file.read_bytes()
    for damaged in (content[:-100], content[:500] + b"x" * 50 + content[550:], b"", pickle.dumps(fitted)):
        (tmp_path / "damaged").write_bytes(damaged)
        with pytest.raises(InputError, match="not a model of pulab, or is damaged"):
            PUClassifier.load(tmp_path / "damaged")
    np.savez(tmp_path / "newer.npz", header=b'{"format": 99}')
    with pytest.raises(InputError, match="upgrade pulab"):
        PUClassifier.load(tmp_path / "newer.npz")

    monkeypatch.setattr(np.lib.format, "write_array", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fitted.save(file)
    assert file.read_bytes() == content and zipfile.is_zipfile(file)


def test_exported_trees_score_as_lightgbm_does():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(3000, 2)).round(1)  # with ties
    codes = np.column_stack([rng.integers(41, size=3000), rng.integers(3, size=3000)])  # 0 is none of the levels
    s = rng.random(3000) < expit(numbers[:, 0] + (codes[:, 0] % 3 == 0) - 2 * (codes[:, 1] == 0))
    table = np.column_stack([numbers, codes]).astype(np.float32)
    settings = trees.FIXED | {"min_data_per_group": 10, "num_leaves": 12}
    booster = lightgbm.train(settings, lightgbm.Dataset(table, s, categorical_feature=[2, 3]), 20)
    one_hot = np.column_stack([numbers, codes[:, :1] == np.arange(1, 41), codes[:, 1:] == [1, 2]]).astype(np.float32)
    exported = trees_from_text(booster.model_to_string(7), np.array([40, 2]))
    assert exported.score(one_hot) == pytest.approx(booster.predict(table, raw_score=True, num_iteration=7))
    assert exported.goes_left[:, 32:].any()  # a set of levels that takes two words


def test_the_number_of_cores_changes_nothing(fitted, monkeypatch, capfd):
    table, s, _ = customers()
    for cores in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        assert (clone(fitted).fit(table, s).predict_proba(table) == fitted.predict_proba(table)).all()
    assert capfd.readouterr() == ("", "")


def test_a_fit_that_fails_does_not_wait_for_its_trees(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")

    def endless(report):
        while True:
            report("")

    with pytest.raises(KeyboardInterrupt), meanwhile(endless, lambda step: None) as growing:
        raise KeyboardInterrupt
    assert growing.done()


def test_an_exported_network_scores_as_torch_does():
    data = pu_gaussians("cc", rows=500)
    x, rows = data.x.astype(np.float32), np.arange(len(data.x))
    settings = Training(hidden=(9, 5), epochs=3, batch_size=50, learning_rate=0.01)
    result = fit(
        PUData(x=x, rows=rows, labeled=data.s == 1, groups=rows, assumed="cc", prior=0.3),
        ELKAN_NOTO,
        settings,
        Context(),
    )
    exported = result.export()
    module = build_mlp(3, settings.hidden, seed=0).eval()
    module.load_state_dict({name: torch.as_tensor(values) for name, values in exported.networks[0].items()})
    by_torch = module(torch.from_numpy(x)).detach().numpy().ravel() - exported.threshold
    assert exported.threshold != 0 and result.score(x) == pytest.approx(by_torch, abs=1e-5)
    assert exported.members(scale=2)["network"].score(x) == pytest.approx(2 * by_torch, abs=1e-5)


def test_the_constructors_defaults_are_those_that_the_command_and_a_study_use():
    defaults = PUClassifier(scenario="ss").get_params()
    assert {name: defaults[name] for name in Options.model_fields} == Options(scenario="ss").model_dump()


def test_python_gives_the_warnings_of_the_command():
    data = pu_gaussians("cc", rows=200, c=0.3, test_rows=1)
    table = pd.DataFrame({"x": data.x[:, 0], "id": np.arange(len(data.x))})
    with pytest.warns(UserWarning) as caught:
        PUClassifier(scenario="cc", prior=0.3, method="linear").fit(table, data.s)
    said = "\n".join(str(warning.message) for warning in caught)
    assert "left out as ids or free text: 'id'. To use one, name it under 'features'" in said
    assert f"with {data.s.sum()} labeled rows, the model and its estimates are rough" in said
    assert "the information of 15 independent rows" in said
    x = np.random.default_rng(0).normal(size=(300, 2))
    with pytest.warns(UserWarning, match="100% of the labeled rows are among the unlabeled ones too"):
        PUClassifier(scenario="ss", prior=0.5, method="linear").fit(
            np.vstack([x[x[:, 0] > 0], x]), np.arange(-(x[:, 0] > 0).sum(), 300) < 0
        )


def test_an_error_carries_its_setting_and_gives_a_data_frames_remedy():
    with pytest.raises(InputError, match="give the column the dtype 'category'") as error:
        PUClassifier(scenario="ss").fit(pd.DataFrame({"set types: {": ["1", "2", "3a", *"456" * 8]}), [1, 0, 0] * 9)
    assert (error.value.key, error.value.value) == ("types", "set types: {")
    assert "column 'set types: {', row 2" in str(pickle.loads(pickle.dumps(error.value)))
