"""Model selection by equal trials, what a study saves of its runs, and results in Python."""

import json
import logging
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from support import gaussians, made_up_results, stored_runs

from pulab import load_results, run_study
from pulab.errors import InputError
from pulab.study.config.grid import cells
from pulab.study.config.known import BUILT_IN
from pulab.study.config.loading import load_study
from pulab.study.config.selection import RULES, Selection, draw
from pulab.study.config.study import Study
from pulab.study.storage.record import add_to_record
from pulab.study.storage.results import Results

BASE = {"name": "t", "datasets": "wine", "scenarios": "ss", "label_frequencies": 0.5, "seeds": 1, "curves": []}
BASE |= {"methods": "nnpu_ss", "training": {"hidden": [8], "epochs": 6, "batch_size": 64, "learning_rate": 1e-3}}
TABLE = gaussians(750)
X = TABLE[["a", "b"]].to_numpy()
IS_TEST = np.arange(len(X)) >= 600


@pytest.fixture
def train(tmp_path, caplog):
    """Run a study of one small table, whose last 150 rows are its test split."""

    def study_of(y=TABLE["label"].to_numpy(), folder=".", **config):  # noqa: B008
        (folder := tmp_path / folder).mkdir(exist_ok=True)
        TABLE.assign(label=y)[~IS_TEST].to_csv(folder / "train.csv", index=False)
        TABLE.assign(label=y)[IS_TEST].to_csv(folder / "test.csv", index=False)
        entry = {"path": {"train": "train.csv", "test": "test.csv"}, "kind": "tabular", "positive": 1}
        config = BASE | {"catalog": {"t": entry}, "datasets": "t", "precision": "fp32", "device": "cpu"} | config
        caplog.clear()
        with caplog.at_level(logging.INFO, "pulab"):
            run_study(config, folder)
        study_of.tried = sum(message.startswith("Tried") for message in caplog.messages)
        return Results.read(folder / "results" / config["name"])

    return study_of


def population(results):
    return results.runs.query("test_set == 'population'")


def test_draws_are_log_uniform_in_the_ranges_and_the_first_trial_changes_nothing():
    spec = BUILT_IN["pulda"]
    search = Selection().ranges_of(spec, fixed={"pulda.margin"})
    assert set(search) == {"learning_rate", "weight_decay", "temperature", "mixup_weight"}
    assert draw(spec, search, seed=0, trial=0) == {}
    drawn = pd.DataFrame(draw(spec, search, seed, trial) for seed in range(20) for trial in range(1, 21))
    for key, (low, high) in search.items():
        assert stats.kstest(drawn[key], stats.loguniform(low, high).cdf).pvalue > 0.01
    assert abs(drawn.corr("spearman").to_numpy()[np.triu_indices(4, 1)]).max() < 0.15


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_methods_ranges_give_valid_settings(name):
    method = next(iter(BUILT_IN[name].variants))
    (cell,) = cells(Study(**BASE | {"methods": method, "selection": {"trials": 30}}))
    search = cell.search_of(method)
    trials = [cell.at(method, search.candidate(BUILT_IN[name], 0, number)) for number in range(search.trials)]
    settings = {(str(trial.params), trial.training_of(method)) for trial in trials}
    assert len(settings) >= 25 if BUILT_IN[name].search else len(settings) == 1


def test_a_swept_setting_is_not_drawn():
    first, _ = cells(Study(**BASE | {"selection": {}, "sweep": {"weight_decay": [0.005, 0]}}))
    assert list(first.search_of("nnpu_ss").ranges) == ["learning_rate"]


@pytest.mark.parametrize("rule", RULES)
def test_a_run_is_the_trial_and_the_epoch_that_its_rule_finds_best(train, rule):
    results = train(selection={"trials": 4, "by": rule}, methods=["nnpu_ss", "lbe_ss", "pu_trees_ss"])
    for own in population(results).itertuples():
        trials = results.trials[results.trials["method"] == own.method]
        (chosen,) = trials[trials["chosen_by"].str.contains(rule)].to_dict("records")
        assert trials["trial"].tolist() == [1, 2, 3, 4] and chosen[f"{rule}_merit"] == trials[f"{rule}_merit"].max()
        assert own.accuracy == pytest.approx(chosen[f"{rule}_test"], abs=1e-4)
        seconds = results.origins.set_index("key")["seconds"][own.key]
        assert seconds == pytest.approx(trials["seconds"].sum())
        if own.method == "nnpu_ss":
            assert own.kept_epoch == chosen[f"{rule}_epoch"]
            assert (
                chosen["trial"] == 1
                or chosen["drawn"] == f"learning_rate={own.learning_rate}, weight_decay={own.weight_decay}"
            )


