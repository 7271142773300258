"""What must not move: the files that each release wrote into stored/, and its runs' keys and numbers.

pin.py wrote them. tests/test_docs.py runs the examples of the released manual.
"""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pin
import pytest
import yaml
from sklearn.datasets import load_breast_cancer

from pulab import PUClassifier, load_results, run_study
from pulab.study.metrics import AT_PRIOR
from pulab.study.storage.record import add_to_record
from pulab.study.storage.results import Results
from pulab.study.storage.row import RUN
from pulab.study.storage.saved_model import SavedModel

HERE = Path(__file__).parent
STORED = HERE / "stored"
SECOND, LATEST = STORED / "0.2.0", STORED / "89abd01"
MODELS = sorted([*STORED.glob("*/*.model"), *STORED.glob("*/*.pickle")])
# Another CPU rounds differently. Over these few steps that stays far below any change of a formula.
ROUNDING = 2e-3
ONE_TEST_ROW = 1.01 / 114
# Corrected since the second release, so its runs of them train again under new keys. What it stored still opens.
CORRECTED = ("distpu", "glws", "holistic_pu", "lbe", "p3mix_c", "p3mix_e", "pulda")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def answers(release, name):
    return json.loads((release / "answers.json").read_text())[name]


def run_as_released(folder, study, release=SECOND):
    for plugin in ("everything.py", "stateful.py"):
        shutil.copy(HERE / plugin, folder)
    return run_study(HERE / f"{study}.yaml", folder), load_results(release / study)


def contents(store):
    return {file: file.read_bytes() for file in store.glob("*/*")}


def is_corrected(table):
    has_new_prior = table.get("setting", table["method"]).str.contains("given_prior=bbe")  # from other trees now
    return table["method"].str.replace(r"_(ss|cc)$", "", regex=True).isin(CORRECTED) | has_new_prior


def unchanged(results, name):
    """One of its tables, without the corrected methods."""
    table = getattr(results, name)
    is_new = is_corrected(table) if "method" in table else table["key"].isin(corrected_keys(results))
    return table[~is_new].reset_index(drop=True)


def corrected_keys(results):
    return set(results.runs["key"][is_corrected(results.runs)])


def assert_only_corrected_runs_were_added(store, files, now):
    assert files.items() <= contents(store).items()
    added = contents(store).keys() - files.keys()
    assert {file.stem for file in added} >= corrected_keys(now)
    runs = (json.loads(file.read_text()) for file in added if file.suffix == ".json")
    assert all(run["identity"]["method"].startswith(CORRECTED) or "prior_version" in run["identity"] for run in runs)


def stored_answers(model, release):
    """The first two releases pinned the estimates of quality that they stored, of which they now claim none."""
    answers = pin.answers_of(model)
    if release == LATEST:
        return answers
    shared = 2 * len(pin.table(model.scenario)[0][::60]) + 2  # both probabilities, the prior and the score
    return [*answers[:shared], *np.ravel(list(model.evidence_.estimated_quality.values()))]


