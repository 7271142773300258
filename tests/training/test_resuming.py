"""A run that is stopped after any epoch goes on to the numbers that it would have had."""

import logging
import random
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from support import as_data, pu_gaussians

from pulab import run_study
from pulab._support.runtime import Runtime
from pulab.methods import NNPU, Algorithm, Context, Training, algorithm_spec
from pulab.methods.registry import SPECS
from pulab.training import resuming

NEURAL = [name for name, spec in SPECS.items() if "network" in spec.reads]
TRAINING = {"hidden": 8, "epochs": 6, "batch_size": 64, "learning_rate": 0.01}
DRAWN = pu_gaussians("ss", rows=300, scales=[1] * 64, test_rows=50)
DATA = replace(as_data(DRAWN, "ss"), negative=~DRAWN.y & (np.arange(300) % 5 == 0), negative_reach=1)


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def every_epoch_is_long(monkeypatch):
    monkeypatch.setattr(resuming, "INTERVAL", 0)


def fit(spec, data=DATA, context=Context(), **training):  # noqa: B008
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    return spec.learner(spec.params(), Training(**TRAINING | training)).fit(data, context)


def assert_resumes(monkeypatch, file, spec, data=DATA, device="cpu", **training):
    """It is killed after every epoch but the last."""
    context = Context(runtime=Runtime(device), checkpoint=file)
    whole = fit(spec, data, replace(context, checkpoint=None), **training)
    save = resuming.Resumer.save_if_due
    epochs = []

    def save_and_die(self):
        save(self)
        epochs.append(self.fitting.epoch)
        if not self.fitting.has_ended:
            raise Killed

    monkeypatch.setattr(resuming.Resumer, "save_if_due", save_and_die)
    (length,) = set(map(len, whole.curves.values()))
    for _ in range(length - 1):
        with pytest.raises(Killed):
            fit(spec, data, context, **training)
    resumed = fit(spec, data, context, **training)
    assert epochs == list(range(1, length + 1)) and length > 1
    np.testing.assert_array_equal(resumed.score(data.x), whole.score(data.x))
    np.testing.assert_equal((resumed.curves, resumed.facts), (whole.curves, whole.facts))
    assert resumed.earlier_seconds > whole.earlier_seconds == 0


@pytest.mark.parametrize("name", NEURAL)
def test_every_neural_method_resumes(monkeypatch, tmp_path, name):
    assert_resumes(monkeypatch, tmp_path / "checkpoint", SPECS[name])


@pytest.mark.parametrize("name", ["vpu", "holistic_pu"])
@pytest.mark.parametrize(
    "training",
    [
        {"network": "cnn", "augmentation": "strong", "optimizer": "adamw", "schedule": "cosine", "epochs": 3},
        {"dropout": 0.3, "optimizer": "sgd"},
        {"batch_norm": False, "early_stopping": True, "patience": 2, "epochs": 12, "learning_rate": 0.1},
    ],
)
def test_so_it_does_under_other_settings(monkeypatch, tmp_path, name, training):
    images = replace(DATA, image_shape=(1, 8, 8))
    assert_resumes(monkeypatch, tmp_path / "checkpoint", SPECS[name], images, **training)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("name", NEURAL)
def test_so_it_does_on_a_gpu(monkeypatch, tmp_path, name):
    images = replace(DATA, image_shape=(1, 8, 8))
    training = {"network": "cnn", "augmentation": "strong", "batch_size": 32, "epochs": 3}
    assert_resumes(monkeypatch, tmp_path / "checkpoint", SPECS[name], images, "cuda", **training)


def test_so_does_an_algorithm_with_any_state(monkeypatch, tmp_path):
    class Odd(Algorithm):
        def __init__(self, params, parts):
            super().__init__(params, parts)
            self.scale = torch.nn.Parameter(torch.ones(1))
            self.counts = torch.zeros(2)
            self.steps = self.counts[:1]  # a view
            self.noise = lambda: random.random() + np.random.random()  # noqa: NPY002

        def loss(self, x, batch):
            self.steps += 1
            scores = self.scale * self.network(x + self.noise()) + 0.01 * self.counts.sum()
            return NNPU.loss(scores, batch, self.parts.settings)

    assert_resumes(monkeypatch, tmp_path / "checkpoint", algorithm_spec(Odd, name="odd"))


def test_a_checkpoint_holds_no_features_and_a_short_run_writes_none(monkeypatch, tmp_path):
    wide = replace(DATA, x=np.tile(DATA.x, (100, 1)))
    for name in ("nnpu", "pan"):
        fit(SPECS[name], wide, Context(checkpoint=tmp_path / name))
        assert (tmp_path / name).stat().st_size < wide.x.nbytes / 50
    monkeypatch.undo()
    fit(SPECS["nnpu"], context=Context(checkpoint=tmp_path / "short"))
    assert not (tmp_path / "short").exists()


def test_a_damaged_checkpoint_starts_the_run_again(tmp_path, caplog):
    context = Context(checkpoint=tmp_path / "checkpoint")
    whole = fit(SPECS["nnpu"], context=context)
    context.checkpoint.write_bytes(context.checkpoint.read_bytes()[:500])
    assert fit(SPECS["nnpu"], context=context).curves == whole.curves
    assert "checkpoint cannot be read" in caplog.text


def test_a_state_that_cannot_be_saved_gives_one_warning(tmp_path, caplog):
    class Locking(Algorithm):
        def loss(self, x, batch):
            self.lock = threading.Lock()
            return NNPU.loss(self.network(x), batch, self.parts.settings)

    assert not fit(algorithm_spec(Locking, name="mine"), context=Context(checkpoint=tmp_path / "checkpoint")).diverged
    assert caplog.text.count("state cannot be saved") == 1 and not [*tmp_path.iterdir()]


PLUGIN = """
import os
import torch
from pulab.methods import NNPU, Algorithm, Augmentation, Backbone, algorithm_spec

class Narrow(torch.nn.Linear):
    pass

class Dying(Algorithm):
    def loss(self, x, batch):
        if batch.progress > 0.5 and os.path.exists("die"):
            os.remove("die")
            os._exit(9)
        return NNPU.loss(self.network(x), batch, self.parts.settings)

NARROW = Backbone("narrow", lambda shape: Narrow(shape[0], 4))
SHAKY = Augmentation("shaky", lambda x: x + torch.randn_like(x))
SPEC = algorithm_spec(Dying, name="dying")
"""


def test_a_killed_study_resumes_a_plug_ins_trial_in_another_process(tmp_path, caplog):
    training = TRAINING | {"network": "narrow", "augmentation": "shaky"}
    study = {"datasets": "breast_cancer", "scenarios": "ss", "label_frequencies": 0.5, "seeds": 1, "curves": []}
    study |= {"plugins": "mine.py", "methods": "dying_ss", "training": training, "selection": {"trials": 2}}
    for name in ("killed", "whole"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "mine.py").write_text(PLUGIN)
    (tmp_path / "killed/die").touch()
    script = f"import pulab, pulab.training.resuming as r; r.INTERVAL = 0; pulab.run_study({study})"
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path / "killed").returncode == 9

    with caplog.at_level(logging.INFO, "pulab"):
        resumed, whole = (run_study(study, tmp_path / name, progress=False).runs for name in ("killed", "whole"))
    assert caplog.text.count("Resuming after epoch 3 of 6") == 1
    pd.testing.assert_frame_equal(resumed, whole)
    assert not [*(tmp_path / "killed/.snakemake/checkpoints").iterdir()]