def test_the_kept_epoch_scores_as_a_training_that_ends_there(train):
    def trial(epochs):
        training = {**BASE["training"], "epochs": epochs, "learning_rate": 0.05}
        return train(selection={"trials": 1}, training=training).trials.iloc[0]

    long = trial(12)
    epochs = {long[f"{rule}_epoch"] for rule in RULES}
    assert min(epochs) < 12
    for rule in RULES:
        columns = [f"{rule}_{part}" for part in ("epoch", "merit", "test")]
        assert trial(int(long[f"{rule}_epoch"]))[columns].tolist() == long[columns].tolist()


def test_test_labels_never_reach_the_choice(train):
    flipped = np.where(IS_TEST, 1 - TABLE["label"], TABLE["label"])
    one, other = train(selection={"trials": 3}).trials, train(flipped, "other", selection={"trials": 3}).trials
    tests = [f"{rule}_test" for rule in RULES]
    pd.testing.assert_frame_equal(*(trials.drop(columns=[*tests, "seconds"]) for trials in (one, other)))
    np.testing.assert_allclose(one[tests] + other[tests], 1, atol=2e-4)


def test_by_the_auc_a_method_without_a_prior_is_chosen_without_one(train):
    config = {"methods": "vpu_ss", "sweep": {"given_prior": [True, "x0.3"]}}
    by_auc = population(train(selection={"trials": 3, "by": "pu_auc"}, **config))
    assert by_auc[["auc", "accuracy", "kept_epoch", "learning_rate"]].nunique().max() == 1
    merits = train(selection={"trials": 3}, **config).trials.groupby("trial")
    assert merits["pu_auc_merit"].nunique().max() == 1 and merits["pu_accuracy_merit"].nunique().min() == 2


GRID = {"training": {"hidden": 8, "epochs": 10, "batch_size": 64}, "tuning": {"learning_rate": [1e-9, 0.01, 1e30]}}


def test_tuning_takes_the_rate_that_learns_and_never_reads_a_test_label(train):
    flipped = np.where(IS_TEST, 1 - TABLE["label"], TABLE["label"])
    true, other = population(train(**GRID, seeds=2)), population(train(flipped, "other", **GRID, seeds=2))
    assert [*true["learning_rate"], *other["learning_rate"]] == [0.01] * 4
    assert true["accuracy"].min() > 0.9 > 0.1 > other["accuracy"].max()


def test_each_seed_tunes_on_its_own_sample_alone(train, tmp_path):
    results = train(**GRID, seeds=[3, 4])
    identities = [json.loads(file.read_text())["identity"] for file in tmp_path.glob("results/_runs/*/*.json")]
    assert sorted(identity["seed"] for identity in identities if "trial" in identity) == [3, 3, 3, 4, 4, 4]
    assert results.trials["drawn"].tolist() == [f"learning_rate={rate}" for rate in (1e-9, 0.01, 1e30)] * 2


def test_a_grid_is_the_product_of_its_values_and_leaves_the_methods_that_it_does_not_name_alone(train):
    config = {"methods": ["nnpu_ss", "pu_trees_ss"], "params": {"pu_trees": {"trees": 3}}}
    tuning = {"pu_trees.smallest_node": [1000, 2], "pu_trees.impurity": ["quadratic", "logistic"]}
    plain, tuned = train(**config), train(tuning=tuning, **config)
    assert tuned.trials["drawn"].nunique() == 4 and set(tuned.trials["method"]) == {"pu_trees_ss"}
    assert (population(plain)["key"] == population(tuned)["key"]).tolist() == [True, False]
    assert "smallest_node=2" in population(tuned)["params"].iloc[1]
    by_auc = train(tuning=tuning, selection={"by": "pu_auc"}, **config)
    assert train.tried == 1 and set(by_auc.runs["selection"]) == {"pu_auc grid"}


