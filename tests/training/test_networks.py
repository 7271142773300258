"""Networks, optimisers and augmentation."""

import copy
import math

import numpy as np
import pytest
import torch
from torch import nn

from pulab.core.settings import SMALLEST_SIDE, Training
from pulab.errors import InputError
from pulab.methods import NNPU, Backbone, Context, PUData
from pulab.training import loop
from pulab.training.engines.autograd import AutogradEngine
from pulab.training.engines.fast import FastEngine
from pulab.training.fitting import fit
from pulab.training.networks.augmentation import augment
from pulab.training.networks.building import build_network
from pulab.training.networks.network import Network, Teacher


def bars(rows=600, side=16, channels=1):
    """A positive image has a bar across, anywhere, and a negative one a bar down. No pixel tells them apart."""
    rng = np.random.default_rng(0)
    y = rng.random(rows) < 0.5
    images = 0.2 * rng.random((rows, channels, side, side), np.float32)
    for image, is_positive, place in zip(images, y, rng.integers(side, size=rows), strict=True):
        (image if is_positive else image.transpose(0, 2, 1))[:, place] = 1
    sample = np.arange(2 * rows // 3)
    labeled = y[sample] & (rng.random(len(sample)) < 0.5)
    terms = {"image_shape": images.shape[1:], "assumed": "ss", "prior": 0.5}
    return PUData(x=images.reshape(rows, -1), rows=sample, labeled=labeled, groups=sample, **terms), y


def accuracy(backbone=None, **settings):
    data, y = bars()
    settings = Training(epochs=12, batch_size=50, learning_rate=3e-3, weight_decay=1e-4, **settings)
    trained = fit(data, NNPU, settings, Context(backbone=backbone))
    return ((trained.score(data.x[400:]) >= 0) == y[400:]).mean()


@pytest.mark.parametrize("network, augmentation", [("lenet", "none"), ("cnn", "weak"), ("cnn", "strong")])
def test_a_convolutional_network_learns_what_a_linear_one_cannot(network, augmentation):
    assert accuracy(network=network, augmentation=augmentation) > 0.9 > 0.75 > accuracy(network="linear")


@pytest.mark.parametrize(
    "network", [{"network": "lenet"}, {"network": "linear"}, {"hidden": (64,) * 3, "batch_norm": False}]
)
def test_nnpu_finds_a_faint_colour_where_uncentred_pixels_leave_it_with_one_class(network):
    rng = np.random.default_rng(0)
    y, rows = rng.random(1000) < 0.6, np.arange(1000)
    images = rng.uniform(0.3, 0.7, (1000, 1, 1, 1)) + rng.uniform(-0.2, 0.2, (1000, 3, 16, 16))
    images[y, 1] += 0.1
    pixels = images.reshape(1000, -1).astype("float32")
    terms = {"rows": rows, "groups": rows, "labeled": y & (rng.random(1000) < 0.5), "assumed": "ss", "prior": 0.6}
    settings = Training(**network, epochs=8, batch_size=50, learning_rate=3e-3, weight_decay=0)

    def predictions(x):
        return fit(PUData(x=x, image_shape=(3, 16, 16), **terms), NNPU, settings, Context()).score(x) >= 0

    assert (predictions(pixels) == y).mean() > 0.95
    assert len(set(predictions((pixels + 1) / 2))) == 1  # centring gives these the range from 0 to 1


def network_for(data, settings, seed):
    return build_network(data.x.shape[1], data.image_shape, settings, seed)


def test_a_users_network_gets_images_in_their_shape():
    def build(shape):
        return nn.Sequential(nn.Conv2d(shape[0], 8, 3), nn.BatchNorm2d(8), nn.AdaptiveMaxPool2d(1), nn.Flatten())

    assert accuracy(Backbone("mine", build), network="mine") > 0.9
    with pytest.raises(InputError, match=r"gives the shape \(1, 16, 16\); end it with nn.Flatten"):
        accuracy(Backbone("mine", lambda shape: nn.Identity()), network="mine")
    with pytest.raises(InputError, match=r"as a torch\.nn\.Module, got NoneType"):
        accuracy(Backbone("mine", lambda shape: None), network="mine")


def test_lenet_has_the_published_size_and_says_what_images_it_needs():
    module = network_for(bars(10, 28)[0], Training(network="lenet"), seed=0)
    assert sum(weight.numel() for weight in module.parameters()) == 260 + 5020 + (320 * 50 + 50) + 51
    with pytest.raises(InputError, match="needs 16 pixels a side, and these images have 8 × 8"):
        network_for(bars(10, 8)[0], Training(network="lenet"), seed=0)


@pytest.mark.parametrize(
    "network, shape, weights",
    [
        # Counted from the published layers. PU-Bench's convolutions have a bias too, which their BatchNorm cancels.
        ("resnet32", (3, 32, 32), 466_321),
        ("cifar_cnn", (3, 32, 32), 14_291_513 - 3 * 96 - 3 * 192),
        ("mri_cnn", (1, 128, 128), 1_190_113 - 2 * (32 + 64 + 128 + 256)),
    ],
)
def test_the_benchmarks_networks_have_their_published_size_and_take_small_images(network, shape, weights):
    module = build_network(math.prod(shape), shape, Training(network=network), seed=0)
    assert sum(weight.numel() for weight in module.parameters()) == weights
    for side in SMALLEST_SIDE[network], SMALLEST_SIDE[network] + 1:
        small = build_network(side * 17, (1, side, 17), Training(network=network), seed=0)
        small(torch.rand(2, side * 17)).sum().backward()
        assert all(weight.grad is not None for weight in small.parameters())


def test_the_mlps_variants_and_their_engines():
    def built(**settings):
        settings = Training(hidden=(4, 3), **settings)
        module = network_for(bars(10)[0], settings, seed=0)
        layers = [layer.p if isinstance(layer, nn.Dropout) else type(layer).__name__[0] for layer in module]
        return layers, type(loop.engine_for(module, settings, "fp32"))

    assert built(optimizer="sgd") == ([*"LBRLBRL"], FastEngine)
    assert built(batch_norm=False, dropout=0.2) == ([*"CLR", 0.2, *"LR", 0.2, "L"], AutogradEngine)
    assert built(dropout=[0.3, 0]) == ([*"LBR", 0.3, *"LBRL"], AutogradEngine)
    assert built(network="linear") == ([*"CL"], AutogradEngine)


@pytest.mark.parametrize(
    "optimizer",
    [
        {"optimizer": "sgd", "momentum": 0, "learning_rate": 0.01},
        {"optimizer": "sgd", "momentum": 0.9, "learning_rate": 0.01},
        {"optimizer": "adamw", "weight_decay": 0.5, "learning_rate": 0.001},
    ],
)
def test_the_fast_paths_optimisers_are_torchs(optimizer):
    settings = Training(hidden=(8, 8), **optimizer)
    data, _ = bars(50, 6)
    module = network_for(data, settings, seed=0)
    twin, start = copy.deepcopy(module), module[0].weight.detach().clone()
    for engine in (FastEngine(module, settings, "fp32"), AutogradEngine(twin, settings, "fp32")):
        for step in range(20):
            scores = engine.forward(torch.from_numpy(data.x), torch.arange(step, step + 30))
            engine.backward((scores.sigmoid() - torch.arange(30) % 2) / 30)
            engine.step(1 - step / 40)
    assert (module[0].weight - start).abs().max() > 1e-3
    torch.testing.assert_close(list(module.parameters()), list(twin.parameters()), rtol=0, atol=1e-5)


@pytest.mark.parametrize("channels, places", [(1, range(3, 8)), (3, [*range(3, 8), *range(8, 13)])])
def test_a_weak_view_is_a_shift_by_whole_pixels_and_mirrors_only_colour(channels, places):
    torch.manual_seed(0)
    images = torch.zeros(300, channels, 16, 16)
    images[:, :, 8, 5] = 1
    views = augment(images.flatten(1), (channels, 16, 16), strong=False).view(images.shape)
    assert views.amax((2, 3)).min() > 0.999 and views.sum((2, 3)).max() < 1.001
    _, down, across = (views[:, 0] > 0.5).nonzero().T
    assert (set(down.tolist()), set(across.tolist())) == ({*range(6, 11)}, {*places})


@pytest.mark.parametrize("shape", [None, (1, 16, 16)])
def test_a_strong_view_differs_more_than_a_weak_one(shape):
    torch.manual_seed(0)
    x = torch.linspace(0, 1, 256).repeat(100, 1)
    weak, strong = ((augment(x, shape, strong) - x).square().mean() for strong in (False, True))
    assert 0 < 2 * weak < strong


def test_a_teacher_is_the_moving_average_and_never_trains():
    student = Network(network_for(bars(10)[0], Training(hidden=(4,)), seed=0), "fp32")
    teacher = Teacher(student, decay=0.9).train()
    start = student.layers[0].weight.detach().clone()
    student.layers[0].weight.data += 1
    student(torch.rand(5, 256))
    teacher.update()
    teacher.update()
    torch.testing.assert_close(teacher.layers[0].weight, start + 1 - 0.9**2)
    assert torch.equal(teacher.layers[1].running_mean, student.layers[1].running_mean)
    assert not teacher(torch.rand(5, 256)).requires_grad and not teacher.layers.training
