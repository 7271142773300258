"""The methods with state, counts or trees, each against its formula, written again in NumPy."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import optimize, stats
from scipy.special import expit, log_expit, logsumexp
from sklearn.linear_model import LogisticRegression

from pulab.core.settings import Training
from pulab.methods import Context, PUData
from pulab.methods.biased_labels import sar_em
from pulab.methods.distribution_matching._counts import log_chance_of_count
from pulab.methods.forests._growing import impurity
from pulab.methods.registry import SPECS
from pulab.methods.sample_selection.holistic_pu import natural_break, split_by_trend
from pulab.training.algorithms.algorithm import IndexedBatch
from pulab.training.algorithms.fitting import AlgorithmTraining
from pulab.training.epoch import Epoch
from pulab.training.sampler import Order

ROWS = 40
PRIOR = 0.45
L = np.arange(ROWS) < 10
U = ~L
X = np.random.default_rng(0).normal(size=(ROWS, 2)).astype(np.float32)
G, OTHER = X.T.astype(float)  # the scores of a network that reads the first column, and of one that reads the second
S = expit(G)
both_variants = pytest.mark.parametrize(
    "assumed, M, alpha", [("ss", np.ones(ROWS, bool), (PRIOR - 0.25) / 0.75), ("cc", U, PRIOR)], ids=["ss", "cc"]
)


def data(assumed="cc", x=X, labeled=L, prior=PRIOR):
    rows = np.arange(len(x))
    return PUData(x=x, rows=rows, labeled=labeled, groups=rows, assumed=assumed, prior=prior)


def batch(assumed="cc", progress=0.0, prior=PRIOR):
    index, plain = next(Epoch([Order(torch.arange(ROWS), torch.tensor(L), assumed, prior)], ROWS).batches(0, progress))
    indexed = IndexedBatch(*plain)
    indexed.index = index
    indexed.stride = 0.01
    return indexed


def read(network, column, factor=1):
    """Make a linear network's score one column of its input."""
    with torch.no_grad():
        network.layers[-1].weight.copy_(factor * torch.eye(2)[column])
        network.layers[-1].bias.zero_()


def algorithm(name, assumed="cc", **params):
    spec = SPECS[name]
    learner = spec.learner(spec.params(**params), Training(network="linear", epochs=8))
    made = AlgorithmTraining(data(assumed), learner.algorithm, learner.params, learner.settings, Context()).algorithm
    read(made.network, 0)
    made.parts.rng = SimpleNamespace(beta=lambda *_: 0.7, uniform=lambda: 0.3)
    return made


def loss(made, assumed="cc", progress=0.0):
    return made.loss(torch.tensor(X), batch(assumed, progress))


def method(name, assumed, **params):
    spec = SPECS[name]
    return spec.learner(spec.params(**params), Training()).method_for(data(assumed))


def about(value):
    return pytest.approx(value, rel=1e-4, abs=1e-6)


def bce(p, target):
    return -target * np.log(p) - (1 - target) * np.log(1 - p)


@pytest.fixture
def reversed_partners(monkeypatch):
    """Every random partner is the row at the other end of the batch, or the first of the pool."""
    backwards = torch.arange(ROWS).flip(0)
    for draw in ("randperm", "multinomial"):
        monkeypatch.setattr(torch, draw, lambda *_, **__: backwards)
    monkeypatch.setattr(torch, "randint", lambda high, *_, **__: backwards * (high == ROWS))


@both_variants
@pytest.mark.parametrize("g", [G, np.where(L, 3, -3) + G / 10], ids=["random", "overfitted"])
def test_nnpusb(assumed, M, alpha, g):
    own = method("nnpusb", assumed)
    negative = -log_expit(-g[M]).mean() + PRIOR * log_expit(-g[L]).mean()
    assert (negative < 0) == (g is not G)
    expected = -negative if negative < 0 else negative - PRIOR * log_expit(g[L]).mean()
    scores = torch.tensor(g, dtype=torch.float32, requires_grad=True)
    value = own.loss(scores, batch(assumed), Training())
    assert value.item() == about(expected)
    gradient = own.loss.gradient(scores.detach().numpy(), batch(assumed), Training())
    assert gradient == about(torch.autograd.grad(value, scores)[0].numpy())
    threshold = own.threshold(scores.detach(), torch.tensor(L), assumed).item()
    assert (g[M] >= threshold - 1e-6).mean() == pytest.approx(PRIOR, abs=1 / M.sum())


def log_counts(g):
    """The chance of each count, by the recursion over rows."""
    chances = np.array([0.0])
    for score in g:
        chances = np.logaddexp(np.r_[chances, -np.inf] + log_expit(-score), np.r_[-np.inf, chances] + log_expit(score))
    return chances