def test_early_stopping_ends_a_trial_by_the_pu_estimate(train):
    training = {**BASE["training"], "epochs": 200, "learning_rate": 0.05, "early_stopping": True, "patience": 2}
    results = train(selection={"trials": 1}, training=training, curves=0.5)
    assert len(results.curves) == results.runs["kept_epoch"][0] + 2 < 200


def test_a_plug_in_is_drawn_from_its_own_ranges(train, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from pulab.methods import NNPU, Params, loss_spec\n"
        "class Own(Params):\n    weight: float = 5\n"
        "MINE = loss_spec(lambda own: NNPU._replace(name='mine'), params=Own, search={'weight': (0.01, 1)})"
    )
    drawn = train(plugins=[tmp_path / "mine.py"], methods="mine_ss", selection={"trials": 4}).trials["drawn"]
    weights = drawn[1:].str.extract(r"weight=([\d.]+)")[0].astype(float)
    assert drawn[0] == "" and weights.nunique() == 3 and weights.between(0.01, 1).all()


def test_a_larger_budget_trains_only_the_new_trials_and_another_rule_none(train):
    small = train(selection={"trials": 2})
    large = train(selection={"trials": 5})
    assert train.tried == 3
    assert large.trials["pu_auc_merit"][:2].tolist() == small.trials["pu_auc_merit"].tolist()
    assert train(selection={"trials": 5, "by": "pu_auc"}).runs["key"][0] != large.runs["key"][0]
    assert train.tried == 0


def test_the_wrong_form_can_share_the_right_variants_setting(train):
    config = {"methods": ["nnpu_cc", "nnpu_ss"], "label_frequencies": [0.3, 0.9], "wrong_forms": 0.9, "seeds": 3}
    runs = population(train(selection={"trials": 4, "shared": True}, **config))
    assert train.tried == 3 * (4 + 4 + 1)
    assert runs.groupby("c")["method"].nunique().tolist() == [1, 2]
    assert runs.query("c == 0.9").groupby("seed")["learning_rate"].nunique().tolist() == [1, 1, 1]
    assert runs["learning_rate"].nunique() > 1


def test_a_stack_chooses_as_single_runs_do(train):
    config = {"selection": {"trials": 3}, "methods": ["nnpu_ss", "nnpu_cc"]}
    single, stacked = train(**config), train(folder="stacked", engine="stacked", **config)
    assert stacked.origins["stack"].max() == 2
    np.testing.assert_allclose(stacked.trials["pu_auc_merit"], single.trials["pu_auc_merit"], atol=0.01)
    np.testing.assert_allclose(stacked.runs["auc"], single.runs["auc"], atol=0.01)


def test_a_diverged_trial_is_not_chosen(train):
    training = {**BASE["training"], "learning_rate": 1e30, "batch_norm": False, "optimizer": "sgd"}
    results = train(selection={"trials": 2}, training=training, methods="naive")
    assert results.trials["pu_accuracy_merit"].isna().tolist() == [True, False]
    assert results.trials["chosen_by"].tolist() == ["", " ".join(RULES)] and set(results.runs["status"]) == {"ok"}


def test_a_record_gives_back_its_runs_with_their_trials(train, tmp_path):
    config = {"selection": {"trials": 3}, "methods": ["vpu_ss", "bagging_ss"], "seeds": 2}
    first = train(**config)
    add_to_record(first, tmp_path / "record")
    again = train(folder="empty", record=str(tmp_path / "record"), **config)
    assert train.tried == 0
    pd.testing.assert_frame_equal(again.runs, first.runs)
    pd.testing.assert_frame_equal(again.trials, first.trials)


