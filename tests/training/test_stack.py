"""A stack is held to the autograd reference, run by run."""

import logging
import subprocess
import sys
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import gpu
import numpy as np
import pytest
import torch
from support import ROOT
from torch.utils._python_dispatch import TorchDispatchMode

from pulab._support import hardware
from pulab._support.runtime import Runtime
from pulab.core.data import PUData
from pulab.core.learner import Context, Seeds
from pulab.core.settings import Training
from pulab.errors import InputError
from pulab.methods import NNPU, Method, Mixture
from pulab.methods.registry import LOSSES
from pulab.training import fitting, loop
from pulab.training.engines import stacked
from pulab.training.engines.autograd import AutogradEngine
from pulab.training.learner import LossLearner
from pulab.training.monitor import on_device
from pulab.training.stack import check, planning
from pulab.training.stack.loop import Stack

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA"))]
X = np.random.default_rng(0).standard_normal((200, 6), np.float32)
SETTINGS = {"hidden": (12, 8), "epochs": 20, "batch_size": 16}
# Rows, labeled rows, variant, prior and learning rate. With batches of 16, the first two have a short last batch and
# batches without labels. 65 rows lose their last one, and 48 and 90 give fewer and more steps than the others.
RUNS = [
    (75, 4, "ss", 0.5, 1e-3),
    (75, 4, "cc", 0.3, 2e-3),
    (90, 30, "cc", 0.4, 5e-4),
    (48, 12, "ss", 0.6, 1e-3),
    (65, 20, "ss", 0.5, 1e-3),
]


def members(method=NNPU, runs=RUNS, device="cpu", precision="fp32", **settings):
    made = []
    for seed, (size, labeled, assumed, prior, rate) in enumerate(runs):
        rows = np.random.default_rng(seed).permutation(len(X))[:size]
        is_labeled = np.isin(np.arange(size), np.argsort(-X[rows, 0])[: 2 * labeled : 2])
        made.append(
            SimpleNamespace(
                data=PUData(x=X, rows=rows, labeled=is_labeled, groups=rows, assumed=assumed, prior=prior),
                learner=LossLearner(method, Training(**{**SETTINGS, **settings}, learning_rate=rate)),
                context=Context(seeds=Seeds(seed, seed, 10 + seed), runtime=Runtime(device, precision)),
            )
        )
    return made


@pytest.fixture(autouse=True)
def single_runs_use_autograd(monkeypatch):
    monkeypatch.setattr(loop, "engine_for", AutogradEngine)


def assert_each_is_as_alone(stack):
    together = planning.fit_stack(stack)
    for member, ours in zip(stack, together, strict=True):
        theirs = member.learner.fit(member.data, member.context)
        untrained = fitting.NetworkTraining(member.data, member.learner.method, member.learner.settings, member.context)
        states = [
            {name: value for name, value in trained.export().networks[0].items() if "num_batches" not in name}
            for trained in (ours, theirs)
        ]
        assert abs(states[0]["0.weight"] - untrained.module[0].weight.detach().numpy()).max() > 1e-3
        torch.testing.assert_close(*states, rtol=0, atol=1e-4)
        assert ours.score(member.data.x) == pytest.approx(theirs.score(member.data.x), abs=1e-3)
        assert ours.curves == {name: pytest.approx(curve, abs=1e-4) for name, curve in theirs.curves.items()}
        assert ours.facts == pytest.approx(theirs.facts)
    return together


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", LOSSES)
def test_every_loss_trains_in_a_stack_as_it_does_alone(name, device):
    assert_each_is_as_alone(members(LOSSES[name], device=device))


@pytest.mark.parametrize(
    "settings",
    [
        {"loss": "logistic"},
        {"labeled_per_batch": 6},
        {"beta": 0.05, "gamma": 0.5},
        {"schedule": "cosine", "learning_rate_warm_up": 0.1},
    ],
)
def test_so_it_does_under_other_settings(settings):
    assert_each_is_as_alone(members(**settings))