@pytest.mark.parametrize("count", range(9))
def test_the_chance_of_a_count_against_every_subset(count):
    g = 3 * G[:10]
    is_counted = np.arange(10) >= 2
    subsets = np.array([np.isin(range(10), chosen) for chosen in combinations(range(2, 10), count)])
    chances = log_expit(np.where(subsets, g, -g))[:, is_counted].sum(1)
    scores = torch.tensor(g, requires_grad=True)
    value = log_chance_of_count(scores, torch.tensor(is_counted), torch.tensor(count))
    assert value.item() == about(logsumexp(chances))
    given_count = np.exp(chances - logsumexp(chances)) @ subsets
    assert torch.autograd.grad(value, scores)[0].numpy() == about((given_count - expit(g)) * is_counted)


@pytest.mark.parametrize("rows, spread, count", [(512, 1, 200), (512, 30, 3), (512, 0.01, 511), (2000, 8, 900)])
def test_the_chance_of_a_count_in_a_large_batch(rows, spread, count):
    g = np.random.default_rng(0).normal(2, spread, rows)
    value = log_chance_of_count(torch.tensor(g), torch.ones(rows, dtype=torch.bool), torch.tensor(count))
    assert value.item() == about(log_counts(g)[count])


@both_variants
def test_count_loss(assumed, M, alpha):
    value = method("count_loss", assumed, count_weight=2).loss(torch.tensor(X[:, 0]), batch(assumed), Training())
    assert value.item() == about(bce(S[L], 1).mean() - 2 * log_counts(G[U])[round(alpha * 30)])


@both_variants
def test_glws_has_the_gradient_of_its_targets(assumed, M, alpha):
    count = int(alpha * 30 + 1e-9)
    others = np.array([log_counts(np.delete(G[U], row))[count - 1] for row in range(30)])
    targets = S[U] * np.exp(others - log_counts(G[U])[count])
    scores = torch.tensor(X[:, 0], requires_grad=True)
    method("glws", assumed).loss(scores, batch(assumed), Training()).backward()
    assert scores.grad.numpy() == about(np.concatenate([(S[L] - 1) / 10, (S[U] - targets) / 30]))


@both_variants
def test_vpu_keeps_the_epoch_of_the_lowest_variational_loss(assumed, M, alpha):
    learner = SPECS["vpu"].learner(SPECS["vpu"].params(), Training(hidden=(8,), epochs=6, learning_rate=0.3))
    assert learner.criterion(G, data(assumed)) == about(np.log(S[L]).mean() - np.log(S[M].mean()))
    merits = []

    def spy(scores, held):
        assert len(held.rows) == ROWS / 5
        merits.append(learner.criterion(scores, held))
        return merits[-1]

    trained = type(learner)(learner.method, learner.settings, criterion=spy).fit(data(assumed), Context())
    assert trained.facts["kept_epoch"] == 1 + np.argmax(merits) < 6


@both_variants
def test_pulda(assumed, M, alpha, reversed_partners):
    def distance(z, temperature):
        return 2 / temperature * np.log(2 * np.cosh(temperature * z / 2))

    def terms(g):
        s, k = expit(g), expit(-g) * expit(g + 0.6)
        positive = 2 * PRIOR * (1 - s[L].mean()) + PRIOR * (s * expit(0.6 - g))[L].mean()
        return positive, s[M].mean() - PRIOR, k[M].mean() - PRIOR * k[L].mean()

    pulda = algorithm("pulda", assumed)
    positive, share, margin = terms(G)
    first = positive + distance(share, 3.5) + distance(margin, 1)
    assert loss(pulda, assumed).item() == about(first)
    read(pulda.network, 1)
    positive, new_share, new_margin = terms(OTHER)
    running = distance(0.85 * share + 0.15 * new_share, 3.5) / 0.15 + distance((margin + new_margin) / 2, 1) / 0.5
    assert loss(pulda, assumed).item() == about(positive + running)

    pulda.start_epoch(pulda.parts.data, 0.5)
    read(pulda.network, 0)
    targets = np.where(L, 1, expit(OTHER))
    mixup = bce(expit(0.7 * G + 0.3 * G[::-1]), 0.7 * targets + 0.3 * targets[::-1])
    mixup = (16 * mixup[L].mean() + 128 * mixup[U].mean()) / 144
    assert loss(pulda, assumed).item() == about(first + 4.2 * mixup)
    assert pulda.targets.numpy() == about(np.where(L, 1, S))
    assert [pulda.pace(p) for p in (0, 0.25, 0.5, 1)] == about([0.1, 0.05, 1, 0.7])


