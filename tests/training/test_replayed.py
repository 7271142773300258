"""A network replayed from CUDA graphs gives what torch's own layers give, whatever an algorithm does with it."""

import copy
import weakref

import pytest
import torch
from torch import nn

from pulab._support import hardware
from pulab.core.settings import Training
from pulab.training.networks import replayed
from pulab.training.networks.building import build_network
from pulab.training.networks.network import Network

SHAPE = 3, 16, 16
STEPS = replayed.PLAIN_PASSES + 3


@pytest.fixture
def replays(gpu, monkeypatch):
    """The graphs of every replayed pass."""
    seen = []
    apply = replayed._Node.apply
    monkeypatch.setattr(replayed._Node, "apply", lambda graphs, *rest: seen.append(id(graphs)) or apply(graphs, *rest))
    with hardware.repeatably():
        yield seen


def both_networks(name="cnn", precision="fp32"):
    ours, plain = (build_network(768, SHAPE, Training(network=name), seed=0).to("cuda") for _ in range(2))
    plain[1] = nn.Sequential(*plain[1])
    return Network(ours, precision), Network(plain, precision)


def trained(network, loss, change=lambda network: None):
    """The weights and statistics after some steps, a change, and as many again."""
    generator = torch.Generator().manual_seed(0)
    for step in range(2 * STEPS):
        if step == STEPS:
            change(network)
        network.zero_grad()
        with hardware.seeded(step, "cuda"):
            loss(network, torch.rand(6, *SHAPE, generator=generator).to("cuda")).backward()
        with torch.no_grad():
            for weight in network.parameters():
                weight -= 0 if weight.grad is None else 0.01 * weight.grad
    return {name: values.cpu() for name, values in network.state_dict().items()}


def one_pass(network, x):
    return (network(x) - 1).square().mean()


def two_passes(network, x):
    return (network(x).sigmoid() * network(x.flip(-1)).cos()).mean()


def two_sizes(network, x):
    return one_pass(network, x) + one_pass(network, x[:4])


def accumulated(network, x):
    one_pass(network, 1 - x).backward()
    return one_pass(network, x)


def differentiated_again(network, x):
    scores = network(x)
    scores.cos().mean().backward(retain_graph=True)
    return scores.sin().mean()


def penalised_gradient(network, x):
    gradients = torch.autograd.grad(one_pass(network, x), [*network.parameters()], create_graph=True)
    return sum(gradient.square().sum() for gradient in gradients).log1p()


def adversarial(network, x):
    start = x.clone().requires_grad_()
    return one_pass(network, x + 0.1 * torch.autograd.grad(one_pass(network, start), start)[0])


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("name", ["lenet", "cnn", "resnet32"])
def test_the_networks_train_as_their_layers_do(replays, name, precision):
    torch.testing.assert_close(*(trained(network, one_pass) for network in both_networks(name, precision)))
    assert len(replays) == 2 * STEPS - replayed.PLAIN_PASSES and len({*replays}) == 1


@pytest.mark.parametrize(
    "loss", [two_passes, two_sizes, accumulated, differentiated_again, penalised_gradient, adversarial]
)
def test_so_they_do_under_any_loss(replays, loss):
    torch.testing.assert_close(*(trained(network, loss) for network in both_networks()))
    assert replays


def first_norm(network):
    return next(layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d))


@pytest.mark.parametrize(
    "change",
    [
        lambda network: network.load_state_dict(copy.deepcopy(network.state_dict()), assign=True),
        lambda network: first_norm(network).eval(),
        lambda network: first_norm(network).requires_grad_(False),
        lambda network: first_norm(network).register_forward_hook(lambda layer, x, out: 2 * out),
        lambda network: setattr(first_norm(network), "momentum", 0.5),
        lambda network: setattr(first_norm(network), "momentum", None),
        lambda network: network.layers[1].append(nn.Dropout(0.5)),
    ],
    ids=["new weights", "evaluation", "frozen", "hook", "momentum", "no momentum", "dropout"],
)
def test_a_change_to_the_network_takes_effect(replays, change):
    torch.testing.assert_close(*(trained(network, one_pass, change) for network in both_networks()))
    assert replays


def test_passes_that_are_kept_take_a_bounded_number_of_graphs(replays):
    network, _ = both_networks("lenet")
    kept = [network(torch.rand(6, *SHAPE).to("cuda")) for _ in range(3 * STEPS)]
    assert len(replays) == replayed.MOST_GRAPHS < len(kept)


def test_graphs_are_freed_with_their_network(replays):
    network, _ = both_networks("lenet")
    trained(network, one_pass)
    (graphs,) = map(weakref.ref, replayed._seen[network.layers[1]].graphs)
    del network
    assert graphs() is None