@pytest.mark.parametrize("file", MODELS, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_a_saved_classifier_gives_its_answers_also_once_it_is_saved_again(tmp_path, file):
    if file.suffix == ".model":
        saved = PUClassifier.load(file)
        saved.save(tmp_path / "again")
        again = PUClassifier.load(tmp_path / "again")
    else:
        saved = pickle.loads(file.read_bytes())
        again = pickle.loads(pickle.dumps(saved))
    for model in (saved, again):
        assert stored_answers(model, file.parent) == pytest.approx(answers(file.parent, file.stem), abs=1e-6)


@pytest.mark.parametrize("file", [file for file in MODELS if file.parent != LATEST], ids=str)
def test_an_early_classifier_claims_only_what_it_has_evidence_for(file):
    saved = PUClassifier.load(file)
    assert saved.quality_ == {} and (saved.hidden_positives_ is None) == (saved.prior is None)


def test_a_pickle_keeps_its_training_rows():
    saved, new = pickle.loads((LATEST / "audited.pickle").read_bytes()), pin.fit_classifier("audited")
    assert saved.training_proba_ == pytest.approx(new.training_proba_, abs=0.05)  # today's add up to those that remain
    assert saved.expected_in_top(30).precision[1:] == pytest.approx(new.expected_in_top(30).precision[1:], abs=0.01)


@pytest.mark.parametrize("name", pin.CLASSIFIERS)
def test_a_new_fit_gives_the_releases_answers(name):
    classifier = pin.fit_classifier(name)
    new, released = pin.answers_of(classifier), answers(LATEST, name)
    if name == "audited":  # the prior's interval is wider now, and the groups' counts add up to the total
        shared = 2 * len(pin.table("ss")[0][::60]) + 1
        kept = [*range(shared), *range(shared + 2, shared + 5 + 3 * len(classifier.quality_))]
        new, released = np.take(new, kept), np.take(released, kept)
    assert new == pytest.approx(released, abs=0.01, rel=ROUNDING)


def test_the_releases_sheets_can_join_a_history_and_name_what_they_lack(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(LATEST / "audits", tmp_path / "audits"))
    count = json.loads(Path("count.json").read_text())
    pin.command(f"{pin.AUDITED_FIT} --id id --history history.db")
    assert pin.count_in(pin.command(f"{pin.HISTORY_FIT} fit.json")) == count
    sheet = pd.read_csv("first.csv")
    faulty = {"lacks 'audit_stands_for'": sheet.drop(columns="audit_stands_for")}
    faulty["not the row that was drawn"] = sheet.assign(audit_row=sheet["audit_row"][::-1].to_numpy())
    for message, rows in faulty.items():
        rows.to_csv("first.csv", index=False)
        with pytest.raises(SystemExit, match=message):
            pin.command(pin.AUDITED_FIT)


def test_a_history_of_the_first_format_gives_its_answers_and_takes_more(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "history_format_1", tmp_path / "history"))
    pin.command(f"{pin.HISTORY_FIT} now.json")
    now, then = (json.loads(Path(name).read_text()) for name in ("now.json", "fit.json"))
    for key in ("answered", "found", "remaining", "recall_at_least", "not_covered", "changes"):
        assert now[key] == pytest.approx(then[key]), key
    assert "20 of them were new" in pin.command("answer history.db last.csv")


def test_the_releases_sheets_give_its_count_and_its_model_its_list(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(LATEST / "audits", tmp_path / "audits"))
    assert pin.count_in(pin.command(pin.AUDITED_FIT)) == json.loads(Path("count.json").read_text())
    pin.command("predict model data.csv --top 30 --explain --out now.csv")
    then = pd.read_csv("best.csv")
    pd.testing.assert_frame_equal(pd.read_csv("now.csv")[then.columns], then, atol=1e-6)


@pytest.mark.parametrize("study", pin.STUDIES)
def test_the_latest_releases_runs_keep_their_keys_and_numbers(tmp_path, study):
    now, before = run_as_released(tmp_path, study, LATEST)
    rounded = before.runs.select_dtypes("float").columns
    pd.testing.assert_frame_equal(now.runs[before.runs.columns.drop(rounded)], before.runs.drop(columns=rounded))
    for column, tolerance in {"used_prior": ROUNDING, "auc": ROUNDING, "accuracy": 2 * ONE_TEST_ROW}.items():
        assert now.runs[column].tolist() == pytest.approx(before.runs[column].tolist(), abs=tolerance), column
    risks = [*RUN, "risk_labeled", "risk_correction", "risk_population_ss", "risk_population_cc"]
    pd.testing.assert_frame_equal(now.curves[risks], before.curves[risks], atol=ROUNDING, rtol=0, check_dtype=False)


@pytest.mark.parametrize("study", pin.STUDIES)
def test_the_latest_releases_run_store_is_used_whole(tmp_path, study):
    store = shutil.copytree(LATEST / "runs", tmp_path / "results" / "_runs")
    files = contents(store)
    now, before = run_as_released(tmp_path, study, LATEST)
    assert contents(store) == files
    pd.testing.assert_frame_equal(now.runs[before.runs.columns], before.runs)


@pytest.mark.parametrize("study", pin.STUDIES)
def test_every_method_and_condition_trains_to_its_numbers_under_its_key(tmp_path, study):
    now, before = run_as_released(tmp_path, study)
    rounded = {"used_prior": ROUNDING, "auc": ROUNDING, "accuracy": 2 * ONE_TEST_ROW}
    scores = ["precision", "recall", "f1", "average_precision", "balanced_accuracy", "validation_accuracy"]
    added = [*AT_PRIOR.values(), "prior_cut"]  # the release has none
    exact = before.runs.columns.difference([*rounded, *scores, *added, "surrogate_share"])
    assert now.runs[RUN].equals(before.runs[RUN]) and not corrected_keys(now) & corrected_keys(before)
    ours, theirs = unchanged(now, "runs"), unchanged(before, "runs")
    pd.testing.assert_frame_equal(ours[exact], theirs[exact])
    for column, tolerance in rounded.items():
        assert ours[column].tolist() == pytest.approx(theirs[column].tolist(), abs=tolerance), column
    risks = [*RUN, "risk_labeled", "risk_correction", "risk_population_ss", "risk_population_cc"]
    ours, theirs = unchanged(now, "curves"), unchanged(before, "curves")
    pd.testing.assert_frame_equal(ours[risks], theirs[risks], atol=ROUNDING, rtol=0, check_dtype=False)