def test_each_run_stops_early_by_itself_and_calls_back():
    stack = members(early_stopping=True, patience=3)
    for member in stack:
        member.context = replace(member.context, callback=lambda score: {"mean": float(score(X).mean())})
    lengths = {len(trained.curves["mean"]) for trained in assert_each_is_as_alone(stack)}
    assert len(lengths) > 1


def test_runs_may_have_tables_of_their_own_with_other_widths():
    stack = members()
    for member, width in zip(stack, [6, 4, 5, 4, 6], strict=True):
        member.data = replace(member.data, x=np.ascontiguousarray(X[::-1, :width] * width))
    assert_each_is_as_alone(stack)


def test_a_plug_in_sees_no_padding_and_may_branch_on_values():
    def loss(scores, batch, settings):
        assert isinstance(batch.prior, float)
        labeled = scores[batch.is_labeled]
        own = scores.sigmoid().mean() - (labeled.sigmoid().mean() if len(labeled) else 0)
        return own + batch.mixture.scores.square().mean() if batch.mixture else own

    def now_and_then(batch, rng):
        return Mixture(torch.from_numpy(rng.permutation(len(batch.labeled))), 0.3) if rng.random() < 0.5 else None

    stack = members()
    for member in stack:  # a plug-in is run anew for each
        member.learner = replace(member.learner, method=Method("mine", partial(loss), mix=now_and_then))
    assert_each_is_as_alone(stack)


@pytest.mark.parametrize("name", ["nnpu", "vpu", "cvir"])
def test_a_run_that_diverges_leaves_its_neighbours_alone(name):
    calm = planning.fit_stack(members(LOSSES[name]))
    wild = planning.fit_stack(members(LOSSES[name], [(*RUNS[0][:4], 1e30), *RUNS[1:]]))
    assert [trained.diverged for trained in wild] == [True, False, False, False, False]
    for before, after in zip(calm[1:], wild[1:], strict=True):
        assert after.score(X) == pytest.approx(before.score(X), abs=1e-4)


def test_bf16_moves_the_weights_as_fp32_does():
    exact, rounded = (planning.fit_stack(members(precision=p, epochs=5))[2] for p in ("fp32", "bf16"))
    assert 0 < np.abs(exact.score(X) - rounded.score(X)).max() < 0.1 * exact.score(X).std() + 0.02


class HostCopies(TorchDispatchMode):
    """Counts what is copied to the device `meta`, which stands for a GPU. Reading back from it would raise."""

    count = 0

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        is_from_host = any(isinstance(a, torch.Tensor) and a.is_cpu and a.ndim for a in arguments)
        self.count += is_from_host and isinstance(result, torch.Tensor) and result.is_meta
        return result


@pytest.mark.parametrize("is_stacked", [False, True])
@pytest.mark.parametrize("name", ["nnpu", "vpu", "distpu"])
def test_a_step_copies_nothing_from_the_host(name, is_stacked):
    def copies(batch_size):
        stack = members(LOSSES[name], device="meta", epochs=2, batch_size=batch_size, hidden=(4,))
        fittings = list(map(planning._fitting, stack))
        first = fittings[0]
        alone = AutogradEngine(first.module, first.settings, "fp32")
        epochs = Stack(fittings).epochs() if is_stacked else loop.train(alone, first.features, first.sampler)
        with HostCopies() as mode:
            list(epochs)
        return mode.count

    assert copies(batch_size=20) == copies(batch_size=50) > 0


def test_features_go_to_a_device_once_and_leave_with_their_array():
    features = np.zeros((3, 2))
    first = on_device(features, "meta")
    assert on_device(features, "meta") is first
    assert on_device(features.copy(), "meta") is not first
    del features
    assert on_device(np.zeros((5, 2)), "meta").shape == (5, 2)  # which is likely to get the freed array's address


