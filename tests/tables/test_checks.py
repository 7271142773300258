"""The five rules of the data checks, on the tables that once got past them or were refused."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GroupKFold, cross_val_score
from support import FIT, LABEL, holds, leads

from pulab import History, InputError, PUClassifier, run_study
from pulab.datasets.contents import read_contents
from pulab.study.config.loading import checked_study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def classifier(**parameters):
    return PUClassifier(**{"scenario": "ss", "method": "linear", "random_state": 0, **parameters})


def table_and_labels():
    table = leads()[0].drop(columns="id")
    return table, table.pop("bought").notna()


def kinds(table, s):
    return {field.name: field.kind for field in classifier().fit(table, s).inputs_.layout.fields}


@pytest.mark.parametrize(
    "name, spell",
    [("customer_id", int), ("owner", "C{:04}".format), ("ref", lambda number: 4 * 10**17 + number)],
    ids=["by name", "codes", "long numbers"],
)
def test_a_repeated_id_is_the_group_and_no_feature(name, spell):
    rng, owner = np.random.default_rng(0), np.arange(2000) // 5
    table = pd.DataFrame(rng.normal(size=(400, 3))[owner] + rng.normal(0, 0.01, (2000, 3)), columns=list("abc"))
    table[name] = list(map(spell, owner))
    s = (rng.random(400) < 0.3)[owner]
    clf = classifier(method="trees").fit(table, s)
    assert clf.inputs_.layout.names == list("abc") and holds(clf.label_auc_, 0.5)
    assert classifier(method="trees").fit(table, s, groups=np.arange(2000)).label_auc_.lower > 0.7


@pytest.mark.parametrize("share", [0.5, 0.95])
@pytest.mark.parametrize("filled, blank", [(9.5, np.nan), (9.5, 0), ("yes", None)])
def test_a_column_that_was_filled_in_with_the_label_stops_the_fit(share, filled, blank):
    table, s = table_and_labels()
    is_filled = s & (np.random.default_rng(0).random(len(s)) < share)
    table["paid"] = [filled if mark else blank for mark in is_filled]
    with pytest.raises(InputError, match="column 'paid' gives the label away"):
        classifier().fit(table, s)


@pytest.mark.parametrize("are_labeled", [False, True])
def test_a_strong_feature_is_no_leak_once_all_positives_are_found(are_labeled):
    (table, s), y, history = table_and_labels(), leads()[1], History()
    table = table.assign(plan=np.where(y, "pro", "free"), size=y + np.linspace(0, 0.5, 600))
    history.known(table.index, s)
    history.answer(table.index[y & ~s], np.ones((y & ~s).sum()))
    known = {"y": y if are_labeled else s, "ids": table.index, "history": history}
    assert {"plan", "size"} <= set(classifier().fit(table, **known).inputs_.layout.names)
    with pytest.raises(InputError, match="column 'paid' gives the label away"):
        classifier().fit(table.assign(paid=np.where(y, 9.5, np.nan)), **known)


def test_the_order_of_the_rows_never_decides_what_a_column_is():
    table, s = table_and_labels()
    table = table.assign(revenue=(100 * table.pop("spend")).astype(int), year=1400 + np.arange(600), row=range(600))
    expected = {"plan": "category", "joined": "date", "revenue": "number", "year": "number"}
    for rows in (table.index, table["revenue"].argsort(), np.random.default_rng(0).permutation(600)):
        assert kinds(table.iloc[rows], s.iloc[rows]) == expected


def test_next_year_is_scored(pulab):
    leads()[0].assign(year=2024, month=np.arange(600) % 3 + 1).to_csv("leads.csv", index=False)
    leads()[0].assign(year=2025, month=4).to_csv("new.csv", index=False)
    pulab(f"fit leads.csv {LABEL} {FIT} --out model")
    assert "Wrote 600 rows" in pulab("predict model new.csv --out out.csv")


def test_the_low_end_of_a_sorted_count_is_in_no_other_units(pulab):
    table = leads()[0].assign(visits=np.append(np.arange(400) % 300 + 200, np.arange(200) % 3 + 1))
    table[:400].to_csv("leads.csv", index=False)
    table[400:].to_csv("new.csv", index=False)
    pulab(f"fit leads.csv {LABEL} {FIT} --out model")
    assert "Wrote 200 rows" in pulab("predict model new.csv --out out.csv")


def test_scikit_learns_tools_get_scores_for_their_unusual_rows():
    table, s = table_and_labels()
    table = table.drop(columns="joined").assign(site=[f"site {row % 4}" for row in range(600)])
    clf = classifier(prior=0.333)
    assert cross_val_score(clf, table, s, groups=table["site"], cv=GroupKFold(4)).min() > 0.75
    (curve,) = partial_dependence(clf.fit(table, s), table, ["spend"], grid_resolution=4)["average"]
    assert (np.diff(curve) > 0).all()


def test_mixed_columns_are_categories_and_durations_are_numbers():
    table, s = table_and_labels()
    rng = np.random.default_rng(0)
    table["children"] = rng.choice(["0", "1", "2", "3+"], 600)
    table["ticket"] = rng.choice([*map(str, range(113800, 113830)), *(f"PC {n}" for n in range(17590, 17610))], 600)
    table["call"] = pd.to_timedelta(table.pop("spend").round(), unit="s")
    as_text = table.astype({"call": str})
    assert kinds(as_text, s).items() >= {"children": "category", "ticket": "category", "call": "duration"}.items()
    assert classifier().fit(as_text, s).oof_scores_ == pytest.approx(classifier().fit(table, s).oof_scores_)


def test_a_strong_feature_is_no_leak_in_a_study_whose_model_takes_the_table(tmp_path):
    iris = load_iris(as_frame=True).frame.rename(columns={"target": "label"}).assign(bed=["a", "b"] * 75)
    iris.to_csv(tmp_path / "iris.csv", index=False)
    config = {"catalog": {"flowers": {"path": "iris.csv", "kind": "tabular", "positive": 0}}, "datasets": "flowers"}
    config |= {
        "scenarios": "ss",
        "label_frequencies": 0.7,
        "seeds": 1,
        "methods": "nnpu_ss",
        "save": ["models", "scores"],
        "precision": "fp32",  # in which a saved model scores
    }
    results = run_study(config | {"training": {"hidden": [8], "epochs": 3}}, tmp_path, progress=False)
    key = results.runs["key"][0]
    saved = results.scores(key)
    assert results.model(key).score(iris.iloc[saved["row"]]) == pytest.approx(saved["score"].to_numpy(), abs=1e-4)


def test_a_file_that_cannot_be_read_gets_short_advice_that_works(pulab):
    table = leads()[0]
    table.to_json("columns.json")
    said = pulab(f"fit columns.json {LABEL} {FIT}", succeeds=False)
    assert len(said) < 400 and "records" in said
    table.assign(note="gr\x81n").to_csv("dos.csv", index=False, encoding="latin-1")
    assert "latin-1" in pulab(f"fit dos.csv {LABEL} {FIT} --encoding cp1252", succeeds=False)
    pulab(f"fit dos.csv {LABEL} {FIT} --encoding latin-1")
    assert "linear" in pulab(f"fit leads.csv {LABEL} --scenario ss --method qqq", succeeds=False)


def test_the_built_in_adult_has_no_finding(shared_data, tmp_path):
    entry = checked_study({"data_dir": str(shared_data)}).entry("adult")
    contents = read_contents("adult", entry, tmp_path)
    assert contents.warnings == [] and contents.labels.groups is None and len(contents.inputs.columns) == 14
