"""Hold the stacked engine to the reference on this very device, before it trains anything that is kept."""

import logging
from functools import cache

import numpy as np
import torch

from pulab._support import hardware
from pulab._support.runtime import Device, Runtime
from pulab.core.data import PUData
from pulab.core.learner import Context, Seeds
from pulab.core.settings import Training
from pulab.errors import first_line
from pulab.training import loop
from pulab.training.engines.autograd import AutogradEngine
from pulab.training.fitting import NetworkTraining
from pulab.training.method import Batch, Method, class_risks
from pulab.training.stack.loop import Stack

log = logging.getLogger(__name__)

# Rounding gives about 1e-6, and the steps move the scores by about 0.3.
TOLERANCE = 2e-3
# With batches of 16, these have steps with no padding, with some, and with no batch for the first run.
ROWS = (32, 40, 43)


@cache
def can_stack(device: Device) -> bool:
    try:
        distance = distance_from_reference(device)
        fault = None if distance <= TOLERANCE else f"its scores differ from the reference's by {distance:.2g}"
    except RuntimeError as error:
        fault = first_line(error)
    if fault:
        log.warning("Training one run at a time, since the stacked engine fails its check on this device: %s.", fault)
    return not fault


@hardware.repeatably()
def distance_from_reference(device: Device) -> float:
    """The largest difference in a score after a few steps in fp32. It is NaN if any score is."""
    stacked = _fittings(device)
    Stack(stacked).fit()
    differences = []
    for ours, reference in zip(stacked, _fittings(device), strict=True):
        reference.engine = AutogradEngine(reference.module, reference.settings, "fp32")
        list(loop.train(reference.engine, reference.features, reference.sampler))
        rows = reference.sampler.rows
        differences.append(ours.predict(rows) - reference.predict(rows))
    return torch.cat(differences).abs().max().item()


def _risk(scores: torch.Tensor, batch: Batch, settings: Training) -> torch.Tensor:
    """A smooth one, so that rounding cannot tip it into another branch."""
    positive, negative = class_risks(scores, batch, settings)
    return positive + negative


def _fittings(device: Device) -> list[NetworkTraining]:
    x = np.random.default_rng(0).standard_normal((max(ROWS), 5), np.float32)
    method = Method("check", _risk)
    fittings = []
    for seed, size in enumerate(ROWS):
        rows = np.arange(size)
        data = PUData(x=x, rows=rows, labeled=x[rows, 0] > 0.3, groups=rows, assumed="cc", prior=0.4 + seed / 10)
        settings = Training(hidden=(8, 8), epochs=3, batch_size=16, learning_rate=0.003 * (1 + seed))
        context = Context(seeds=Seeds(seed, seed, seed), runtime=Runtime(device, "fp32"))
        fittings.append(NetworkTraining(data, method, settings, context))
    return fittings