@pytest.mark.parametrize("temperature", [3.5, 100])
@pytest.mark.parametrize("prior", [0.5, 0.6])
def test_pulda_raises_equal_scores_without_end_where_half_the_rows_are_positive(prior, temperature):
    """The labeled rows pull with 2π and the prior with less than 1, so a network can saturate before it learns."""
    for score in range(-8, 9):
        scores = torch.full((ROWS,), float(score), requires_grad=True)
        pulda = algorithm("pulda", temperature=temperature)
        pulda.alignment(scores, batch(prior=prior)).backward()
        assert scores.grad.sum() < 0


def test_pulda_normalises_real_rows_apart_from_mixed_ones():
    learner = SPECS["pulda"].learner(SPECS["pulda"].params(mixup_weight=0), Training(hidden=(8,)))
    pulda = AlgorithmTraining(data(), learner.algorithm, learner.params, learner.settings, Context()).algorithm
    unmixed = loss(pulda).item()
    pulda.start_epoch(pulda.parts.data, 0.5)
    assert loss(pulda).item() == about(unmixed)


def bbe(g, labeled):
    slack = 1.01 * sum(np.sqrt(np.log(40) / (2 * rows.sum())) for rows in (labeled, ~labeled))
    shares = [((g[~labeled] >= cut).mean(), (g[labeled] >= cut).mean()) for cut in g[labeled]]
    of_unlabeled, of_labeled = min(shares, key=lambda pair: (pair[0] + slack) / pair[1])
    return of_unlabeled / of_labeled


@both_variants
def test_tedn(assumed, M, alpha):
    tedn = algorithm("tedn", assumed)
    held = tedn.is_held.numpy()
    assert tedn.start_epoch(tedn.parts.data, 0).tolist() == (~held).tolist() and held.sum() == ROWS / 5
    assert loss(tedn, assumed).item() == about((bce(S[L], 1).mean() + bce(S[U], 0).mean()) / 2)
    read(tedn.network, 1, factor=-1)
    g = -OTHER
    kept = tedn.start_epoch(tedn.parts.data, 0.25).numpy()
    share = bbe(g[held], L[held])
    assert 0.1 < share < 0.95 and (kept[L] == ~held[L]).all()
    assert sorted(g[kept & U]) == sorted(g[~held & U])[: 24 - int(24 * share)]
    prior = share if assumed == "cc" else 0.25 + 0.75 * share
    s = expit(g)
    assert loss(tedn, assumed).item() == about(prior * bce(s[L], 1).mean() + (1 - prior) * bce(s[U], 0).mean())


@both_variants
def test_robust_pu(assumed, M, alpha):
    robust = algorithm("robust_pu", assumed)
    assert loss(robust, assumed).item() == about(PRIOR * (1 - 2 * S[L]).mean() + S[M].mean())
    robust.end_epoch(robust.parts.data, 0.5)
    read(robust.network, 1)  # the rounds start from the best network of the warm-up, and not from its last
    assert not (robust.start_epoch(robust.parts.data, 0.6) & robust.is_held).any()
    pace = np.where(L, 0.1 + 0.9 * 2 / 5, 0.11 + 0.89 * 2 / 5)
    weights = np.exp(-np.log1p(np.exp(np.where(L, -G, G / 1.3))) / pace**2)
    weighted = weights * bce(S, 1.0 * L)
    assert loss(robust, assumed).item() == about(weighted[L].mean() / 3 + 2 * weighted[U].mean() / 3)


@pytest.mark.parametrize("name, gamma, entropy_weight", [("p3mix_c", 0.8, 0.1), ("p3mix_e", 0.85, 0.5)])
@pytest.mark.parametrize("progress", [0, 0.5])
def test_p3mix(name, gamma, entropy_weight, progress, reversed_partners):
    p3mix = algorithm(name, unlabeled_weight=0.6, pool=3)
    read(p3mix.network, 0, factor=2)
    g = 2 * G
    targets = 1.0 * (L | ((expit(g) >= gamma) & (name == "p3mix_c") & (progress > 0)))
    is_near = U & (expit(abs(g)) < gamma) & (progress > 0)

    def mixed(values, of_pool):
        return 0.7 * values + 0.3 * np.where(is_near, of_pool, values[::-1])

    s = expit(mixed(g, min(g[L], key=abs)))
    fit = bce(s, mixed(targets, 1))
    expected = fit[L].mean() + 0.6 * fit[U].mean() + entropy_weight * bce(s, s).mean()
    if name == "p3mix_e":
        for column in (0, 1):  # the teacher becomes the mean of the two epochs' weights
            read(p3mix.network, column)
            p3mix.end_epoch(p3mix.parts.data, progress)
        read(p3mix.network, 0, factor=2)
        q = mixed(expit((G + OTHER) / 2), 1)
        expected += 5 * np.log(1 - q * s - (1 - q) * (1 - s)).mean()
    p3mix.start_epoch(p3mix.parts.data, progress)
    assert loss(p3mix).item() == about(expected)


