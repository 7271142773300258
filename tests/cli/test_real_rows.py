"""Texts beside a table, and the columns that moved a score."""

import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from support import FIT, LABEL, ROOT, leads

from pulab import InputError, PUClassifier
from pulab.tables.readers import delimited

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def tickets(rows=900):
    """Half of the positives show in the text alone, and the others in the amount alone."""
    rng = np.random.default_rng(0)
    kind = rng.choice(3, rows, p=[0.6, 0.2, 0.2])
    body = [" ".join("".join(rng.choice(list("abc" if k == 1 else "xyz"), 4)) for _ in range(4)) for k in kind]
    bought = np.where((kind > 0) & (rng.random(rows) < 0.6), "yes", None)
    return pd.DataFrame({"body": body, "amount": rng.normal(6 * (kind == 2)), "bought": bought}), kind


def test_one_saved_model_reads_a_text_and_a_table(pulab, text_model, tmp_path):
    table, kind = tickets()
    table[:700].to_csv("old.csv", index=False)
    table[700:].drop(columns="bought").to_csv("new.csv", index=False)
    shutil.copytree(text_model, "encoder")
    command = f"fit old.csv {LABEL} --scenario ss --prior 0.4 --method trees --out model"
    assert "the texts in 'body' too, name them under --texts" in pulab(command)
    pulab("predict model new.csv --out without.csv")
    pulab(f"{command} --texts body --encoder encoder")
    in_python = PUClassifier.load("model").predict_proba(table[700:][["body", "amount"]])[:, 1]
    (tmp_path / "encoder").rename("moved")
    pulab("predict model new.csv --out with.csv --encoder moved --explain")
    without, both = pd.read_csv("without.csv"), pd.read_csv("with.csv")
    assert roc_auc_score(kind[700:] > 0, both["score"]) > 0.97 > 0.85 > roc_auc_score(kind[700:] > 0, without["score"])
    assert both["body"].tolist() == table["body"][700:].tolist() and both["score"].to_numpy() == pytest.approx(
        in_python
    )
    for number, name in ((1, "body"), (2, "amount")):
        assert (both["reason_1"][kind[700:] == number] == name).mean() > 0.9


def test_texts_in_python_and_in_two_files(pulab, text_model):
    table, kind = tickets()
    s = table.pop("bought").notna()
    clf = PUClassifier(scenario="ss", prior=0.4, method="linear", texts=["body"], encoder=text_model, random_state=0)
    p = clf.fit(table, s).predict_proba(table)[:, 1]
    assert roc_auc_score(kind > 0, p) > 0.97
    assert pickle.loads(pickle.dumps(clf)).predict_proba(table[:1])[0, 1] == pytest.approx(p[0], abs=1e-4)
    assert np.isfinite(clf.predict_proba(table[:2].assign(body=[None, ""]))).all()
    table[s].to_csv("known.csv", index=False)
    table[~s].to_csv("pool.csv", index=False)
    pulab(f"fit known.csv --unlabeled pool.csv {FIT} --texts body --encoder {text_model} --out model")
    assert roc_auc_score(kind > 0, PUClassifier.load("model").decision_function(table)) > 0.97
    with pytest.raises(InputError, match="must be a data frame"):
        clf.fit(table[["amount"]].to_numpy(), s)


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--kind text --features plan spend", "takes one column alone. For texts beside other columns"),
        ("--texts bought", "the label column"),
        ("--texts plans", "did you mean 'plan'"),
    ],
)
def test_bad_texts(pulab, flags, message):
    assert message in pulab(f"fit leads.csv {LABEL} {FIT} {flags}", succeeds=False)


def test_an_effect_is_the_fall_of_the_logit_when_a_column_takes_typical_values():
    table = leads()[0]
    x = table[["spend", "plan", "joined"]]
    clf = PUClassifier(scenario="ss", prior=0.333, method="linear", random_state=0).fit(x, table["bought"].notna())
    rows = x[5:11]
    effects = clf.explain(rows)
    assert effects.index.equals(rows.index) and list(effects) == list(x)
    for name in x:
        others = [
            clf.decision_function(x.assign(**dict(row.drop(name))), force=True).mean() for _, row in rows.iterrows()
        ]
        assert effects[name].to_numpy() == pytest.approx(clf.decision_function(rows) - others, abs=0.2)
    assert effects["spend"].abs().mean() > 5 * effects["joined"].abs().mean()


def test_predict_names_the_columns_also_for_the_top_of_a_long_file(pulab, model, monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_PER_CHUNK", 500)
    pulab("predict model leads.csv --explain --out all.csv")
    pulab("predict model leads.csv --explain --top 30 --out top.csv")
    everything, top = (pd.read_csv(name, index_col="id") for name in ("all.csv", "top.csv"))
    added = [f"{name}_{number}" for number in (1, 2, 3) for name in ("reason", "effect")]
    pd.testing.assert_frame_equal(top[added], everything.loc[top.index, added])
    assert everything[everything["bought"].notna()][added].isna().all().all()
    effects = PUClassifier.load("model").explain(
        leads()[0].loc[top.index, ["spend", "plan", "joined"]], rows="unlabeled"
    )
    assert top["reason_1"].tolist() == effects.abs().idxmax(axis=1).tolist()
    assert top["effect_1"].to_numpy() == pytest.approx(effects.max(axis=1), abs=0.006)


def test_a_model_without_columns_explains_nothing():
    table = leads()[0]
    x = table[["spend"]]
    own = PUClassifier(scenario="ss", estimator=LogisticRegression()).fit(x, table["bought"].notna())
    for clf in (own, PUClassifier.load(ROOT / "tests/release/stored/0.2.0/linear.model")):
        with pytest.raises(InputError, match="only a model of a table"):
            clf.explain(x)


@pytest.mark.filterwarnings("error")
def test_one_row_with_a_gap_is_scored_in_silence(pulab, model):
    row = leads()[0][["spend", "plan", "joined"]][:1]
    for name in row:
        assert 0 < PUClassifier.load("model").predict_proba(row.assign(**{name: None}))[0, 1] < 1
