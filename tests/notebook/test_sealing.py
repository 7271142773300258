"""A plug-in gets its sample alone, its failure is its own, and its key covers its modules."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from support import pu_gaussians, stored_runs

from pulab import PUClassifier, run_study
from pulab.methods import NNPU, Algorithm, Spec, Trained, algorithm_spec, loss_spec
from pulab.methods.plugins import load_plugins
from pulab.study.storage.record import add_to_record
from pulab.study.storage.results import Results

STUDY = {"datasets": "breast_cancer", "scenarios": "ss", "label_frequencies": 0.5, "seeds": 1, "wrong_forms": []}
STUDY |= {"training": {"hidden": 8, "epochs": 3, "batch_size": 64, "learning_rate": 0.01}, "methods": "nnpu_ss"}
SEEN = type("Seen", (), {"__reduce__": lambda self: (dict, ())})()  # what it holds enters no key


def spec_of(fit, name="mine", **declared):
    learner = type("Learner", (), {"__init__": lambda *_: None, "fit": staticmethod(fit)})
    return Spec(name=name, learner=learner, **declared)


def run(folder, *methods, keep_going=False, **config):
    return run_study(STUDY | config, folder, add=methods, progress=False, keep_going=keep_going)


def test_a_learner_sees_its_sample_alone(tmp_path):
    def fit(data, context):
        SEEN.data, SEEN.context = data, context
        return Trained(score=lambda x: x[:, 0] - 15)

    results = run(tmp_path, spec_of(fit, needs=frozenset({"raw_columns"})), save="scores", selection={"trials": 1})
    test_rows = results.scores(results.runs.query("method == 'mine_ss'")["key"].iloc[0])["row"]
    x, held = SEEN.data.x, SEEN.context.validation
    assert sorted(x.tolist()) == sorted(np.delete(load_breast_cancer().data, test_rows, axis=0).tolist())
    assert sorted([*SEEN.data.rows, *held.rows]) == list(range(len(x))) and held.x is SEEN.data.x
    assert SEEN.context.callback is None and SEEN.context.judge is None
    with pytest.raises(ValueError, match="read-only"):
        SEEN.data.x[:] = 0


def test_what_completes_a_loss_sees_its_sample_alone(tmp_path):
    def adapt(method, data, settings):
        SEEN.rows = len(data.x), data.x.flags.writeable
        return method

    counts = run(tmp_path, loss_spec(NNPU._replace(name="mine"), adapt=adapt)).runs.iloc[0]
    assert SEEN.rows == (counts["n_labeled"] + counts["n_unlabeled"], False)


def test_an_algorithms_own_score_meets_no_test_row_while_it_trains(tmp_path):
    class Watching(Algorithm):
        def loss(self, x, batch):
            SEEN.steps.append("loss")
            return NNPU.loss(self.network(x), batch, self.parts.settings)

        def score(self, x):
            SEEN.steps.append("score")
            return self.network(x) - 2

    SEEN.steps = []
    curves = run(tmp_path, algorithm_spec(Watching, name="mine")).curves
    assert SEEN.steps == sorted(SEEN.steps) and "score" in SEEN.steps
    assert curves.groupby("method")["test_accuracy"].count().to_dict() == {"mine_ss": 0, "nnpu_ss": 3}
    before = stored_runs(tmp_path)
    run(tmp_path, algorithm_spec(Watching, name="mine"))
    assert stored_runs(tmp_path) == before


def test_no_method_changes_anothers_score(tmp_path):
    def fit(data, context):
        data.x.flags.writeable = True
        data.x[:] *= 100
        data.labeled[:] = True
        data.rows[:] = 0
        return Trained(score=lambda x: np.negative(x, out=x)[:, 0])

    alone = run(tmp_path / "alone").runs
    after = run(tmp_path / "after", spec_of(fit), methods=["mine_ss", "nnpu_ss"]).runs
    assert set(after["status"]) == {"ok"}
    pd.testing.assert_frame_equal(after.query("method == 'nnpu_ss'").reset_index(drop=True), alone)


@pytest.mark.parametrize("config", [{}, {"selection": {"trials": 2}}], ids=["plain", "selected"])
def test_a_failure_marks_its_own_runs_and_is_tried_again(tmp_path, config):
    def fit(data, context):
        return Trained(score=lambda x: x[:, 0] - 1 / SEEN.divisor)

    SEEN.divisor = 0
    config |= {"methods": ["mine_ss", "nnpu_ss"]}
    with pytest.raises(ZeroDivisionError):
        run(tmp_path, spec_of(fit), **config)
    before = stored_runs(tmp_path)
    results = run(tmp_path, spec_of(fit), keep_going=True, **config)
    assert before and stored_runs(tmp_path) == before
    assert results.runs.groupby("method")["status"].first().to_dict() == {"mine_ss": "failed", "nnpu_ss": "ok"}
    assert "1 of mine_ss on breast_cancer): ZeroDivisionError" in results.write_report().read_text("utf-8")
    add_to_record(Results.read(tmp_path / "results/study"), tmp_path / "record")
    SEEN.divisor = 1
    assert set(run(tmp_path, spec_of(fit), record="record", **config).runs["status"]) == {"ok"}


def test_probabilities_and_gaps_are_named_and_a_method_without_variants_is_ranked(tmp_path):
    methods = [
        spec_of(lambda *_: Trained(score=lambda x: 1 / (1 + np.exp(x[:, 0]))), "proba"),
        spec_of(lambda *_: Trained(score=lambda x: x[:, 0] * np.nan), "gaps"),
        spec_of(lambda *_: Trained(score=lambda x: -x[:, 0]), "plain", has_forms=False),
        NNPU._replace(name="nan_loss", loss=lambda scores, *_: scores.sum() * np.nan),
    ]
    results = run(tmp_path, *methods, keep_going=True, methods=["nnpu_ss", "naive"])
    page = results.write_report().read_text("utf-8")
    assert "as probabilities do" in page and "scores that are NaN" in page and "lower training" not in page
    assert "loss was not finite in the first epoch" in page
    ranks = results.table("standings")["Mean rank"].droplevel(0).dropna()
    assert ranks[["proba", "gaps"]].tolist() == [4, 4] and ranks["plain"] <= 2 and len(ranks) == 5


PLUGIN = """
from pulab.methods import NNPU
from helper import SLOPE