@pytest.mark.parametrize("name", ["p3mix_c", "p3mix_e"])
def test_p3mix_normalises_every_pass_by_its_batch(name, reversed_partners):
    learner = SPECS[name].learner(SPECS[name].params(), Training(hidden=(8,)))
    fitting = AlgorithmTraining(data(), learner.algorithm, learner.params, learner.settings, Context())
    p3mix = fitting.algorithm
    p3mix.parts.rng = SimpleNamespace(uniform=lambda: 0.3)
    p3mix.start_epoch(p3mix.parts.data, 0.5)
    before = loss(p3mix).item()
    for statistic in fitting.modules.buffers():
        statistic.add_(5)
    assert loss(p3mix).item() == about(before)


def test_the_natural_break_against_every_cut():
    ordered = np.sort(G)
    spread = [ordered[:i].var() * i + ordered[i:].var() * (ROWS - i) for i in range(1, ROWS)]
    assert natural_break(G) == ordered[np.argmin(spread)]


def test_a_trend_is_cut_again_where_even_the_lower_group_rises():
    slopes = np.repeat([-0.01, 0.01, 0.3], 4)
    assert split_by_trend(np.outer(range(3), slopes)).tolist() == (slopes > 0).tolist()


def test_holistic_pu():
    holistic = algorithm("holistic_pu")
    holistic.parts.augment = lambda x, strong=False: x.flip(1) if strong else 3 * x
    weak, strong = expit(3 * G), expit(OTHER)
    assert loss(holistic).item() == about((bce(weak, 0.95) + bce(strong, 0.95))[L].mean() / 2 + bce(weak[U], 0).mean())

    z = np.arange(30) % 3 == 0
    holistic.history = [torch.tensor(0.5 - step * 0.1 * ~z) for step in range(4)]
    first = holistic.network
    holistic.start_epoch(holistic.parts.data, 0.375)
    assert holistic.network is not first
    read(holistic.network, 0)
    is_confident = np.maximum(weak, 1 - weak) >= 0.9
    unlabeled = bce(weak[U], 0.2**0.8 * z) + (is_confident * bce(strong, 1.0 * (weak >= 0.5)))[U]
    assert loss(holistic, progress=0.5).item() == about(bce(weak[L], 1).mean() + unlabeled.mean())
    assert holistic.score(torch.tensor(X)).tolist() == about(G)


def test_holistic_pu_takes_all_its_records_in_a_short_run():
    learner = SPECS["holistic_pu"].learner(SPECS["holistic_pu"].params(), Training(epochs=8, batch_size=10))
    fitting = AlgorithmTraining(data(), learner.algorithm, learner.params, learner.settings, Context())
    while not fitting.has_ended:
        fitting.end_epoch(fitting.train_epoch())
    assert len(fitting.algorithm.history) == 15


@both_variants
def test_lbe(assumed, M, alpha):
    lbe = algorithm("lbe", assumed)
    read(lbe.propensity, 1)
    f, e, y = S, expit(OTHER), 1.0 * L
    assert loss(lbe, assumed).item() == about((np.where(L, 0.75, 0.25) * (bce(f, y) + bce(e, y))).mean())
    unlabeled = f * (1 - e) / (1 - f * e)
    w = np.where(L, 1, unlabeled)
    kept = [*bce(f, w)[L], *np.sort(bce(f, w)[U])[:24]]
    assert max(kept[:10]) > max(kept[10:])  # a labeled row stays, however badly it fits
    assert loss(lbe, assumed, 0.2).item() == about(np.mean(kept) + (w * bce(e, y)).mean())
    assert lbe.score(torch.tensor(X)).sigmoid().detach().numpy() == about(f if assumed == "ss" else unlabeled)


def test_of_epochs_that_call_every_row_negative_the_best_ranking_is_kept():
    learner = SPECS["lbe"].learner(SPECS["lbe"].params(), Training(network="linear", early_stopping=True, epochs=4))
    sample = data("ss", np.column_stack([L + G / 10, OTHER]).astype(np.float32))
    fitting = AlgorithmTraining(sample, learner.algorithm, learner.params, learner.settings, Context())
    for factor in (1, -1, 1, -1):
        read(fitting.algorithm.network, 0, factor)
        fitting.algorithm.network.layers[-1].bias.data -= 10
        fitting.end_epoch({})
    assert fitting.finish().facts["kept_epoch"] == 3