@pytest.mark.parametrize("study", pin.STUDIES)
def test_the_second_releases_run_store_is_used_whole(tmp_path, study):
    store = shutil.copytree(SECOND / "runs", tmp_path / "results" / "_runs")
    files = contents(store)
    now, before = run_as_released(tmp_path, study)
    assert_only_corrected_runs_were_added(store, files, now)
    for table in ("runs", "curves", "origins"):
        pd.testing.assert_frame_equal(
            unchanged(now, table), unchanged(before, table), check_like=True, check_dtype=False
        )
    ours, theirs = (unchanged(results, "trials").drop(columns="drawn") for results in (now, before))
    assert ours.values.tolist() == theirs.values.tolist()


def test_the_first_releases_run_store_is_used_whole(tmp_path):
    store = shutil.copytree(STORED / "0.1.0/runs", tmp_path / "results" / "_runs")
    files = contents(store)
    config = yaml.safe_load((STORED / "0.1.0/study.yaml").read_text()) | {"protocol": "paper"}
    now = run_study(config, tmp_path)
    before = unchanged(load_results(STORED / "0.1.0/release"), "runs").query("method in @config['methods']")
    assert_only_corrected_runs_were_added(store, files, now)
    pd.testing.assert_frame_equal(unchanged(now, "runs"), before.reset_index(drop=True), check_like=True)


@pytest.mark.parametrize("release", [SECOND, LATEST], ids=lambda release: release.name)
def test_a_runs_saved_model_gives_its_saved_scores(release):
    results = load_results(release / "saved")
    x = load_breast_cancer().data
    for run in results.runs.drop_duplicates("key").itertuples():
        model, saved = results.model(run.key), results.scores(run.key)
        if run.method in ("pair_cc", "upu_cc"):  # a plug-in's score, and a plug-in's network
            assert len(model.weights) == (2 if run.method == "pair_cc" else 1)
            with pytest.raises(ValueError, match=r"load its \.weights"):
                model.score(x)
        else:
            np.testing.assert_allclose(model.score(x[saved["row"]]), saved["score"], atol=1e-4)


@pytest.mark.parametrize("network", ["lenet", "linear", "mlp_without_batch_norm", "mlp"])
def test_a_network_of_uncentred_pixels_gives_its_scores_also_once_it_is_saved_again(tmp_path, network):
    """Release 89abd01 trained LBE's two networks on images of noise, and scored these rows."""
    scores = answers(STORED / "uncentred_pixels", network)
    saved = SavedModel.read(STORED / f"uncentred_pixels/{network}.npz")
    saved.write(tmp_path / "again")
    for model in (saved, SavedModel.read(tmp_path / "again")):
        assert model.score(np.random.default_rng(0).random((6, 3 * 16 * 16))) == pytest.approx(scores, abs=1e-5)


@pytest.mark.parametrize(
    "folder", ["results_format_1", "0.1.0/conditions", "0.1.0/release", "0.2.0/selected", "89abd01/selected"]
)
def test_results_of_every_format_open_whole_and_take_new_runs(tmp_path, folder):
    as_written = pd.read_csv(STORED / folder / "runs.csv", dtype=str, keep_default_na=False)
    old = Results.read(STORED / folder)
    old.write(tmp_path)
    again = pd.read_csv(tmp_path / "runs.csv", dtype=str, keep_default_na=False)
    pd.testing.assert_frame_equal(
        again[as_written.columns.drop("setting", errors="ignore")], as_written.drop(columns="setting", errors="ignore")
    )
    assert old.find(old.runs["key"][0]).has_test_curve
    pd.testing.assert_frame_equal(add_to_record(old, tmp_path).runs, old.runs)


def test_runs_that_were_tuned_on_the_first_seed_say_so():
    caption = load_results(STORED / "0.1.0/conditions").table("accuracy_ss_population").attrs["caption"]
    assert "chosen in seed 0" in caption