@pytest.mark.parametrize(
    "config, message",
    [
        ({"selection": {"by": "auc"}}, "selection.by: unknown value 'auc'; .*pu_auc"),
        ({"selection": {"trials": 0}}, "selection.trials: must be"),
        (
            {"selection": {"trials": 3}, "tuning": {"learning_rate": [1, 2]}, "training": {}},
            "'tuning' gives the trials",
        ),
        ({"selection": {"ranges": {"learnig_rate": [1, 2]}}}, "ranges.learnig_rate: no method .*learning_rate"),
        ({"selection": {"ranges": {"learning_rate": [2, 1]}}}, r"write \[lowest, highest\]"),
        ({"selection": {"ranges": {"momentum": [0.5, 2]}}}, "momentum of nnpu: must be less than 1"),
        ({"reference": "nnpu_ss"}, "reference: 'nnpu_ss' is not the name .*'nnpu'"),
        ({"wrong_forms": [0.4]}, "wrong_forms: c = 0.4 is not in label_frequencies"),
        ({"wrong_forms": [], "methods": "nnpu_cc"}, "it leaves no method for ss data"),
        ({"save": "model"}, "save: unknown value 'model'; .*models"),
        ({"add": "absent.py"}, "add: cannot read absent.py"),
        ({"given_prior": "km1"}, "name an estimator: .*km2"),
    ],
)
def test_a_fault_is_named(config, message):
    with pytest.raises(InputError, match=message):
        load_study(BASE | config)


@pytest.mark.parametrize("selection", [None, {"trials": 2, "by": "pu_auc"}])
def test_saved_scores_and_models_give_the_runs_numbers(train, tmp_path, selection):
    methods = [
        "nnpu_ss",
        "elkan_noto_ss",
        "lbe_cc",
        "p3mix_e_ss",
        "holistic_pu_ss",
        "sar_em_cc",
        "bagging_ss",
        "linear_ss",
    ]
    unsaved = train(methods=methods, selection=selection)
    train(methods=methods, selection=selection, save=["scores", "models"])
    results = load_results(tmp_path / "results/t")
    assert results.runs["auc"].tolist() == unsaved.runs["auc"].tolist()
    before = stored_runs(tmp_path)
    train(methods=methods, selection=selection, save=["scores", "models"])
    assert stored_runs(tmp_path) == before
    for own in population(results).itertuples():
        saved = results.scores(own.key)
        assert saved["row"].tolist() == list(range(600, 750)) and saved["positive"].tolist() == [False, True] * 75
        assert own.average_precision == pytest.approx(
            metrics.average_precision_score(saved["positive"], saved["score"])
        )
        assert own.balanced_accuracy == metrics.balanced_accuracy_score(saved["positive"], saved["score"] >= 0)
        np.testing.assert_allclose(results.model(own.key).score(X[IS_TEST]), saved["score"], atol=1e-4)
        by_name = results.model(own.key).score(TABLE[["label", "b", "a"]][IS_TEST])
        np.testing.assert_allclose(by_name, saved["score"], atol=1e-4)
    with pytest.raises(InputError, match="X lacks 'b', which the model was fitted on"):
        results.model(results.runs["key"][0]).score(TABLE[["a", "label"]])
    with pytest.raises(InputError, match=r"shape \(rows, 2\)"):
        results.model(results.runs["key"][0]).score(X[:, :1])


def test_what_was_not_saved_is_named_and_a_deleted_file_comes_back(train, tmp_path):
    key = train(save="scores").runs["key"][0]
    results = load_results(tmp_path / "results/t")
    with pytest.raises(InputError, match=r"run the study with save: \[models\]"):
        results.model(key)
    with pytest.raises(InputError, match="no run has the key"):
        results.scores("nnpu_ss")
    for file in tmp_path.rglob(f"{key}.npz"):
        file.unlink()
    train(save="scores")
    assert len(results.scores(key)) == 150


def test_a_stored_run_that_lacks_the_studys_metric_is_trained_again(train, tmp_path):
    train()
    (file,) = tmp_path.glob("results/_runs/*/*.json")
    file.write_text(file.read_text().replace("average_precision", "something_else"))
    assert train().runs["average_precision"].isna().all()
    assert train(metric="average_precision").runs["average_precision"].notna().all()


