"""Everything trains on a GPU. A pretended one, where there is none, shows only a tensor on the wrong device."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
import torch
from pretend_gpu import RealGPU, WrongDevice, a_gpu
from sklearn.metrics import roc_auc_score
from support import fit_of, png, pu_gaussians
from torch.utils._python_dispatch import TorchDispatchMode

from pulab import PUClassifier
from pulab._support.runtime import Runtime
from pulab.datasets.splits import Labels
from pulab.encoders import stream
from pulab.encoders.forward import forward
from pulab.encoders.settings import ImageEncoder, TextEncoder
from pulab.errors import InputError
from pulab.methods.registry import LOSSES
from pulab.study.config.grid import cells
from pulab.study.config.known import BUILT_IN
from pulab.study.config.study import Study
from pulab.study.running.fit import train_together
from pulab.study.samples.draws import draw
from pulab.study.samples.problem import Problem
from pulab.study.samples.split import Split
from pulab.study.storage.saved_model import SavedModel
from pulab.study.storage.store import saved_file
from pulab.training.stack import check

ON_THE_GPU = Runtime("cuda", "fp32")
SHAPE = 1, 16, 16
TRAINING = {"hidden": 8, "epochs": 4, "batch_size": 64, "learning_rate": 0.02}
SMALL_CLASSIFIER = {"hidden": 8, "epochs": 2, "cv": 2}


@pytest.fixture
def gpu():
    with a_gpu() as found:
        yield found


def fit_on_the_gpu(name, folder, seed=0, rule="", images=False, **training):
    spec = BUILT_IN[name]
    method = f"{name}_cc" if spec.has_forms else name
    config = {"methods": method, "scenarios": "cc", "label_frequencies": 0.5, "save": ["scores", "models"]}
    config |= {"params": {name: SMALL_CLASSIFIER}} if "cv" in spec.params.model_fields else {}
    config |= {"datasets": "mnist", "encoders": {"image": "pixels"}} if images else {"datasets": "wine"}
    cell = next(cells(Study(name="t", training=TRAINING | training, **config)))
    y = np.arange(300) % 2
    x = np.random.default_rng(0).normal(3 * y[:, None], size=(300, 256 if images else 3))
    sample = draw(Labels(y, np.zeros(300, bool)), cell.sampling, seed)
    columns = (x.astype(np.float32) / 6, None) if images else (x, [])
    split = Split(*columns, sample.train, sample.test, SHAPE if images else None)
    problem = Problem(split, y, sample, "cc", "random", seed)
    return fit_of(cell, method, problem, ON_THE_GPU, folder / str(seed), rule)


def assert_trains_and_saves(fits):
    for fit, run in zip(fits, train_together(fits), strict=True):
        assert not run.diverged
        scores = np.load(saved_file(fit.task.place, "scores"))
        model = SavedModel.read(saved_file(fit.task.place, "models"))
        again = model.score(fit.problem.split.columns[scores["row"]])
        assert again == pytest.approx(scores["score"], abs=1e-3)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there: there + torch.ones(2),
        lambda there: there[1:].numpy(),
        lambda there: torch.ones(2)[there.long()],
        lambda there: torch.nn.Linear(2, 1)(there),
        lambda there: torch.nn.Linear(2, 1).to("cuda")(there.cpu()),
        lambda there: torch.rand(2, device=there.device, generator=torch.Generator()),
    ],
)
def test_the_pretended_gpu_refuses_what_cuda_refuses(gpu, mistake):
    there = torch.ones(2).to("cuda")
    assert (there * torch.tensor(2))[torch.tensor([0])].cpu().numpy() == [2]
    with pytest.raises((RuntimeError, TypeError) if isinstance(gpu, RealGPU) else WrongDevice):
        mistake(there)


@pytest.mark.parametrize("rule", ["", "pu_accuracy"], ids=["run", "trial"])
@pytest.mark.parametrize("name", BUILT_IN)
def test_every_method_trains_scores_and_is_saved(gpu, tmp_path, name, rule):
    assert_trains_and_saves([fit_on_the_gpu(name, tmp_path, rule=rule)])
    assert (gpu.operations > 100) == ("runtime" in BUILT_IN[name].needs)


@pytest.mark.parametrize("name", LOSSES)
def test_every_loss_does_so_in_a_stack(gpu, tmp_path, name):
    assert_trains_and_saves([fit_on_the_gpu(name, tmp_path, seed) for seed in range(2)])
    assert gpu.operations > 100


@pytest.mark.parametrize("name", ["nnpu", "p3mix_e"])
@pytest.mark.parametrize(
    "training",
    [
        {"early_stopping": True, "labeled_per_batch": 8, "optimizer": "sgd", "dropout": 0.1, "augmentation": "strong"},
        {"images": True, "network": "lenet", "augmentation": "strong", "epochs": 1},
        {"images": True, "network": "cnn", "optimizer": "adamw", "schedule": "cosine", "epochs": 1},
    ],
    ids=["table", "images", "scheduled"],
)
def test_so_it_is_under_other_settings(gpu, tmp_path, name, training):
    assert_trains_and_saves([fit_on_the_gpu(name, tmp_path, **training)])
    assert gpu.operations > 100


def test_the_stack_passes_its_own_check(gpu):
    assert check.distance_from_reference("cuda") < check.TOLERANCE


class OuterProducts(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.inner_sizes = set()

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        if function in (torch.ops.aten.bmm.default, torch.ops.aten.baddbmm.default):
            self.inner_sizes.add(arguments[-1].shape[1])
        return function(*arguments, **options or {})


@pytest.mark.parametrize("name", LOSSES)
def test_a_stack_has_no_product_that_torch_would_compile_with_triton(tmp_path, name):
    fits = [fit_on_the_gpu(name, tmp_path, seed, hidden=[8, 1, 8], epochs=1) for seed in range(2)]
    with a_gpu(), OuterProducts() as seen:
        train_together(fits)
    assert min(seen.inner_sizes) > 1


@pytest.mark.parametrize("method", ["auto", "vpu", "lbe"])
def test_the_classifier_fits_on_the_gpu_and_its_file_opens_without(tmp_path, method):
    drawn = pu_gaussians("ss", rows=400, test_rows=200)
    with a_gpu() as gpu:
        fitted = PUClassifier(scenario="ss", prior=0.3, method=method, hidden=(8,), epochs=8, learning_rate=0.02, cv=2)
        probabilities = fitted.fit(drawn.x, drawn.s).predict_proba(drawn.test)[:, 1]
        fitted.save(tmp_path / "model")
    assert gpu.operations > 100
    assert roc_auc_score(drawn.test_y, probabilities) > 0.8
    assert PUClassifier.load(tmp_path / "model").predict_proba(drawn.test)[:, 1] == pytest.approx(probabilities)


@pytest.mark.parametrize("kind", ["text", "image"])
def test_an_encoder_gives_the_cpus_features(tmp_path, text_model, image_model, kind):
    encoder, folder = (TextEncoder(), text_model) if kind == "text" else (ImageEncoder(size=32), image_model)
    values = pa.chunked_array([[f"word {'a' * i}" if kind == "text" else png(i) for i in range(5)]])
    stream.encode_to_file("t", values, encoder, str(folder), Runtime(), tmp_path / "host.npy", threads=1)
    with a_gpu() as gpu:
        stream.encode_to_file("t", values, encoder, str(folder), ON_THE_GPU, tmp_path / "gpu.npy", threads=2)
    assert gpu.operations > 100
    assert np.load(tmp_path / "gpu.npy") == pytest.approx(np.load(tmp_path / "host.npy"), abs=1e-4)


def test_a_gpu_takes_one_forward_pass_at_a_time_and_a_batch_that_does_not_fit_in_parts():
    held = []

    def compute(batch):
        held.extend(batch)
        time.sleep(0.005)
        is_full = len(held) > 3
        del held[: len(batch)]
        assert not held, "another pass is on the GPU"
        if is_full:
            raise torch.OutOfMemoryError
        return np.array(batch)

    with ThreadPoolExecutor(8) as pool:
        encoded = pool.map(lambda start: forward(compute, range(start, start + 10), "cuda"), range(0, 80, 10))
    assert np.concatenate(list(encoded)).tolist() == list(range(80))


def test_an_encoder_that_does_not_fit_at_all_is_named():
    def compute(batch):
        raise torch.OutOfMemoryError

    with pytest.raises(InputError, match=r"does not fit the GPU's free memory.*device: cpu"):
        forward(compute, range(4), "cuda")
