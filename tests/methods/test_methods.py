"""Each method against its formula, written again in NumPy, and against the Bayes accuracy."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest
import torch
from scipy.special import expit
from support import FAMILIES, METHODS

from pulab import sample_pu
from pulab.core.settings import Training
from pulab.errors import InputError
from pulab.methods import NAIVE, NNPU, Context, Method, Mixture, PUData, Seeds
from pulab.methods.plugins import blaming_plugins
from pulab.study.config.loading import checked_study
from pulab.training import loop
from pulab.training.engines.autograd import with_made_up
from pulab.training.epoch import Epoch
from pulab.training.fitting import fit
from pulab.training.gradients import score_gradient
from pulab.training.method import Differentiated
from pulab.training.sampler import Order, Sampler

PRIOR = 0.3
RNG = np.random.default_rng(0)
L = np.arange(40) < 12
G, MIXED, PARTNER = RNG.normal(size=40), RNG.normal(size=40), RNG.permutation(40)
OVERFITTED = np.where(L, 3.0, -3.0) + G / 10
LOSSES = {"sigmoid": lambda z: expit(-z), "logistic": lambda z: np.log1p(np.exp(-z))}
both_variants = pytest.mark.parametrize("assumed, M", [("ss", np.ones(40, bool)), ("cc", ~L)], ids=["ss", "cc"])


def tensor(values):
    return torch.tensor(values, dtype=torch.float32)


def batch_of(assumed, labeled=L, progress=0, share=None):
    _, batch = next(Epoch([Order(torch.arange(40), torch.tensor(labeled), assumed, PRIOR)], 40).batches(0, progress))
    return batch._replace(mixture=share and Mixture(torch.tensor(PARTNER), share, tensor(MIXED)))


def loss(name, assumed, g, settings=None, **batch):
    method, _ = METHODS.get(name) or METHODS[f"{name}_{assumed}"]
    return method.loss(tensor(g), batch_of(assumed, **batch), Training(**settings or {})).item()


def about(value):
    return pytest.approx(value, 1e-4)


def cross_entropy(p, target):
    return -target * np.log(p) - (1 - target) * np.log(1 - p)


@both_variants
@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("g", [G, OVERFITTED], ids=["random", "overfitted"])
def test_the_risk_estimators(assumed, M, name, g):
    ell, settings = LOSSES[name], {"loss": name, "gamma": 0.5}
    plus, minus = ell(g[L]).mean(), ell(-g[M]).mean() - PRIOR * ell(-g[L]).mean()
    if g is OVERFITTED and assumed == "cc":
        assert minus < 0
    assert loss("upu", assumed, g, settings) == about(PRIOR * plus + minus)
    assert loss("abspu", assumed, g, settings) == about(PRIOR * plus + abs(minus))
    assert loss("nnpu", assumed, g, settings) == about(PRIOR * plus + minus if minus >= 0 else -0.5 * minus)
    scaled = 0.5 / (1 - PRIOR) * minus
    assert loss("imbalanced_nnpu", assumed, g, settings) == about(0.5 * plus + scaled if scaled >= 0 else -0.5 * scaled)


@pytest.mark.parametrize("method_id", [i for i, (m, _) in METHODS.items() if isinstance(m.loss, Differentiated)])
@pytest.mark.parametrize("g", [G, OVERFITTED, 40 * G], ids=["random", "overfitted", "extreme"])
@pytest.mark.parametrize("labeled", [L, np.zeros(40, bool), np.ones(40, bool)], ids=["some", "none", "all"])
@pytest.mark.parametrize("progress", [0.2, 0.8])
def test_gradients_in_numpy_equal_autograd(method_id, g, labeled, progress):
    method, assumed = METHODS[method_id]
    batch = batch_of(assumed or "ss", labeled, progress)
    batch = batch._replace(mixture=method.mix and method.mix(batch, RNG))
    arguments = tensor([*g, *(g * MIXED)] if batch.mixture else g), batch, Training(beta=0.01, gamma=0.5)
    by_autograd = score_gradient(method._replace(loss=method.loss.loss), *arguments)
    torch.testing.assert_close(score_gradient(method, *arguments), by_autograd, rtol=1e-3, atol=1e-7)


def test_the_logistic_loss_does_not_take_the_sigmoid_losss_closed_gradient():
    gradient = score_gradient(NNPU, tensor(G), batch_of("ss"), Training(loss="logistic"))
    assert gradient.numpy() == pytest.approx(expit(G) / 40 - PRIOR * L / 12, abs=1e-6)


@pytest.mark.parametrize("name", ["naive", "oracle", "elkan_noto"])
def test_labeled_against_unlabeled(name):
    assert loss(name, "cc", G) == about(cross_entropy(expit(G), 1.0 * L).mean())


@pytest.mark.parametrize("assumed", ["ss", "cc"])
def test_elkan_noto_calls_a_row_positive_where_its_probability_reaches_a_half(assumed):
    c = expit(G[L]).mean()
    h = expit(METHODS["elkan_noto_ss"][0].threshold(tensor(G), torch.tensor(L), assumed).item())
    assert (h / c if assumed == "ss" else (1 - c) / c * h / (1 - h)) == pytest.approx(0.5)


@both_variants
def test_vpu(assumed, M):
    phi, (vpu, _) = expit(G), METHODS["vpu_ss"]
    consistency = (np.log(0.7 * phi + 0.3) - np.log(expit(MIXED)))[M] ** 2
    assert loss("vpu", assumed, G, share=0.7) == about(
        np.log(phi[M].mean()) - np.log(phi[L]).mean() + 0.03 * consistency.mean()
    )
    assert expit(vpu.threshold(tensor(G), torch.tensor(L), assumed).item()) / phi.max() == pytest.approx(0.5)
    partners = torch.cat([vpu.mix(batch_of(assumed, L[::-1].copy()), RNG).partner for _ in range(10)])
    assert set(partners.tolist()) == set(range(28, 40))


@both_variants
def test_distpu(assumed, M):
    s, mixed = expit(np.clip(g := 6 * G, -10, 10)), expit(MIXED)
    distribution = 1 - s[L].mean() + abs(s[M].mean() - PRIOR) / (2 * PRIOR)
    entropy, targets = cross_entropy(s, s)[~L].mean(), np.where(L, 1, s)
    assert loss("distpu", assumed, g) == about(distribution + 0.002 * entropy)
    mixup = 0.04 * cross_entropy(mixed, mixed) + 5 * cross_entropy(mixed, 0.7 * targets + 0.3 * targets[PARTNER])
    ramp = 0.004 * (1 - np.cos(np.pi * 0.4))
    assert loss("distpu", assumed, g, progress=0.9, share=0.7) == about(distribution + ramp * entropy + mixup.mean())
    before, after = (METHODS["distpu_ss"][0].mix(batch_of(assumed, progress=p), RNG) for p in (0.49, 0.5))
    assert (before, sorted(after.partner.tolist())) == (None, list(range(40)))


class Spy:
    """A network whose score is a row's first feature, and which notes the rows that it trains on."""

    def __init__(self):
        self.seen = []

    def forward(self, features, rows, mixture):
        self.seen.append((with_made_up(features[rows], mixture) if mixture else features[rows])[:, 0])
        return self.seen[-1]

    def predict(self, features, rows):
        return features[rows, 0]

    def backward(self, gradient):
        self.gradient = gradient

    def step(self, pace):
        pass