def test_the_curves_hold_the_non_negative_risk_and_the_objective(train):
    training = {**BASE["training"], "epochs": 60, "batch_size": 600, "learning_rate": 0.05, "gamma": 0.5}
    for engine in ("single", "stacked"):
        config = {"methods": ["nnpu_ss", "nnpu_cc"], "curves": 0.5, "training": training}
        curves = train(folder=engine, engine=engine, **config).curves.query("method == 'nnpu_cc'")
        negative = curves["risk_population_cc"] - curves["risk_correction"]
        assert negative.min() < 0 < negative.max()
        np.testing.assert_allclose(curves["risk_nonnegative"], curves["risk_labeled"] + negative.clip(0), atol=3e-5)
        expected = np.where(curves["surrogate_share"], -0.5 * negative, curves["risk_labeled"] + negative)
        np.testing.assert_allclose(curves["objective"], expected, atol=3e-5)


def test_two_peoples_results_merge_by_key(train, tmp_path):
    train(name="ann", methods=["nnpu_ss", "upu_ss"], selection={"trials": 2})
    train(name="bo", methods=["nnpu_ss", "naive"], selection={"trials": 2}, folder="bo_store", save="scores")
    merged = load_results(tmp_path / "results/ann", tmp_path / "bo_store/results/bo")
    assert sorted(population(merged)["method"]) == ["naive", "nnpu_ss", "upu_ss"]
    assert (len(merged.origins), len(merged.trials)) == (3, 6)
    assert merged.runs.groupby(["setting", "method"]).ngroups == 3
    assert len(merged.scores(merged.runs.query("method == 'naive'")["key"].iloc[0])) == 150


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda runs: runs.assign(key="other" + runs["key"]), "under another key, with other code"),
        (lambda runs: runs.assign(key="k", training_precision="bf16"), "training_precision fp32, not bf16"),
        (lambda runs: runs.assign(seed=7, epochs=9), "wine with epochs 2, not 9"),
        (lambda runs: runs.assign(seed=7, params="margin=1"), "with params '', not 'margin=1'"),
    ],
)
def test_results_of_other_code_or_settings_are_not_merged(tmp_path, change, message):
    results = made_up_results(lambda **_: 0.5, seeds=1)
    results.write(tmp_path / "a")
    replace(results, runs=change(results.runs)).write(tmp_path / "b")
    with pytest.raises(InputError, match=f"cannot be merged: .*{message}"):
        load_results(tmp_path / "a", tmp_path / "b")


def test_a_folder_without_results_is_named(tmp_path):
    made_up_results(lambda **_: 0.5).write(tmp_path / "mine")
    with pytest.raises(InputError, match=r"holds no study.json .*mine"):
        load_results(tmp_path / "mien")


def test_one_key_adds_a_method_to_a_recorded_leaderboard_and_trains_only_it(tmp_path, pulab):
    config = BASE | {"datasets": ["wine", "breast_cancer"], "methods": ["nnpu_ss", "nnpu_cc", "pan_ss", "pan_cc"]}
    config |= {"seeds": 2, "sample_size": 300, "selection": {"trials": 2}, "wrong_forms": [], "record": "kept"}
    run_study(config, tmp_path)
    add_to_record(Results.read(tmp_path / "results/t"), tmp_path / "kept")
    (tmp_path / "results").rename(tmp_path / "theirs")
    (tmp_path / "mine.py").write_text("from pulab.methods import NNPU\nMINE = NNPU._replace(name='mine')")
    run_study(config | {"add": "mine.py"}, tmp_path).write_report()
    stored = [file.read_text() for file in (tmp_path / "results/_runs").rglob("*.json")]
    assert len(stored) == 4 * (1 + 2) and all('"method": "mine_ss"' in run for run in stored)
    out = tmp_path / "results/t"
    main = pd.read_csv(out / "leaderboard/main/accuracy_ss_0.5.csv", index_col="Method")
    assert main.loc["mine"].tolist() == main.loc["nnPU"].tolist()
    assert {file.stem for file in out.glob("leaderboard/*.png")} == {"gains", "cost", "ranks", "trials"}
    assert not (out / "comparison").exists()

    assert "Merged 12 runs" in pulab("merge kept results/t --out both")
    assert (tmp_path / "both/leaderboard/standings.csv").read_text() == (out / "leaderboard/standings.csv").read_text()
    assert "exists already" in pulab("merge kept --out both", succeeds=False)
