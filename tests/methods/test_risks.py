from itertools import product

import numpy as np
import pytest
import torch
from support import METHODS

from pulab import sample_pu
from pulab.core.settings import Training
from pulab.training.epoch import Epoch
from pulab.training.gradients import score_gradient
from pulab.training.sampler import Order, Sampler

PRIOR = 0.4


def ell(z):
    return 1 / (1 + np.exp(z))


def paper_terms(g, labeled, assumed):
    """R^L, R^D and R^corr as Algorithm 1 writes them."""
    population = g if assumed == "ss" else g[~labeled]
    n_labeled = max(1, labeled.sum())
    return (
        PRIOR * ell(g[labeled]).sum() / n_labeled,
        ell(-population).sum() / max(1, len(population)),
        PRIOR * ell(-g[labeled]).sum() / n_labeled,
    )


def as_batch(labeled, assumed, prior=PRIOR):
    order = Order(torch.arange(len(labeled)), torch.as_tensor(labeled), assumed, prior)
    return next(Epoch([order], batch_size=len(labeled)).batches())[1]


def loss(method_id, g, labeled, prior=PRIOR, **settings):
    method, assumed = METHODS[method_id]
    scores = torch.as_tensor(g, dtype=torch.float32)
    return method.loss(scores, as_batch(labeled, assumed, prior), Training(**settings)).item()


G = np.random.default_rng(0).normal(size=40)
LABELED = np.arange(40) < 12
OVERFITTED = np.where(LABELED, 3.0, -3.0) + G / 10


@pytest.mark.parametrize("assumed", ["ss", "cc"])
@pytest.mark.parametrize("labeled", [LABELED, np.zeros(40, bool), np.ones(40, bool)])
def test_upu_is_equations_16_and_18(assumed, labeled):
    r_l, r_d, r_corr = paper_terms(G, labeled, assumed)
    assert loss(f"upu_{assumed}", G, labeled) == pytest.approx(r_l + r_d - r_corr, abs=1e-6)


def test_equation_20_with_its_misprint_corrected_equals_equation_18():
    n, n_l = len(G), LABELED.sum()
    g_l, g_u = G[LABELED], G[~LABELED]
    eq20 = PRIOR * ell(g_l).mean() + ell(-g_u).sum() / n - (PRIOR - n_l / n) * ell(-g_l).mean()
    assert loss("upu_ss", G, LABELED) == pytest.approx(eq20, abs=1e-6)


def test_with_every_positive_labeled_the_ss_risk_is_the_supervised_risk():
    supervised = ell(np.where(LABELED, G, -G)).mean()
    assert loss("upu_ss", G, LABELED, prior=LABELED.mean()) == pytest.approx(supervised, abs=1e-6)


@pytest.mark.parametrize("assumed", ["ss", "cc"])
def test_nnpu_takes_the_ordinary_step_while_the_negative_risk_is_at_least_minus_beta(assumed):
    for g, beta in ((G, 0), (OVERFITTED, 0.5)):
        r_l, r_d, r_corr = paper_terms(g, LABELED, assumed)
        assert r_d - r_corr >= -beta
        assert loss(f"nnpu_{assumed}", g, LABELED, beta=beta) == pytest.approx(r_l + r_d - r_corr, abs=1e-6)


@pytest.mark.parametrize("assumed", ["ss", "cc"])
@pytest.mark.parametrize("gamma", [1, 0.3])
def test_nnpu_descends_on_the_surrogate_below_that(assumed, gamma):
    _, r_d, r_corr = paper_terms(OVERFITTED, LABELED, assumed)
    assert r_d - r_corr < 0
    assert loss(f"nnpu_{assumed}", OVERFITTED, LABELED, gamma=gamma) == pytest.approx(gamma * (r_corr - r_d), abs=1e-6)


@pytest.mark.parametrize("method_id", [name for name, (method, _) in METHODS.items() if method.versioned_loss])
@pytest.mark.parametrize("g", [G, OVERFITTED])
@pytest.mark.parametrize("beta, gamma", [(0, 1), (0, 0.3), (0.5, 1)])
def test_closed_form_gradients_equal_autograd(method_id, g, beta, gamma):
    method, assumed = METHODS[method_id]
    arguments = torch.tensor(g, dtype=torch.float32), as_batch(LABELED, assumed), Training(beta=beta, gamma=gamma)
    by_autograd = score_gradient(method._replace(loss=method.loss.loss), *arguments)
    torch.testing.assert_close(score_gradient(method, *arguments), by_autograd, rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize("c", [0.3, 0.7])
@pytest.mark.parametrize("drawn, assumed", list(product(["ss", "cc"], repeat=2)))
def test_the_risk_is_unbiased_only_in_its_own_scenario(drawn, assumed, c):
    rng = np.random.default_rng(0)
    y = np.arange(2000) < 2000 * PRIOR
    g = rng.normal(np.where(y, 1, -1))
    truth = ell(np.where(y, g, -g)).mean()
    samples = (sample_pu(y, scenario=drawn, c=c, n=500, random_state=rng) for _ in range(300))
    estimates = np.array([loss(f"upu_{assumed}", g[rows], s == 1) for rows, s in samples])
    errors = (estimates.mean() - truth) / (estimates.std() / len(estimates) ** 0.5)
    if drawn == assumed:
        assert abs(errors) < 4
    else:  # the signs are those that section 2.1 of the paper derives
        assert errors < -10 if drawn == "ss" else errors > 10


def test_an_epoch_reports_each_minibatch_by_the_formulas():
    labeled = np.random.default_rng(1).random(40) < 0.2
    labeled[16:32] = False
    epoch = Epoch([Order(torch.arange(40), torch.tensor(labeled), "ss", PRIOR)], 16)
    terms = epoch.risk_terms(torch.tensor(np.pad(G, (0, 8), constant_values=9)).float().view(3, 1, 16), Training())
    for batch, part in enumerate([slice(0, 16), slice(16, 32), slice(32, 40)]):
        for assumed in ("ss", "cc"):
            names = "risk_labeled", f"risk_population_{assumed}", "risk_correction"
            expected = paper_terms(G[part], labeled[part], assumed)
            assert [terms[name][batch].item() for name in names] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("n, sizes", [(33, [16, 16]), (34, [16, 16, 2]), (5, [5])])
def test_only_a_last_batch_of_one_row_is_dropped(n, sizes):
    terms = {"method": METHODS["upu_ss"][0], "assumed": "ss", "prior": PRIOR, "settings": Training(batch_size=16)}
    order = Sampler(torch.arange(n), torch.ones(n, dtype=torch.bool), **terms, seed=0).next_order(None)
    assert [len(rows) for rows, _ in Epoch([order], 16).batches()] == sizes