def test_pan_moves_its_two_networks_against_each_other():
    def value(of_d, of_c):
        d, c = expit(X @ of_d), expit(X @ of_c)
        below = np.maximum(0, np.log(1.01 - d) - np.log(1 - expit(OTHER[U]).mean()))
        doubt = (2 * d - 1) * np.log((1.01 - c) / (c + 0.01))
        return np.log(d[L] + 0.01).mean() + (below + 0.1 * doubt)[U].mean()

    pan = algorithm("pan", classifier_weight=0.1)
    read(pan.discriminator, 1)
    loss(pan).backward()
    by_d, by_c = optimize.approx_fprime([0, 1, 1, 0], lambda weights: value(weights[:2], weights[2:])).reshape(2, 2)
    assert pan.discriminator.layers[-1].weight.grad[0].numpy() == about(-by_d)
    assert pan.network.layers[-1].weight.grad[0].numpy() == about(by_c / 0.1)


def test_sar_ems_regression_is_scikit_learns():
    logits = sar_em.Logistic(X.astype(float), slice(None), 0.5).fit(expit(OTHER), 2 * S)
    x = stats.zscore(X)
    model = LogisticRegression(C=0.5, tol=1e-8).fit([*x, *x], np.repeat([1, 0], ROWS), [*expit(OTHER), *2 * S])
    assert logits == pytest.approx(model.decision_function(x), abs=1e-3)


def test_sar_em_reaches_the_likelihoods_maximum():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 2))
    labeled = rng.random(3000) < expit(4 * x[:, 0] + x[:, 1]) * expit(1.5 * x[:, 1])

    def misfit(w):
        return bce(expit(x @ w[:2] + w[2]) * expit(x[:, 1] * w[3] + w[4]), 1.0 * labeled).mean()

    best = optimize.minimize(misfit, [4, 1, 0, 1.5, 0]).x
    f, e = sar_em.Logistic(x, slice(None), 1e6), sar_em.Logistic(x, [1], 1e6)
    propensity = sar_em.SAREM(sar_em.EMParams(), Training()).maximise(f, e, 1.0 * labeled)
    assert abs(propensity - expit(x[:, 1] * best[3] + best[4])).mean() < 0.01
    assert abs(expit(f.logits(x)) - expit(x @ best[:2] + best[2])).mean() < 0.01


@pytest.mark.parametrize("v", [0.2, 0.5, 0.9])
def test_a_nodes_impurity_is_its_least_risk(v):
    for is_logistic, ell in ((False, lambda z: (1 - z) ** 2), (True, lambda z: -log_expit(z))):
        least = optimize.minimize_scalar(lambda g, ell=ell: 0.4 * (v * ell(g) + (1 - v) * ell(-g))).fun
        assert impurity(0.4 * v, 0.4, is_logistic) == about(least)
        assert impurity(0.4 * (1 + v), 0.4, is_logistic) == 0


@pytest.mark.parametrize("assumed, votes", [("ss", [0, 0, 1]), ("cc", [0, 1, 1])])
def test_a_leaf_of_pu_trees_votes_by_its_estimated_share(assumed, votes):
    x = np.repeat([0, 1, 2, 0, 1, 2], [1, 5, 14, 22, 8, 10]).astype(np.float32)[:, None]
    sample = data(assumed, x, np.arange(60) < 20, prior=0.42)
    shares = (
        0.42 * np.array([1, 5, 14]) / 20 / np.bincount(x[sample.population, 0].astype(int)) * len(sample.population)
    )
    assert (shares > 0.5).tolist() == votes
    spec = SPECS["pu_trees"]
    trained = spec.learner(spec.params(), Training()).fit(sample, Context())
    assert (trained.score(np.float32([[0], [1], [2]])) > 0).tolist() == votes


def test_bagging_is_the_mean_of_balanced_models():
    # With K = n_L, a value's mean share of labeled rows is about P_L / (P_L + P_U).
    x = np.repeat([0, 1, 2, 0, 1, 2], [100, 300, 600, 1500, 900, 600]).astype(np.float32)[:, None]
    spec = SPECS["bagging"]
    trained = spec.learner(spec.params(), Training()).fit(data("cc", x, np.arange(4000) < 1000, 0.3), Context())
    expected = np.array([0.1 / 0.6, 0.3 / 0.6, 0.6 / 0.8])
    assert trained.score(np.float32([[0], [1], [2]])) == pytest.approx(expected - expected[1], abs=0.01)
