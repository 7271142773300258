"""Methods beside the numbers that their authors' own code gives on the same input."""

import re
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import numpy as np
import pytest
import torch
import yaml
from scipy.special import expit
from test_formulas import algorithm, data, loss, read

from pulab.core.settings import PriorEstimator
from pulab.methods import Context, IndexedBatch, Mixture, Training
from pulab.methods.registry import SPECS
from pulab.methods.sample_selection.holistic_pu import split_by_trend
from pulab.methods.sample_selection.robust_pu import easiness
from pulab.methods.sample_selection.tedn import estimate_share
from pulab.training.algorithms.fitting import AlgorithmTraining
from pulab.training.epoch import Epoch
from pulab.training.learner import LossLearner
from pulab.training.sampler import Order

HERE = Path(__file__).parent
CASES = yaml.safe_load((HERE / "authors.yaml").read_text(encoding="utf-8"))
# Both sides train on one batch of these rows, with linear networks whose weights are held still. Mixup pairs a row
# with the one at the other end of the batch, or with the first of a pool, and gives it the share 0.7.
ROWS = 36
BACKWARDS = torch.arange(ROWS).flip(0)
SHARE = 0.7
FIRST, SECOND = (1.5, 0.5), (-0.5, 1.0)  # the networks' weights. Their biases are 0.


def sample_of(case):
    labeled = np.arange(ROWS) < case.get("labeled", 18)
    x = np.random.default_rng(0).normal(size=(ROWS, 2)).astype(np.float32)
    x[:, 0] += np.where(labeled, 0.75, -0.75)
    return data("cc", x, labeled, case.get("prior", 0.45))


def batch_of(sample, rows, progress):
    order = Order(rows, torch.tensor(sample.labeled)[rows], "cc", sample.prior)
    return next(Epoch([order], ROWS).batches(0, progress))[1]


def held_at(layer, weights):
    layer.weight.data.copy_(torch.tensor([weights]))
    layer.bias.data.zero_()
    return layer


def step(pace, value, layers):
    gradients = torch.autograd.grad(value, [weights for layer in layers for weights in layer.parameters()])
    return {"pace": pace, "loss": value.item(), "gradient": torch.cat([part.flatten() for part in gradients]).tolist()}


def steps_of_a_loss(learner, sample):
    method = learner.method_for(sample)
    layer = held_at(torch.nn.Linear(2, 1), FIRST)
    for progress in np.arange(learner.settings.epochs) / learner.settings.epochs:
        scores = layer(torch.tensor(sample.x))[:, 0]
        rows = torch.arange(ROWS)
        if method.choose:
            labeled, unlabeled = rows[sample.labeled], rows[~sample.labeled]
            rows = torch.cat([labeled, unlabeled[method.choose(scores[unlabeled], sample.positive_share)]])
        batch = batch_of(sample, rows, progress)
        if method.mix and method.mix(batch, np.random.default_rng(0)):
            batch = batch._replace(mixture=Mixture(BACKWARDS, SHARE, scores[BACKWARDS].lerp(scores, SHARE)))
        yield step(method.pace(progress) if method.pace else 1, method.loss(scores[rows], batch, Training()), [layer])


def steps_of_an_algorithm(learner, sample):
    made = AlgorithmTraining(sample, learner.algorithm, learner.params, learner.settings, Context()).algorithm
    made.parts.rng = SimpleNamespace(beta=lambda *_: SHARE, uniform=lambda: SHARE)
    made.parts.augment = lambda x, strong=False: x.flip(1) if strong else x
    made.history = list(torch.tensor(trends(rise=0.3)))  # HolisticPU's
    second = [getattr(made, name) for name in ("propensity", "discriminator") if hasattr(made, name)]
    for network in made.parts.modules:
        held_at(network.layers[-1], SECOND if network in second else FIRST)
    stride = 1 / learner.settings.epochs
    for progress in np.arange(learner.settings.epochs) / learner.settings.epochs:
        made.start_epoch(made.parts.data, progress)
        layers = [held_at(made.network.layers[-1], FIRST), *(network.layers[-1] for network in second)]
        batch = IndexedBatch(*batch_of(sample, torch.arange(ROWS), progress))
        batch.index, batch.stride = torch.arange(ROWS), stride
        yield step(made.pace(progress), made.loss(torch.tensor(sample.x), batch), layers)
        made.end_epoch(made.parts.data, progress + stride)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["method"])
