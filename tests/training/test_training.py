import copy
from statistics import NormalDist

import numpy as np
import pytest
import torch
from support import METHODS
from torch import nn

from pulab import sample_pu
from pulab._support import hardware
from pulab._support.runtime import Runtime
from pulab.core.settings import Training
from pulab.errors import InputError
from pulab.methods import Mixture
from pulab.training import loop
from pulab.training.engines.autograd import AutogradEngine
from pulab.training.engines.fast import FastEngine
from pulab.training.kernels import matrix, passes
from pulab.training.networks.mlp import build_mlp
from pulab.training.sampler import Sampler


def data(n, features, labeled_share=0.2):
    generator = torch.Generator().manual_seed(0)
    x = torch.randn(n, features, generator=generator)
    return x, (x[:, 0] > 0) & (torch.rand(n, generator=generator) < 2 * labeled_share)


def fit(network, x, labeled, settings, method_id="nnpu_ss", rows=None):
    method, assumed = METHODS[method_id]
    rows = torch.arange(len(x)) if rows is None else rows
    common = {"prior": 0.5, "settings": settings, "seed": 0}
    return list(loop.train(network, x, Sampler(rows, labeled, method=method, assumed=assumed or "ss", **common)))


def both_paths(features, settings, precision="fp32"):
    module = build_mlp(features, settings.hidden, seed=0, batch_norm=settings.batch_norm)
    twin = copy.deepcopy(module)
    return FastEngine(module, settings, precision), module, AutogradEngine(twin, settings, "fp32"), twin


def gradients(fast, reference, x):
    rows, upstream = torch.arange(len(x)), torch.linspace(-1, 2, len(x))
    for network in (fast, reference):
        network.forward(x, rows)
        network.backward(upstream)
    # Both list each block's weights, scales and shifts, then the head's weights and bias.
    ours = torch.cat([parameter.gradient.tensor.flatten().float() for parameter in fast.parameters])
    return ours, torch.cat([parameter.grad.flatten() for parameter in reference.module.parameters()])


def test_the_default_network_is_the_papers():
    module = build_mlp(11, Training().hidden, seed=0)
    assert [type(layer) for layer in module] == [nn.Linear, nn.BatchNorm1d, nn.ReLU] * 4 + [nn.Linear]
    assert sum(p.numel() for p in module.parameters()) == 11 * 300 + 3 * 300 * 300 + 4 * 600 + 301


@pytest.mark.parametrize("features, hidden", [(11, (300,) * 4), (200, (17,)), (1, (5, 33, 1))])
@pytest.mark.parametrize("batch_norm", [True, False])
def test_fast_gradients_equal_autograd(features, hidden, batch_norm):
    fast, _, reference, _ = both_paths(features, Training(hidden=hidden, batch_norm=batch_norm))
    ours, theirs = gradients(fast, reference, data(50, features)[0])
    torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-4 * theirs.abs().max().item())


@pytest.mark.parametrize("features", [11, 200])
@pytest.mark.parametrize("batch_norm", [True, False])
def test_bf16_gradients_point_where_fp32_gradients_do(features, batch_norm):
    fast, _, reference, _ = both_paths(features, Training(hidden=(64, 64), batch_norm=batch_norm), "bf16")
    ours, theirs = gradients(fast, reference, data(128, features)[0])
    assert 0 < (ours - theirs).norm() / theirs.norm() < 0.1


