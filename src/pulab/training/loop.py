"""The training loop of one run, for every loss, network and device."""

from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from pulab._support.runtime import Precision
from pulab.core.data import Shape
from pulab.core.learner import Augmentation
from pulab.core.settings import Training
from pulab.training.engines import Engine
from pulab.training.engines.autograd import AutogradEngine
from pulab.training.epoch import Epoch
from pulab.training.gradients import score_gradient
from pulab.training.method import Batch
from pulab.training.mixup import Mixtures
from pulab.training.sampler import Sampler
from pulab.training.schedules import rate_factors

# On a CPU a small batch stays in the cache. A GPU waits for every launch.
PREDICTION_BATCH = 1024
PREDICTION_BATCH_ON_A_GPU = 4096


def engine_for(
    module: nn.Sequential,
    settings: Training,
    precision: Precision,
    image_shape: Shape | None = None,
    augmentation: Augmentation | None = None,
) -> Engine:
    """Give `module` the fastest path that can train it alone."""
    if settings.network == "mlp" and settings.augmentation == "none" and next(module.parameters()).is_cpu:
        from pulab.training.engines.fast import FastEngine  # Numba is slow to import

        if FastEngine.supports(module):
            return FastEngine(module, settings, precision)
    return AutogradEngine(module, settings, precision, image_shape, augmentation)


def train(
    engine: Engine, features: Tensor, sampler: Sampler, with_objective: bool = False, first_epoch: int = 0
) -> Iterator[dict[str, Tensor]]:
    """Train the network, and yield the means of the risk terms after each epoch.

    Within an epoch nothing is copied to or from the device, so a GPU never waits.
    """
    method = sampler.method
    settings = sampler.settings
    for number in range(first_epoch, settings.epochs):
        order = sampler.next_order(partial(predict, engine, features))
        epoch = Epoch([order], settings.batch_size, features.device)
        progress = number / settings.epochs
        factors = rate_factors(settings, method.pace, number, epoch.steps).tolist()
        seen = []
        for (rows, batch), factor in zip(_mixed_batches(epoch, sampler, progress), factors, strict=True):
            scores = engine.forward(features, rows, batch.mixture)
            seen.append(scores[: len(rows)] if batch.mixture else scores)
            is_first = len(seen) == 1  # a loss may change with the epoch, and a check of every step would cost
            engine.backward(score_gradient(method, scores, batch, settings, checks=is_first))
            engine.step(factor)
        scores = torch.cat(seen)
        terms = {name: means[0] for name, means in epoch.summary(scores[None], [method], settings).items()}
        if with_objective:
            terms["objective"] = epoch.objective(scores, 0, method, settings, progress)
        yield terms


def predict(engine: Engine, features: Tensor, rows: Tensor) -> Tensor:
    return torch.cat([engine.predict(features, batch) for batch in prediction_batches(features, rows)])


def rows_of(features: Tensor, rows: Tensor) -> Tensor:
    """Select rows several times as fast as `features[rows]`, which copies value by value."""
    return features.index_select(0, rows) if rows.ndim == 1 else features[rows]


def prediction_batches(features: Tensor, rows: Tensor) -> Sequence[Tensor]:
    return rows.to(features.device).split(PREDICTION_BATCH if features.is_cpu else PREDICTION_BATCH_ON_A_GPU)


def _mixed_batches(epoch: Epoch, sampler: Sampler, progress: float) -> Iterator[tuple[Tensor, Batch]]:
    mix = sampler.method.mix
    ahead = Mixtures(epoch, [sampler], progress) if mix and not epoch.rows.is_cpu else None
    for step, (rows, batch) in enumerate(epoch.batches(progress=progress)):
        if ahead and ahead.is_mixed[step, 0]:
            batch = batch._replace(mixture=ahead.of(step, 0, len(rows)))
        elif mix and not ahead:
            batch = batch._replace(mixture=mix(batch, sampler.mixer))
        yield rows, batch
