"""Whole methods on Gaussians, whose best classifier is known."""

from dataclasses import replace

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from support import pu_gaussians

from pulab.core.settings import Training
from pulab.methods import Context, PUData
from pulab.methods.registry import LOSSES, SPECS

PRIOR = 0.4
SETTINGS = Training(hidden=(16, 16), epochs=20, batch_size=256, learning_rate=3e-3)
# They cut at 0, where the classes have other weights than π and 1 − π.
ONLY_RANK = ["glws", "holistic_pu", "lbe", "p3mix_c", "p3mix_e", "pan", "pulda"]
# test_methods.py has the losses.
THE_REST = sorted(SPECS.keys() - LOSSES.keys() - {*ONLY_RANK, "boosted_trees", "oracle_trees"})


def task(scenario, c=0.5, distance=3.0, rows=4000):
    drawn = pu_gaussians(scenario, rows=rows, prior=PRIOR, c=c, distance=distance, scales=(1, 1))
    groups = np.unique(drawn.x[:, 0], return_inverse=True)[1]
    x = drawn.x.astype(np.float32)
    return PUData(
        x=x, rows=np.arange(len(x)), labeled=drawn.s == 1, groups=groups, assumed=scenario, prior=PRIOR
    ), drawn


def scores(name, data, x, settings=SETTINGS):
    spec = SPECS[name]
    if name in ("lbe", "pan"):  # two networks that feed each other need a rate nearer to their authors'
        settings = settings.model_copy(update={"learning_rate": 5e-4})
    params = {"smallest_leaf": 20} if name == "bagging" else {}  # deeper trees are noisy in two columns
    return spec.learner(spec.params(**params), settings).fit(data, Context()).score(x.astype(np.float32))


def accuracy(scores, y):
    return ((scores >= 0) == y).mean()


@pytest.mark.parametrize("name", THE_REST)
@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_it_comes_near_the_bayes_accuracy(name, scenario):
    data, drawn = task(scenario)
    bayes = accuracy(drawn.posterior - 0.5, drawn.test_y)
    assert accuracy(scores(name, data, drawn.test), drawn.test_y) == pytest.approx(bayes, abs=0.03)


@pytest.mark.parametrize("name", ONLY_RANK)
@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_it_comes_near_the_bayes_auc(name, scenario):
    data, drawn = task(scenario)
    bayes = roc_auc_score(drawn.test_y, drawn.posterior)
    assert roc_auc_score(drawn.test_y, scores(name, data, drawn.test)) == pytest.approx(bayes, abs=0.02)


@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_boosted_trees_are_lightgbm_at_its_defaults_and_near_the_bayes_auc_as_rows_are_added(scenario):
    """The defaults overfit a few thousand noisy labels. That is what this baseline is there to show."""
    shortfalls = []
    for rows in (4000, 16_000):
        data, drawn = task(scenario, rows=rows)
        ours = scores("boosted_trees", data, drawn.test)
        theirs = LGBMClassifier(verbosity=-1, n_jobs=1).fit(data.x, data.labeled).booster_
        np.testing.assert_allclose(ours, theirs.predict(drawn.test.astype(np.float32), raw_score=True), atol=1e-9)
        shortfalls.append(roc_auc_score(drawn.test_y, drawn.posterior) - roc_auc_score(drawn.test_y, ours))
    assert shortfalls[1] < min(0.02, shortfalls[0] / 2)


def test_the_oracles_trees_come_near_the_bayes_accuracy_on_true_classes():
    data, drawn = task("ss", c=1)
    bayes = accuracy(drawn.posterior - 0.5, drawn.test_y)
    assert accuracy(scores("oracle_trees", data, drawn.test), drawn.test_y) == pytest.approx(bayes, abs=0.03)


@pytest.mark.parametrize(
    "name, scenario",
    [
        *((name, scenario) for name in ("nnpusb", "sar_em", "bagging") for scenario in ("ss", "cc")),
        *((name, "ss") for name in ("count_loss", "glws")),  # they count positives that the labels took away
        *((name, "cc") for name in ("tedn", "robust_pu", "pu_trees", "pulda")),
    ],
)
def test_the_wrong_scenario_hurts_where_most_positives_are_labeled(name, scenario):
    data, drawn = task(scenario, c=0.85, distance=2.0)
    wrong = replace(data, assumed="cc" if scenario == "ss" else "ss")
    with_right, with_wrong = (accuracy(scores(name, own, drawn.test), drawn.test_y) for own in (data, wrong))
    assert with_wrong < with_right - 0.025


@pytest.mark.parametrize("name", ["pan", "p3mix_c", "p3mix_e", "holistic_pu"])
def test_a_method_without_a_population_has_two_equal_variants(name):
    data, drawn = task("ss")
    short = SETTINGS.model_copy(update={"epochs": 3})
    first, second = (scores(name, replace(data, assumed=assumed), drawn.test, short) for assumed in ("ss", "cc"))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("name", ["lbe", "sar_em"])
def test_a_model_of_the_propensity_beats_nnpu_on_biased_labels(name):
    # The class shows in the first column. A positive's chance of a label runs from 0 to 1 with the second.
    rng = np.random.default_rng(0)
    y = rng.random(14_000) < PRIOR
    x = rng.normal(size=(len(y), 2)).astype(np.float32)
    x[:, 0] += 3 * y
    labeled = y & (rng.random(len(y)) < expit(2 * x[:, 1]))
    rows = np.arange(4000)
    data = PUData(x=x, rows=rows, labeled=labeled[rows], groups=rows, assumed="ss", prior=PRIOR)
    own, nnpu = (accuracy(scores(method, data, x[4000:]), y[4000:]) for method in (name, "nnpu"))
    assert own > nnpu + 0.03