@pytest.mark.parametrize("method_id", ["nnpu_ss", "nnpu_cc", "upu_ss", "upu_cc", "vpu_cc", "distpu_ss", "cvir_ss"])
def test_the_fast_path_follows_autograd_over_many_steps(method_id):
    # 200 steps. 75 rows leave a last batch of 11, and 4 labeled rows leave one of 5 batches with none.
    settings = Training(hidden=(24, 16, 8), epochs=40, batch_size=16, learning_rate=1e-3)
    x, labeled = data(75, 6)[0], torch.arange(75) < 4
    fast, module, reference, twin = both_paths(6, settings)
    start = module[0].weight.detach().clone()
    ours, theirs = (fit(network, x, labeled, settings, method_id) for network in (fast, reference))

    assert (module[0].weight - start).abs().max() > 0.02
    assert any(epoch["surrogate_share"] > 0 for epoch in ours) == method_id.startswith("nnpu")
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-4)
    expected = {name: value for name, value in twin.state_dict().items() if "num_batches" not in name}
    torch.testing.assert_close({name: module.state_dict()[name] for name in expected}, expected, rtol=0, atol=1e-4)
    scores = [loop.predict(network, x, torch.arange(75)) for network in (fast, reference)]
    torch.testing.assert_close(*scores, rtol=0, atol=1e-3)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_without_batch_norm_the_fast_path_follows_autograd_too(optimizer):
    settings = Training(
        hidden=(24, 8), epochs=10, batch_size=16, learning_rate=1e-2, batch_norm=False, optimizer=optimizer
    )
    fast, module, reference, twin = both_paths(6, settings)
    start = module[0].bias.detach().clone()
    for network in (fast, reference):
        fit(network, *data(75, 6), settings)
    assert (module[0].bias - start).abs().max() > 1e-3
    torch.testing.assert_close(module.state_dict(), twin.state_dict(), rtol=0, atol=1e-4)


@pytest.mark.parametrize("path", [FastEngine, AutogradEngine])
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_nnpu_comes_near_the_bayes_accuracy_on_gaussians(path, precision, scenario):
    rng = np.random.default_rng(0)
    y = rng.random(8000) < 0.5
    x = torch.tensor(rng.normal(size=(8000, 2)) + np.outer(2 * y - 1, [1, 0]), dtype=torch.float32)
    rows, s = map(torch.tensor, sample_pu(y[:4000], scenario=scenario, c=0.5, random_state=0))
    settings = Training(hidden=(16, 16), epochs=10, batch_size=256, learning_rate=3e-3)
    network = path(build_mlp(2, settings.hidden, seed=0), settings, precision)
    fit(network, x, s == 1, settings, f"nnpu_{scenario}", rows)
    accuracy = ((loop.predict(network, x, torch.arange(4000, 8000)) >= 0).numpy() == y[4000:]).mean()
    assert accuracy == pytest.approx(NormalDist().cdf(1), abs=0.02)


def test_bf16_keeps_updates_that_are_below_its_resolution():
    settings = Training(hidden=(32, 32), epochs=50, batch_size=64)
    fast, module, reference, twin = both_paths(200, settings, "bf16")
    start = module[3].weight.detach().clone()
    for network in (fast, reference):
        fit(network, *data(128, 200), settings)
    moves = [(trained[3].weight.detach() - start).flatten() for trained in (module, twin)]
    assert torch.cosine_similarity(*moves, dim=0) > 0.95
    assert torch.equal(fast.blocks[1].weight.value.tensor, module[3].weight.bfloat16())


def test_kernels_round_to_bf16_as_torch_does():
    ties = torch.tensor([1 + 2**-8, 1 + 3 * 2**-8, -1 - 2**-8, 0, float("inf"), 3.4e38])
    values = torch.cat([torch.randn(1000, generator=torch.Generator().manual_seed(0)), ties])[None]
    out = matrix.Matrix(torch.empty_like(values, dtype=torch.bfloat16))
    passes.gather(values.numpy(), np.array([0]), out.array)
    assert torch.equal(out.tensor, values.bfloat16())


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_nan_is_not_swallowed(precision):
    fast, *_ = both_paths(200, Training(hidden=(8, 8)), precision)
    x = data(64, 200)[0]
    x[3, 5] = float("nan")
    assert fast.forward(x, torch.arange(64)).isnan().all()