def one_step(method, assumed="ss", prior=0.5, **settings):
    settings, spy = Training(epochs=1, **settings), Spy()
    terms = {"method": method, "assumed": assumed, "prior": prior, "settings": settings, "seed": 0}
    list(loop.train(spy, tensor(G)[:, None], Sampler(torch.arange(40), torch.tensor(L), **terms)))
    return spy.seen[0].numpy(), spy.gradient.numpy()


@pytest.mark.parametrize("assumed, kept", [("ss", 20), ("cc", 14)])
def test_cvir_keeps_as_many_unlabeled_rows_as_are_negative(assumed, kept):
    seen, _ = one_step(METHODS["cvir_ss"][0], assumed)
    assert sorted(seen) == pytest.approx(sorted([*G[L], *np.sort(G[~L])[:kept]]))
    ell = LOSSES["logistic"]
    assert loss("cvir", assumed, G) == about(PRIOR * ell(G[L]).mean() + (1 - PRIOR) * ell(-G[~L]).mean())


def test_made_up_rows_are_scored_and_their_gradient_is_used():
    def mixed_only(scores, batch, settings):
        return batch.mixture.scores.sum()

    method = Method("m", mixed_only, mix=lambda batch, rng: Mixture(torch.tensor(PARTNER), 0.7))
    seen, gradient = one_step(method)
    assert seen[40:] == pytest.approx(0.7 * seen[:40] + 0.3 * seen[:40][PARTNER], abs=1e-6)
    assert gradient.tolist() == [0] * 40 + [1] * 40


