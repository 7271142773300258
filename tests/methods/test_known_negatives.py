"""PNU and PUbN, and the known negatives that a study draws for them.

The numbers are those of github.com/cyber-meow/PUbiasedN at 71f1c69 and github.com/t-sakai-kure/pywsl at 79a5bf1.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit
from support import SMALL, gaussians
from test_formulas import ROWS, X, batch, data

from pulab import InputError, run_study, sample_pu
from pulab.methods import Context, PUData, Training
from pulab.methods.known_negatives import pnu, pubn
from pulab.methods.registry import SPECS
from pulab.study.samples.draws import Draw
from pulab.study.samples.negatives import known_negatives
from pulab.training.algorithms.fitting import AlgorithmTraining
from pulab.training.method import mean_weights

N = (np.arange(ROWS) >= 10) & (np.arange(ROWS) < 18)


def algorithm(name, prior=0.45, negative=N, reach=0.5, **params):
    given = replace(data(prior=prior), negative=negative, negative_reach=reach)
    learner = SPECS[name].learner(SPECS[name].params(**params), Training(network="linear"))
    return AlgorithmTraining(given, learner.algorithm, learner.params, learner.settings, Context()).algorithm


def loss_and_gradient(made, network, weights):
    layer = network.layers[-1]
    with torch.no_grad():
        layer.weight.copy_(torch.tensor([weights]))
        layer.bias.zero_()
    usual = batch()
    prior = made.parts.data.prior
    given = usual._replace(prior=prior, positive=prior * usual.labeled)
    given.index = usual.index
    value = made.loss(torch.tensor(X), given)
    return [value.item(), *torch.autograd.grad(value, layer.weight)[0][0].tolist()]


@pytest.mark.parametrize(
    "weights, prior, eta, theirs",
    [
        ([1, 0], 0.45, 0.3, [0.52915, 0.012149, 0.036992]),
        ([-4, 4], 0.9, 0.9, [0.36816, 0.022842, 0.026777]),
        ([-6, 3], 0.98, 0.9, [0.108441, -0.015591, -0.025558]),  # the surrogate step
    ],
)
def test_pnu_has_the_loss_and_gradient_of_nnpnu(weights, prior, eta, theirs):
    made = algorithm("pnu", prior, eta=eta)
    assert loss_and_gradient(made, made.network, weights) == pytest.approx(theirs, abs=2e-6)


@pytest.mark.parametrize("eta, theirs", [(-1, 0.158333), (-0.4, 0.307833), (0, 0.4075), (0.4, 0.507167), (1, 0.656667)])
def test_pnu_has_its_authors_risk_on_either_side(eta, theirs):
    made = algorithm("pnu", eta=eta)
    steep = [1e6, 0]  # the sigmoid loss is then their 0-1 loss
    assert loss_and_gradient(made, made.network, steep)[0] == pytest.approx(theirs, abs=2e-6)


def test_pnu_starts_from_its_authors_eta():
    assert algorithm("pnu").eta == pytest.approx(0.302476, abs=1e-6)
    assert pnu.steadiest_eta(0.45, 10, 80) == pytest.approx(-0.685306, abs=1e-6)
    assert algorithm("pnu", negative=None, eta=0.2).eta == 1


@pytest.mark.parametrize(
    "weights, prior, negative, theirs",
    [
        ([1, 0], 0.45, N, [1.128506, 0.52658, 0.085079]),
        ([1, 0], 0.45, None, [1.058186, 0.45626, 0.146868]),
        ([-6, 3], 0.98, N, [0.725353, -0.278427, -0.338919]),  # the surrogate step
    ],
)
def test_pubns_first_half_has_its_authors_loss_and_gradient(weights, prior, negative, theirs):
    made = algorithm("pubn", prior, negative)
    assert loss_and_gradient(made, made.h_network, weights) == pytest.approx(theirs, abs=3e-6)


@pytest.mark.parametrize(
    "negative, theirs", [(N, [1.118157, 0.258121, -0.01505]), (None, [0.836708, 0.268682, -0.069846])]
)
def test_pubns_second_half_has_its_authors_loss_and_gradient(negative, theirs):
    made = algorithm("pubn", negative=negative)
    made.h, made.eta = torch.tensor(X[:, 1]).sigmoid(), 0.4
    assert loss_and_gradient(made, made.network, [1, 0]) == pytest.approx(theirs, abs=2e-6)


def test_pubn_keeps_its_epochs_by_its_authors_criteria():
    weights = pubn.Weights(batch().positive, 0.275 * mean_weights(torch.tensor(N)), batch().population)
    chances = torch.tensor(X[:, 0]).sigmoid()
    assert pubn.squared_error(chances, weights) == pytest.approx(-0.2959, abs=1e-4)
    assert pubn.unbiased_risk(chances, weights) + 0.45 == pytest.approx(0.6026, abs=1e-4)


@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_with_the_true_h_pubns_risk_is_the_supervised_one(scenario):
    rng = np.random.default_rng(0)
    y = rng.random(400_000) < 0.4
    x = rng.normal(size=len(y)) + 2 * y
    rows, s = sample_pu(y, scenario=scenario, c=0.5, random_state=0)
    posterior = expit(2 * x - 2 + np.log(0.4 / 0.6))
    h = posterior + (1 - posterior) * (x < 0)  # half of the negatives can be known
    known = (~y & (x < 0) & (rng.random(len(y)) < 0.5))[rows]
    masks = (s == 1, known, (s == 0) | (scenario == "ss"))
    labeled, biased, population = (mean_weights(torch.tensor(mask).double()) for mask in masks)
    weights = pubn.Weights(0.4 * labeled, 0.3 * biased, population)
    estimate = pubn.risk(torch.tensor(x[rows]), weights, torch.tensor(h[rows]), 0.5)
    assert estimate == pytest.approx(np.logaddexp(0, np.where(y, -x, x)).mean(), abs=0.004)


@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_known_negatives_save_pnu_from_a_prior_that_misleads_nnpu(scenario):
    rng = np.random.default_rng(0)
    y = rng.random(7000) < 0.3
    x = (rng.normal(size=(len(y), 2)) + [2.5, 0] * y[:, None]).astype(np.float32)
    rows, s = sample_pu(y[:2000], scenario=scenario, c=0.3, random_state=0)
    negative = ~y[rows] & (rng.random(len(rows)) < 0.3)
    given = PUData(x=x, rows=rows, labeled=s == 1, groups=rows, assumed=scenario, prior=0.12, negative=negative)
    settings = Training(network="linear", epochs=30, learning_rate=0.05, batch_size=500)

    def accuracy(name, **params):
        trained = SPECS[name].learner(SPECS[name].params(**params), settings).fit(given, Context())
        return ((trained.score(x[2000:]) >= 0) == y[2000:]).mean()

    assert accuracy("pnu", eta=0.1) > accuracy("nnpu") + 0.05


@pytest.mark.parametrize("kind, side, reach", [("random", 0, 1), ("easy", -1, 0.5), ("hard", 1, 0.5)])
def test_drawn_negatives_are_negative_and_of_their_kind(kind, side, reach):
    rng = np.random.default_rng(0)
    y = np.arange(4000) % 2
    x = (rng.normal(size=len(y)) + y)[:, None]
    rows = rng.permutation(len(y))
    draw = Draw(rows, rows, y[rows] == 1, rows, rows)
    known, found_reach = known_negatives(draw, x, y, "20%", kind, rng)
    assert (known.sum(), y[rows][known].sum(), found_reach) == (400, 0, reach)
    assert x[rows][known].mean() == pytest.approx(side * (2 / np.pi) ** 0.5, abs=0.15)  # of half a Gaussian
    with pytest.raises(InputError, match=f"n_negative.*only {int(2000 * reach)} "):
        known_negatives(draw, x, y, 2001, kind, rng)


def test_a_study_tells_only_the_methods_that_use_them(tmp_path):
    gaussians().to_parquet(tmp_path / "table.parquet")
    study = SMALL | {"methods": ["nnpu_cc", "pnu_cc", "pubn_cc"], "training": {"hidden": 8, "epochs": 4}}
    sweep = [{"n_negative": [0, 10]}, {"n_negative": 10, "negatives": "hard"}]
    runs = run_study(study | {"sweep": sweep}, tmp_path, progress=False).runs
    assert runs.groupby("method")["key"].nunique().to_dict() == {"nnpu_cc": 1, "pnu_cc": 3, "pubn_cc": 3}
    assert {*runs.query("method == 'pnu_cc'")["n_negative"]} == {"0", "10"} and (runs["status"] == "ok").all()
    plain = run_study(study | {"name": "plain", "methods": ["nnpu_cc"]}, tmp_path, progress=False).runs
    assert {*plain["key"]} == {*runs.query("method == 'nnpu_cc'")["key"]}
    with pytest.raises(InputError, match="n_negative: pnu learns from known negatives; say how many"):
        run_study(study, tmp_path)
    with pytest.raises(InputError, match="n_negative: none of the methods uses known negatives"):
        run_study(SMALL | {"n_negative": 5}, tmp_path)
