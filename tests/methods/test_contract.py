"""What every method of the registry must do. A new method's file is tested here without a line more."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import ROOT, pu_gaussians

from pulab import PUClassifier
from pulab.core.learner import Seeds
from pulab.core.settings import Training
from pulab.methods import Context, PUData
from pulab.study.config.known import BUILT_IN

SETTINGS = Training(hidden=(16,), epochs=8, batch_size=100, learning_rate=0.01)
# Another value for every training setting.
OTHERS = {"hidden": (5,), "epochs": 3, "batch_size": 50, "learning_rate": 0.1, "weight_decay": 0.1, "beta": 1.0}
OTHERS |= {"schedule": "step", "learning_rate_warm_up": 0.2, "milestones": (0.3,), "milestone_factor": 0.5}
OTHERS |= {"gamma": 0.5, "loss": "logistic", "early_stopping": True, "patience": 1, "labeled_per_batch": 40}
OTHERS |= {"network": "linear", "batch_norm": False, "dropout": (0.5,), "augmentation": "strong"}
OTHERS |= {"optimizer": "sgd", "momentum": 0.5, "steps": 5}
every_method = pytest.mark.parametrize("spec", BUILT_IN.values(), ids=BUILT_IN)


def sample(scenario="ss"):
    """The sample is every other row of x, and the others would ruin a learner that read them."""
    drawn = pu_gaussians(scenario, rows=800, test_rows=1000)
    x = np.full((2 * len(drawn.x), 3), np.nan, np.float32)
    rows = 2 * np.arange(len(drawn.x))
    x[rows] = drawn.x
    groups = np.unique(drawn.x[:, 0], return_inverse=True)[1]
    negative = ~drawn.y & (np.arange(len(rows)) % 5 == 0)
    data = PUData(x=x, rows=rows, labeled=drawn.s == 1, groups=groups, assumed=scenario, prior=0.3, negative=negative)
    return data, drawn


def fitted(spec, data, settings=SETTINGS, params=None, seed=0):
    small = {"hidden": (8,), "epochs": 4, "cv": 2} if "cv" in spec.params.model_fields else {}
    learner = spec.learner(spec.params(**small, **params or {}), settings)
    trained = learner.fit(data, Context(seeds=Seeds(seed, seed, seed)))
    assert not trained.diverged
    return trained


@cache
def usual_fit(name, scenario):
    data, _ = sample(scenario)
    trained = fitted(BUILT_IN[name], data)
    untouched, _ = sample(scenario)
    np.testing.assert_array_equal(data.x, untouched.x)
    np.testing.assert_array_equal(data.labeled, untouched.labeled)
    return trained


def scores(spec, data, drawn, settings=SETTINGS, seed=0):
    return fitted(spec, data, settings, seed=seed).score(drawn.test.astype(np.float32))


def stated_defaults(manual, method):
    """The numbers in the method's row of the table of parameters, which may amend the row above it."""
    stated = {}
    for name, text in re.findall(r"^\| `(\w+)` \| (.*) \|$", manual.partition("## Parameters")[2], re.MULTILINE):
        above = stated if text.startswith("The same") else {}
        stated = above | {key: float(value) for key, value in re.findall(r"`(\w+)` (\d[\d.e-]*)", text)}
        if name == method:
            return stated
    return {}


@every_method
def test_it_is_declared_and_in_the_manual(spec):
    assert spec.title and (spec.citation or not spec.has_forms) and spec.cost > 0
    manual = (ROOT / "docs/methods.md").read_text(encoding="utf-8")
    assert [name for name in [spec.name, *spec.params.model_fields] if f"`{name}`" not in manual] == []
    numbers = {name: value for name, value in spec.params() if type(value) in (int, float)}
    # The classifier's row refers to `PUClassifier` for its defaults.
    assert stated_defaults(manual, spec.name) == ({} if spec.name == "classifier" else numbers)
    assert spec.search.keys() <= spec.params.model_fields.keys() | spec.reads
    for name in spec.search.keys() & spec.params.model_fields.keys():
        default = getattr(spec.params(), name)
        assert default == "auto" or spec.search[name].low <= default <= spec.search[name].high


@every_method
@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_it_ranks_new_rows_and_leaves_its_data_alone(spec, scenario):
    _, drawn = sample(scenario)
    assert roc_auc_score(drawn.test_y, usual_fit(spec.name, scenario).score(drawn.test.astype(np.float32))) > 0.9


@every_method
def test_what_it_exports_gives_its_scores(spec):
    x = sample()[1].test.astype(np.float32)
    trained = usual_fit(spec.name, "ss")
    np.testing.assert_allclose(trained.export().score(x), trained.score(x), atol=1e-4)


@every_method
def test_its_numbers_follow_from_what_it_declares(spec):
    data, drawn = sample()
    trained = usual_fit(spec.name, "ss")
    usual = trained.score(drawn.test.astype(np.float32))
    assert OTHERS.keys() == Training.model_fields.keys() - {"compress_tails"}
    unread = SETTINGS.model_copy(update={name: value for name, value in OTHERS.items() if name not in spec.reads})
    assert np.array_equal(scores(spec, data, drawn, unread), usual)
    if spec.reads:  # a network starts from random weights, while another method may draw nothing
        assert not np.array_equal(scores(spec, data, drawn, seed=1), usual)
    assert np.array_equal(scores(spec, replace(data, prior=0.4), drawn), usual) == ("prior" not in spec.needs)
    for name in spec.search.keys() & spec.params.model_fields.keys():
        other = next(end for end in reversed(spec.search[name]) if end != getattr(spec.params(), name))
        changed = fitted(spec, data, params={name: other})
        is_same = np.array_equal(changed.score(drawn.test.astype(np.float32)), usual)
        assert not is_same or changed.curves != trained.curves, name  # an earlier epoch may be the one kept


@pytest.mark.parametrize("name", ["linear", "trees"])
def test_a_studys_model_is_the_classifiers(name):
    data, drawn = sample("cc")
    classifier = PUClassifier(scenario="cc", prior=0.3, method=name, random_state=3).fit(data.x[data.rows], drawn.s)
    expected = classifier.decision_function(drawn.test.astype(np.float32))
    assert scores(BUILT_IN[name], data, drawn, seed=3) == pytest.approx(expected)


def test_a_studys_model_takes_the_wrong_scenario_even_where_the_prior_rules_it_out():
    data, drawn = sample("cc")
    wrong = replace(data, assumed="ss", prior=data.labeled.mean() / 2)
    assert roc_auc_score(drawn.test_y, scores(BUILT_IN["linear"], wrong, drawn)) > 0.9