def test_each_phase_has_the_rate_the_loss_and_the_gradient_of_its_source(case, monkeypatch):
    for draw in ("randperm", "multinomial"):
        monkeypatch.setattr(torch, draw, lambda *_, **__: BACKWARDS)
    monkeypatch.setattr(torch, "randint", lambda high, *_, **__: BACKWARDS * (high == ROWS))
    spec = SPECS[case["method"]]
    settings = Training(network="linear", epochs=case.get("epochs", 1))
    learner = spec.learner(spec.params(**case.get("params", {})), settings)
    steps = steps_of_a_loss if isinstance(learner, LossLearner) else steps_of_an_algorithm
    ours = list(steps(learner, sample_of(case)))
    for epoch, theirs in case["steps"].items():
        for name, value in theirs.items():
            assert ours[epoch][name] == pytest.approx(value, abs=case.get("tolerance", 1e-5)), (epoch, name)


def trends(rise):
    """The s of 18 rows in 15 records."""
    rng = np.random.default_rng(0)
    return expit(rng.normal(rng.normal(rise, 0.2, 18), 0.1, (15, 18)).cumsum(0))


@pytest.mark.parametrize("rise, theirs", [(0, "101101110001010000"), (0.3, "111111111111011111")])
def test_holistic_pu_finds_its_authors_positives(rise, theirs):
    """github.com/wxr99/HolisticPU at 4d4ce7d. Where most scores rise, the trends are cut a second time."""
    assert split_by_trend(trends(rise)).tolist() == [digit == "1" for digit in theirs]


def test_puldas_steps_have_the_losses_and_gradients_of_its_authors():
    """github.com/jiangyangby/PULDA at 7b3dcad, with its default constants. The steps share their running means."""
    theirs = [(2.424412, 0.006579, -0.009147), (6.056473, 0.05421, -0.017905), (5.905947, 0.051593, 0.01885)]
    pulda = algorithm("pulda")
    for (column, factor), expected in zip([(0, 1), (1, 1), (0, -2)], theirs, strict=True):
        read(pulda.network, column, factor)
        value = loss(pulda)
        (gradient,) = torch.autograd.grad(value, pulda.network.layers[-1].weight)
        assert [value.item(), *gradient[0].tolist()] == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("distance, theirs", [(5, 0.29994), (2, 0.33447), (1, 0.41324)])
def test_bbe_gives_its_authors_estimate(distance, theirs):
    """github.com/acmi-lab/PU_learning at 5e5e350. The true share is 0.3."""
    g = np.random.default_rng(0).normal(distance * (np.arange(20_000) < 8000 + 0.3 * 12_000))
    assert estimate_share(torch.tensor(g), torch.arange(20_000) < 8000) == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize(
    "number, theirs",
    [
        (2, [0.0020166, 0.10641, 0.79484, 0.1732, 0.015574, 1.5672e-05]),
        (7, [0.26894, 0.62246, 0.95257, 0.68335, 0.40501, 0.090488]),
    ],
)
def test_robust_pu_weighs_rows_as_its_authors_do(number, theirs):
    """github.com/woriazzc/Robust-PU at 34d950f: Welsch weights under its linear schedule, given pulab's parameters."""
    weights = easiness(torch.tensor([-1, 0.5, 3] * 2), torch.arange(6) < 3, number, SPECS["robust_pu"].params())
    assert weights.tolist() == pytest.approx(theirs, rel=1e-4)


def test_every_method_and_estimator_has_a_row_that_says_how_it_was_checked():
    page = (HERE.parents[1] / "docs/published-methods.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| `(\w+)`.*? \| (.*) \|$", page, re.MULTILINE))
    assert {*SPECS, *get_args(PriorEstimator)} <= rows.keys()
    for case in CASES:
        assert case["source"].split()[1] in rows[case["method"]]
