"""Every run is scored at its own threshold and at the prior's."""

import json

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from support import SMALL, gaussians, stored_runs

from pulab import run_study
from pulab.errors import InputError
from pulab.methods import Spec, Trained
from pulab.study.metrics import prior_cut
from pulab.study.storage.record import add_to_record
from pulab.study.storage.results import Results


class FarOff:
    """It ranks as well as one can, and calls no row positive."""

    def __init__(self, params, settings):
        pass

    def fit(self, data, context):
        return Trained(score=lambda x: x[:, 0] - 100)


FAR_OFF = Spec(name="far_off", learner=FarOff, needs=frozenset({"raw_columns"}))


@pytest.fixture
def run(tmp_path):
    gaussians(4000).to_parquet(tmp_path / "table.parquet")
    study = {**SMALL, "methods": [f"far_off_{variant}" for variant in ("cc", "ss")]}
    return lambda **keys: run_study(study | keys, tmp_path, add=[FAR_OFF], progress=False)


@pytest.mark.parametrize(
    "scores, prior, called", [(range(10), 0.3, 3), ([0, 1, 1, 1, 2], 0.4, 1), ([5] * 4, 0.2, 0), ([5] * 4, 0.9, 4)]
)
def test_the_cut_comes_as_near_to_the_prior_as_ties_allow(scores, prior, called):
    assert (np.array(scores) >= prior_cut(np.array(scores, np.float32), prior)).sum() == called


@pytest.mark.parametrize("selection", [None, {"trials": 1}])
def test_the_priors_threshold_reaches_bayes_accuracy_and_trains_nothing_again(run, tmp_path, selection):
    own = run(selection=selection, save="scores").runs.iloc[0]
    before = stored_runs(tmp_path)
    results = run(selection=selection, save="scores", threshold="prior")
    cut, wrong_variant = results.runs.query("test_set == 'population'").iloc
    assert stored_runs(tmp_path) == before
    assert (own["f1"], own["f1_at_prior"], own["auc"]) == (0, cut["f1"], cut["auc"])
    assert cut["accuracy"] == pytest.approx(stats.norm.cdf(1.5), abs=0.025)
    assert wrong_variant["recall"] < cut["recall"] - 0.1  # it takes the labeled rows for a part of the population
    saved = results.scores(cut["key"])
    called = saved["score"] >= cut["prior_cut"]
    for name in ("accuracy", "precision", "recall", "f1", "balanced_accuracy"):
        assert cut[name] == pytest.approx(getattr(metrics, f"{name}_score")(saved["positive"], called))


def test_the_threshold_follows_the_prior_that_was_given(run):
    results = run(given_prior=0.2, save="scores")
    first = results.runs.iloc[0]
    assert (results.scores(first["key"])["score"] >= first["prior_cut"]).mean() == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize("selection", [None, {"trials": 1}])
def test_a_run_that_was_stored_without_it_trains_again_only_if_it_is_asked_for(run, tmp_path, selection):
    expected = run(selection=selection).runs["accuracy_at_prior"].tolist()
    for file in tmp_path.glob("results/_runs/*/*.json"):
        old = json.loads(
            file.read_text(), object_hook=lambda d: {k: d[k] for k in d if not k.endswith(("at_prior", "cut"))}
        )
        file.write_text(json.dumps(old))
    assert run(selection=selection).runs["accuracy_at_prior"].isna().all()
    assert run(selection=selection, threshold="prior").runs["accuracy"].tolist() == expected


def test_a_record_at_one_threshold_never_passes_for_the_other(run, tmp_path):
    run(threshold="prior")
    add_to_record(Results.read(tmp_path / "results/small"), tmp_path / "kept")
    assert run(record="kept").runs["f1"].max() == 0
    with pytest.raises(InputError, match="threshold 'prior', not 'own'"):
        add_to_record(Results.read(tmp_path / "results/small"), tmp_path / "kept")
    with pytest.raises(InputError, match="threshold 'prior', not 'own'"):
        run(from_record="kept")