def loss(scores, batch, settings):
    from tools.deep import FACTOR
    return FACTOR * SLOPE * NNPU.loss(scores, batch, settings)

MINE = NNPU._replace(name=f"mine{SLOPE}", loss=loss)
"""


def test_local_modules_are_found_and_enter_the_key(tmp_path):
    files = {"mine.py": PLUGIN, "helper.py": "SLOPE = 1", "tools/deep.py": "from .base import FACTOR"}
    files |= {"tools/base.py": "FACTOR = 1", "unused.py": "X = 1"}
    (tmp_path / "code/tools").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / "code" / name).write_text(text)

    def own_run():
        return run(tmp_path, "code/mine.py").runs.iloc[-1]

    runs = [own_run()]
    for name in ("unused.py", "helper.py", "tools/base.py"):
        (tmp_path / "code" / name).write_text(files[name].replace("1", "2" if name != "tools/base.py" else "0"))
        runs.append(own_run())
    assert [own["method"] for own in runs] == ["mine1_ss", "mine1_ss", "mine2_ss", "mine2_ss"]
    assert len({own["key"] for own in runs}) == 3 and runs[3]["auc"] < runs[2]["auc"]


def test_two_plugins_keep_their_own_modules(tmp_path):
    for slope in (1, 2):
        (tmp_path / str(slope)).mkdir()
        (tmp_path / f"{slope}/mine.py").write_text(PLUGIN)
        (tmp_path / f"{slope}/helper.py").write_text(f"SLOPE = {slope}")
    assert [list(p.specs) for p in load_plugins(tmp_path / f"{n}/mine.py" for n in (1, 2))] == [["mine1"], ["mine2"]]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_in_the_classifier_a_learner_sees_no_held_out_row():
    def fit(data, context):
        SEEN.sizes.append((len(data.x), data.x.flags.writeable))
        return Trained(score=lambda x: x[:, 0])

    SEEN.sizes = []
    data = pu_gaussians("ss", rows=500)
    PUClassifier(scenario="ss", prior=0.3, method=spec_of(fit)).fit(data.x, data.s)
    assert SEEN.sizes == [(400, False)] * 5