@pytest.mark.parametrize(
    "cpu, vectors, has_operator, takes_onednn",
    [
        ("AMD EPYC", "AVX512", True, True),
        ("AMD EPYC", "AVX512", False, False),
        ("AMD EPYC", "AVX2", True, False),
        ("Intel Xeon", "AVX512", True, False),
    ],
)
def test_fp32_products_suit_the_cpu_and_need_no_private_operator(monkeypatch, cpu, vectors, has_operator, takes_onednn):
    monkeypatch.setattr(matrix, "SMALL_PRODUCT", 0)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: vectors)
    monkeypatch.setattr(hardware, "cpu_name", lambda: cpu)
    if not has_operator:
        monkeypatch.setattr(torch.ops, "mkldnn", object())
    monkeypatch.setattr(matrix, "onednn_product", matrix.onednn_product.__wrapped__)
    assert (matrix.onednn_product() is not None) == takes_onednn
    fast, _, reference, _ = both_paths(11, Training(hidden=(20, 20)))
    torch.testing.assert_close(*gradients(fast, reference, data(50, 11)[0]), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("share", [0.3, torch.linspace(0, 1, 20)[:, None]], ids=["one share", "a share a row"])
def test_the_fast_path_makes_up_the_rows_that_autograd_does(share):
    fast, _, reference, _ = both_paths(5, Training(hidden=(8,)))
    arguments = data(50, 5)[0], torch.arange(49, 9, -2), Mixture(torch.arange(20).roll(3), share)
    torch.testing.assert_close(fast.forward(*arguments), reference.forward(*arguments))


def test_other_networks_get_the_autograd_path():
    other = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1))
    assert isinstance(loop.engine_for(other, Training(), "fp32"), AutogradEngine)
    assert isinstance(loop.engine_for(build_mlp(3, (4, 5), 0), Training(), "fp32"), FastEngine)


@pytest.mark.parametrize("method_id", METHODS)
def test_training_never_reads_a_value_back_from_the_device(method_id):
    # Meta tensors have no values, so whatever would synchronise a GPU raises here.
    settings = Training(hidden=(4,), epochs=2, batch_size=16)
    network = loop.engine_for(build_mlp(3, settings.hidden, 0).to("meta"), settings, "fp32")
    x, labeled = data(40, 3)
    epochs = fit(network, x.to("meta"), labeled, settings, method_id)
    assert all(term.is_meta for epoch in epochs for term in epoch.values())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_follows_the_cpu():
    settings = Training(hidden=(24, 16), epochs=5, batch_size=16, learning_rate=1e-3)
    x, labeled = data(75, 6)
    curves = [
        fit(loop.engine_for(build_mlp(6, settings.hidden, 0).to(d), settings, "fp32"), x.to(d), labeled, settings)
        for d in ("cpu", "cuda")
    ]
    torch.testing.assert_close(*curves, rtol=0, atol=1e-3, check_device=False)


@pytest.mark.parametrize("has_bf16, expected", [(True, "bf16"), (False, "fp32")])
def test_auto_precision_follows_the_hardware(monkeypatch, has_bf16, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_bf16})
    assert hardware.resolve("cpu", "auto") == ("cpu", expected)


def test_a_study_that_chose_bf16_does_not_crawl_on_a_cpu_without_it(monkeypatch):
    monkeypatch.setattr(hardware, "cpu_has_bf16", lambda: False)
    began = Runtime("cpu", "bf16")
    assert hardware.carry_on(began, [began]) == began  # the config asks for it
    with pytest.raises(InputError, match="began in bf16, which this CPU lacks"):
        hardware.carry_on(began, Runtime.every())


def test_asking_for_an_absent_gpu_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="device: torch finds no CUDA"):
        hardware.resolve("cuda", "auto")


def test_processor_settings_are_restored():
    threads = torch.get_num_threads()
    with hardware.one_thread(), hardware.flushing_denormals():
        assert torch.get_num_threads() == 1
    assert torch.get_num_threads() == threads
    assert torch.tensor(1e-30) * 1e-10 > 0
