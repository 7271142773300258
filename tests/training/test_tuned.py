"""An algorithm's tuned layers and optimiser, against torch's own."""

import copy

import numpy as np
import pytest
import torch
from support import pu_gaussians
from torch import nn

from pulab.methods import Context, PUData, Training
from pulab.methods.distribution_matching._posterior import chances_given_count
from pulab.methods.registry import SPECS
from pulab.training.algorithms import fitting
from pulab.training.algorithms.learner import AlgorithmLearner
from pulab.training.epoch import Epoch
from pulab.training.gradients import score_gradient
from pulab.training.networks import network as networks
from pulab.training.networks.mlp import build_mlp
from pulab.training.networks.network import Network, TunedNetwork
from pulab.training.optimizers import TorchOptimizer, TunedOptimizer, optimizer_for
from pulab.training.sampler import Order

X = torch.randn(30, 5, generator=torch.Generator().manual_seed(0))
ALGORITHMS = [name for name, s in SPECS.items() if isinstance(s.learner(s.params(), Training()), AlgorithmLearner)]


def twice(network):
    """Two passes wait for one backward pass."""
    return network(X).square().sum() + network(X[:7] + 1).sigmoid().sum()


def of_features(network):
    features = network.features(X)
    return features.square().mean() + network.head(features).exp().mean()


def by_input(network):
    x = X.clone().requires_grad_()
    (slope,) = torch.autograd.grad(network(x).square().sum(), x, create_graph=True)
    return slope.square().sum()


def of_a_gradient(network):
    slopes = torch.autograd.grad(network(X).square().mean(), [*network.parameters()], create_graph=True)
    return sum(slope.square().sum() for slope in slopes)


def in_evaluation(network):
    return network.eval()(X).square().sum()


def with_one_norm_frozen(network):
    network.layers[1].eval().requires_grad_(False)
    return twice(network)


def with_frozen_weights(network):
    network.layers[0].requires_grad_(False)
    return twice(network)


def hooked(network):
    network.layers[2].register_forward_hook(lambda layer, x, out: 2 * out)
    return twice(network)


def with_new_memory(network):
    network.layers[0].weight.data = network.layers[0].weight.data + 1
    network.layers[1].running_mean = torch.ones(8)
    return twice(network) + network.predict(X).sum()


def with_another_layer(network):
    network.layers[2] = nn.Tanh()
    return twice(network)


def of_a_copy(network):
    other = copy.deepcopy(network)
    other.layers[-1].bias.data += 1
    return (network(X) * other(X).detach()).sum()


def looking_ahead(network):
    moved = {name: 0.9 * weight for name, weight in network.named_parameters()}
    return torch.func.functional_call(network, moved, X).square().sum() + twice(network)


def row_by_row(network):
    return torch.vmap(network.eval())(X[:, None]).square().sum()


@pytest.mark.parametrize(
    "loss",
    [
        *(twice, of_features, by_input, of_a_gradient, in_evaluation, with_one_norm_frozen, with_frozen_weights),
        *(hooked, with_new_memory, with_another_layer, of_a_copy, looking_ahead, row_by_row),
    ],
)
def test_whatever_an_algorithm_does_with_its_network_gives_torchs_numbers(loss):
    def outcome(kind):
        network = kind(build_mlp(5, (8, 6), seed=0), "fp32")
        network(X)  # so that it has views which could go stale
        value = loss(network)
        value.backward()
        statistics = [values for values in network.buffers() if values.ndim]
        return value, [weight.grad for weight in network.parameters()], statistics, network.predict(X)

    torch.testing.assert_close(outcome(TunedNetwork), outcome(Network), rtol=1e-4, atol=1e-4)


def test_the_papers_network_takes_none_of_torchs_layers(monkeypatch):
    monkeypatch.setattr(nn.BatchNorm1d, "forward", None)
    network = TunedNetwork(build_mlp(5, (8, 6), seed=0), "fp32")
    (twice(network) + of_features(network)).backward()
    assert not network.predict(X).requires_grad and network.training