@pytest.mark.parametrize("method", [NNPU, NAIVE], ids=["nnpu", "naive"])
@pytest.mark.parametrize("assumed", ["ss", "cc"])
def test_repeating_the_labeled_rows_leaves_the_gradient_as_it_is(method, assumed):
    (once, plain), (often, repeated) = (one_step(method, assumed, labeled_per_batch=n) for n in (None, 256))
    assert len(often) == 28 + 3 * 12
    assert [repeated[often == row].sum() for row in once] == pytest.approx(plain, abs=1e-6)


def gaussian_task(scenario, rows=6000, c=0.5, distance=3.0, noise=1):
    rng = np.random.default_rng(0)
    y = rng.random(rows + 10_000) < PRIOR
    x = rng.normal(size=(len(y), 1 + noise)).astype(np.float32)
    x[:, 0] += distance * y
    chosen, s = sample_pu(y[:rows], scenario=scenario, c=c, random_state=0)
    return (
        x,
        y,
        PUData(x=x, rows=chosen, labeled=s == 1, groups=chosen, assumed=scenario, prior=PRIOR),
        np.arange(rows, len(y)),
    )


@pytest.mark.parametrize("method", FAMILIES, ids=lambda method: method.name)
@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_every_method_comes_near_the_bayes_accuracy(method, scenario):
    x, y, task, test = gaussian_task(scenario)
    settings = Training(hidden=(16, 16), epochs=12, batch_size=256, learning_rate=3e-3)
    called = fit(task, method, settings, Context()).score(x[test]) >= 0
    cut = 1.5 + np.log((1 - PRIOR) / PRIOR) / 3
    bayes = PRIOR * NormalDist().cdf(3 - cut) + (1 - PRIOR) * NormalDist().cdf(cut)
    assert (called == y[test]).mean() == pytest.approx(bayes, abs=0.02)


@pytest.mark.parametrize("name", ["upu", "nnpu", "abspu"])
def test_a_risk_estimator_needs_its_own_scenario(name):
    # At c = 0.9 the ss risk of cc data is lowest when every row is called negative.
    x, y, task, test = gaussian_task("cc", c=0.9)
    settings = Training(hidden=(16, 16), epochs=12, batch_size=256, learning_rate=3e-3)
    trained = (fit(replace(task, assumed=s), METHODS[f"{name}_{s}"][0], settings, Context()) for s in ("cc", "ss"))
    right, wrong = (((model.score(x[test]) >= 0) == y[test]).mean() for model in trained)
    assert right > 0.91 and wrong < right - 0.1