def test_the_check_passes_and_finds_a_wrong_engine(monkeypatch, caplog):
    assert check.distance_from_reference("cpu") < check.TOLERANCE / 100
    monkeypatch.setattr(stacked, "FIRST_DECAY", 0.8)
    with caplog.at_level(logging.WARNING):
        assert not check.can_stack.__wrapped__("cpu")
    assert "one run at a time" in caplog.text


def test_stacks_are_sized_to_the_free_memory(monkeypatch):
    def sizes(free):
        monkeypatch.setattr(hardware, "free_memory", lambda device: free)
        return [len(stack) for stack in planning.in_stacks(members(runs=RUNS[:1] * 250, hidden=(300, 300)))]

    assert sizes(80e9) == [100, 100, 50]
    assert sizes(0) == [1] * 250
    a_runs_weights_and_moments = 4 * 4 * 300 * 306
    assert 20 < sizes(100 * a_runs_weights_and_moments)[0] < 50


def test_a_stack_that_runs_out_of_memory_is_halved(monkeypatch):
    whole = planning.fit_stack(members(epochs=2))
    room = 2

    def stack(fittings):
        if len(fittings) > room:
            raise torch.OutOfMemoryError
        return Stack(fittings)

    monkeypatch.setattr(planning, "Stack", stack)
    for expected, trained in zip(whole, planning.fit_stack(members(epochs=2)), strict=True):
        assert trained.score(X) == pytest.approx(expected.score(X), abs=1e-4)
    room = 0
    with pytest.raises(InputError, match="do not fit the GPU's free memory"):
        planning.fit_stack(members())


def test_training_makes_convolutions_repeatable_and_leaves_the_users_choice(monkeypatch):
    cudnn = torch.backends.cudnn
    monkeypatch.setattr(cudnn, "benchmark", True)
    seen = set()

    def loss(scores, batch, settings):
        seen.add((cudnn.deterministic, cudnn.benchmark))
        return scores.mean()

    member = members(Method("m", loss), epochs=1)[0]
    member.learner.fit(member.data, member.context)
    assert seen == {(True, False)}
    assert (cudnn.deterministic, cudnn.benchmark) == (False, True)


def test_training_switches_tf32_off_and_back(request):
    backends = torch.backends.cuda.matmul, torch.backends.cudnn.conv
    request.addfinalizer(partial(setattr, backends[0], "allow_tf32", False))
    backends[0].allow_tf32 = True
    seen = set()

    def loss(scores, batch, settings):
        seen.update(backend.fp32_precision for backend in backends)
        assert not (torch.backends.cuda.matmul.allow_tf32 or torch.backends.cudnn.allow_tf32)
        return scores.mean()

    stack = members(Method("m", loss), epochs=1)
    planning.fit_stack(stack)
    stack[0].learner.fit(stack[0].data, stack[0].context)
    assert seen == {"ieee"}
    assert [backend.fp32_precision for backend in backends] == ["tf32", "tf32"]


def test_a_stack_of_32_dispatches_a_tenth_of_the_operations_for_each_run():
    assert gpu.operations_a_step(NNPU, 32) <= gpu.operations_a_step(NNPU, 1) / 10


def test_the_gpus_benchmark_runs_on_a_cpu_without_the_workflows_libraries():
    absent = ["snakemake", "transformers", "datasets", "pandas", "sklearn", "matplotlib", "ruamel", "tabulate"]
    script = f"import sys; sys.modules.update(dict.fromkeys({absent})); import gpu; "
    script += "gpu.COUNTED_STACK = 2; gpu.LOSSES = {'vpu': gpu.LOSSES['vpu']}; gpu.main()"
    command = [sys.executable, "-c", script, "--device", "cpu", "--stack", "2", "--datasets", "poem_sentiment"]
    printed = subprocess.check_output(command, cwd=ROOT / "benchmarks", text=True)
    assert "Training for 400 runs, projected" in printed