@pytest.mark.parametrize("features", [5, 200])
@pytest.mark.parametrize("part", ["forward", "features"])
def test_in_bf16_its_gradients_point_where_those_in_fp32_do(features, part):
    x = torch.randn(128, features, generator=torch.Generator().manual_seed(0))

    def gradient(kind, precision):
        network = kind(build_mlp(features, (32, 32), seed=0), precision)
        (getattr(network, part)(x) - 1).square().mean().backward()
        return torch.cat([weight.grad.flatten() for weight in network.parameters() if weight.grad is not None])

    ours, theirs = gradient(TunedNetwork, "bf16"), gradient(Network, "fp32")
    assert 0 < (ours - theirs).norm() / theirs.norm() < 0.1


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_the_tuned_optimiser_takes_torchs_steps(optimizer):
    def trained(kind):
        matrix, rare = nn.Parameter(X.clone()), nn.Parameter(X[0].clone())
        made = kind([matrix, rare], Training(optimizer=optimizer, learning_rate=0.01))
        for step in range(30):
            made.zero_grad()
            (matrix.sin().sum() + (rare.square().sum() if step % 3 == 2 else 0)).backward()
            made.step(1 - step / 40)
        return matrix, rare

    torch.testing.assert_close(trained(TunedOptimizer), trained(TorchOptimizer))
    for unusual in (X.T, X.double(), X[0, 0]):
        assert isinstance(optimizer_for([nn.Parameter(unusual)], Training()), TorchOptimizer)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_whole_run_is_torchs_within_rounding(name, monkeypatch):
    drawn = pu_gaussians("ss", rows=300, test_rows=50)
    rows = np.arange(len(drawn.s))
    data = PUData(x=drawn.x.astype(np.float32), rows=rows, labeled=drawn.s == 1, groups=rows, assumed="ss", prior=0.3)
    # Adam would turn the rounding of a gradient near 0 into a whole step.
    settings = Training(hidden=(8, 8), epochs=4, batch_size=100, learning_rate=0.03, optimizer="sgd")

    def scores():
        return SPECS[name].learner(SPECS[name].params(), settings).fit(data, Context()).score(drawn.test)

    tuned = scores()
    monkeypatch.setattr(networks, "tuned_for", lambda *_: None)
    monkeypatch.setattr(fitting, "optimizer_for", lambda weights, given: TorchOptimizer([*weights], given))
    assert tuned == pytest.approx(scores(), abs=2e-5)


@pytest.mark.parametrize(
    "rows, spread, count", [(1, 1, 1), (9, 1, 0), (9, 3, 4), (400, 1, 3), (400, 30, 390), (3000, 2, 900)]
)
def test_a_rows_chance_given_the_count_is_that_of_the_recursion(rows, spread, count):
    scores = spread * np.random.default_rng(0).normal(size=rows).astype(np.float32)

    def log_ways(logits):
        """By count, up to a factor that all counts share."""
        ways = np.append(0, np.full(count, -np.inf))
        for logit in logits:
            ways[1:] = np.logaddexp(ways[1:], ways[:-1] + logit)
        return ways

    ours = chances_given_count(scores, count)
    first = np.exp(scores[0] + log_ways(scores[1:])[-2] - log_ways(scores)[-1]) if count else 0
    assert ours[0] == pytest.approx(first, abs=1e-9) and ours.sum() == pytest.approx(count, abs=1e-7)


@pytest.mark.parametrize("name", ["count_loss", "glws"])
@pytest.mark.parametrize("spread", [1, 40])
@pytest.mark.parametrize("labeled", [0, 12, 40])
def test_the_counting_losses_gradients_equal_autograd(name, spread, labeled):
    is_labeled = np.arange(40) < labeled
    rows = np.arange(40)
    data = PUData(x=np.zeros((40, 1)), rows=rows, labeled=rows < 12, groups=rows, assumed="cc", prior=0.3)
    method = SPECS[name].learner(SPECS[name].params(), Training()).method_for(data)
    _, batch = next(Epoch([Order(torch.arange(40), torch.tensor(is_labeled), "cc", 0.3)], 40).batches())
    arguments = spread * torch.randn(40, generator=torch.Generator().manual_seed(0)), batch, Training()
    by_autograd = score_gradient(method._replace(loss=method.loss.loss), *arguments)
    torch.testing.assert_close(score_gradient(method, *arguments), by_autograd, rtol=1e-3, atol=1e-6)