def test_distpu_needs_its_own_scenario():
    # The ss variant holds the positives to π among all rows of cc data, though the labeled ones nearly fill it.
    x, y, task, test = gaussian_task("cc", c=0.9)
    settings = Training(hidden=(16, 16), epochs=12, batch_size=256, learning_rate=3e-3)

    def calls(assumed):
        method = METHODS[f"distpu_{assumed}"][0]
        contexts = (Context(seeds=Seeds(seed, seed, seed)) for seed in range(4))
        return np.array(
            [fit(replace(task, assumed=assumed), method, settings, c).score(x[test]) >= 0 for c in contexts]
        )

    right, wrong = calls("cc"), calls("ss")
    assert (right == y[test]).mean(axis=1).min() > 0.91
    assert (wrong == y[test]).mean() < (right == y[test]).mean() - 0.05
    assert wrong.mean() < PRIOR - 0.05


def test_a_loss_that_needs_no_prior_trains_without_one():
    _, _, task, _ = gaussian_task("ss", rows=300)
    trained = fit(replace(task, prior=np.nan), NAIVE, Training(hidden=(8,), epochs=3), Context())
    assert not trained.diverged and trained.facts["kept_epoch"] == 3


def test_a_replaced_loss_is_the_one_that_trains():
    _, gradient = one_step(NNPU._replace(name="mine", loss=lambda scores, batch, settings: scores.sum()))
    assert gradient.tolist() == [1] * 40


def test_a_loss_with_weights_of_its_own_is_refused():
    scale = torch.nn.Parameter(torch.ones(()))
    with pytest.raises(InputError, match=r"uses weights of its own.*is an Algorithm"):
        one_step(Method("mine", lambda scores, batch, settings: (scale * scores).sum()))


def test_early_stopping_returns_the_best_epochs_network_and_needs_no_negative_label():
    x, y, task, test = gaussian_task("ss", rows=600, noise=50)

    def watch(score):
        return {"accuracy": ((score(x[test]) >= 0) == y[test]).mean()}

    common = {"hidden": (64, 64), "epochs": 40, "batch_size": 64, "learning_rate": 3e-3, "patience": 7}
    last, early = (
        fit(task, METHODS["upu_ss"][0], Training(**common, early_stopping=stops), Context(callback=watch))
        for stops in (False, True)
    )
    kept = early.facts["kept_epoch"]
    assert (last.facts["kept_epoch"], len(early.curves["accuracy"])) == (40, kept + 7)
    assert watch(early.score)["accuracy"] == early.curves["accuracy"][kept - 1]
    assert watch(early.score)["accuracy"] > watch(last.score)["accuracy"] + 0.02


def test_a_hold_out_parts_no_copies_and_has_both_kinds_of_row():
    _, _, task, _ = gaussian_task("cc", rows=300, c=0.9)
    rest, held = task.split(5, seed=0)
    assert len(set(task.rows)) < len(task.rows) == len(rest.rows) + len(held.rows)
    assert set(rest.rows).isdisjoint(held.rows)
    assert held.labeled.mean() == pytest.approx(task.labeled.mean(), abs=0.1)


@pytest.mark.parametrize(
    "source, message",
    [
        ("x = (", r"mine.py, line 1: SyntaxError"),
        ("\nimport nothing_of_the_kind", r"mine.py, line 2: ModuleNotFoundError"),
        ("from pulab.methods import NNPU", "defines no method"),
        ("from pulab.methods import Method\nM = Method('nnpu', abs)", "'nnpu' is taken"),
        ("from pulab.methods import Method\nM = Method('linear', abs)", "'linear' is taken"),
        ("from pulab.methods import Backbone\nB = Backbone('mlp', abs)", "'mlp' is taken"),
        ("from pulab.methods import Method\nM = Method('<b>', abs)", "small letters"),
    ],
)
def test_a_faulty_plug_in_is_named_with_its_line(tmp_path, source, message):
    (file := tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=message), blaming_plugins():
        checked_study({"plugins": file})
