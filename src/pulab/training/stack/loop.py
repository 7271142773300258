"""The training loop of a stack. The runs may differ in their rows, labels, prior, variant and learning rate."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from pulab.core.learner import Trained
from pulab.training.engines.autograd import AutogradEngine
from pulab.training.engines.stacked import StackedEngine
from pulab.training.epoch import Epoch
from pulab.training.fitting import NetworkTraining
from pulab.training.gradients import score_gradient, score_gradients
from pulab.training.mixup import Mixtures
from pulab.training.schedules import rate_factors


class Group(NamedTuple):
    """What neighbouring runs must share in a step for their losses to be computed at once."""

    loss: int  # by id. A plug-in's is called run by run, as it expects.
    size: int
    is_mixed: bool


class Stack:
    def __init__(self, fittings: Sequence[NetworkTraining]) -> None:
        self.given = fittings
        self.fittings = sorted(fittings, key=lambda fitting: len(fitting.data.rows))  # for large groups
        self.samplers = [fitting.sampler for fitting in self.fittings]
        self.methods = [fitting.method for fitting in self.fittings]
        self.losses = [id(run.method.loss if _is_built_in(run.method.loss) else run) for run in self.fittings]
        self.settings = fittings[0].settings
        precision = fittings[0].context.runtime.precision
        self.features, self.offsets = _joined(self.fittings)
        modules = [fitting.module for fitting in self.fittings]
        self.engine = StackedEngine(modules, self.settings.weight_decay, precision)
        for fitting in fittings:
            fitting.engine = AutogradEngine(fitting.module, fitting.settings, precision)

    def fit(self) -> list[Trained]:
        """Train all runs, and return their models.

        A run that ends early takes a copy of its weights. Its place trains on, unread, until all have ended.
        """
        trained: dict[NetworkTraining, Trained] = {}
        for summary in self.epochs():
            by_run = torch.stack(list(summary.values()), dim=1).tolist()
            for fitting, terms in zip(self.fittings, by_run, strict=True):
                if fitting not in trained:
                    fitting.end_epoch(dict(zip(summary, terms, strict=True)))
                    if fitting.has_ended:
                        trained[fitting] = fitting.finish()
            if len(trained) == len(self.fittings):
                break
        return [trained[fitting] for fitting in self.given]

    def epochs(self) -> Iterator[dict[str, Tensor]]:
        """Train the stack, and yield every run's means of its risk terms after each epoch."""
        for number in range(self.settings.epochs):
            progress = number / self.settings.epochs
            orders = [fitting.sampler.next_order(fitting.predict) for fitting in self.fittings]
            epoch = Epoch(orders, self.settings.batch_size, self.features.device)
            mixtures = Mixtures(epoch, self.samplers, progress) if self.methods[0].mix else None
            seen = []
            for step, adam in enumerate(self.engine.plan_steps(self._rates(epoch, number), epoch.sizes > 0)):
                mixed = mixtures if mixtures and mixtures.is_mixed[step].any() else None
                scores = self._forward(epoch, mixed, step)
                self.engine.backward(self._gradient(scores, epoch, mixed, step, progress).flatten(1))
                self.engine.step(adam)
                seen.append(scores[:, 0])
            yield self._summary(epoch, torch.cat(seen, dim=1), progress)

    def _summary(self, epoch: Epoch, seen: Tensor, progress: float) -> dict[str, Tensor]:
        """Return each run's means over an epoch.

        The objective takes a call for each run and step, so only the runs whose curves are kept get it.
        """
        summary = epoch.summary(seen, self.methods, self.settings)
        for run, fitting in enumerate(self.fittings):
            if fitting.context.callback:
                objectives = summary.setdefault("objective", seen.new_full([len(seen)], torch.nan))
                objectives[run] = epoch.objective(seen[run], run, fitting.method, self.settings, progress)
        return summary

    def _rates(self, epoch: Epoch, number: int) -> np.ndarray:
        """Return the learning rates by step and run. A run's schedule follows its own steps."""
        rates = np.zeros(epoch.sizes.shape)
        for run, (fitting, steps) in enumerate(zip(self.fittings, (epoch.sizes > 0).sum(0), strict=True)):
            factors = rate_factors(fitting.settings, fitting.method.pace, number, steps)
            rates[:steps, run] = factors * fitting.settings.learning_rate
        return rates

    def _forward(self, epoch: Epoch, mixtures: Mixtures | None, step: int) -> Tensor:
        """The scores, with the axes (run, real or made-up, row)."""
        size = int(epoch.sizes[step].max())
        has_padding = epoch.sizes[step].min() < size
        x = self.features[epoch.rows[step, :, :size] + self.offsets]
        is_real = epoch.is_real[step, :, :size]
        if mixtures:
            partners = self.features[mixtures.partner_rows[step, :, :size] + self.offsets]
            x = torch.cat([x, partners.lerp_(x, mixtures.share[step, :, None, None])], dim=1)
            is_real = torch.cat([is_real, mixtures.is_real[step, :, :size]], dim=1)
            has_padding = has_padding or not mixtures.is_mixed[step].all()
        return self.engine.forward(x, is_real if has_padding else None).unflatten(1, (-1, size))

    def _gradient(self, scores: Tensor, epoch: Epoch, mixtures: Mixtures | None, step: int, progress: float) -> Tensor:
        """Return the losses' gradient by the scores. No loss sees padding, so it may take plain means."""
        gradient = torch.zeros_like(scores)
        for group, first, end in self._groups(epoch, mixtures, step):
            runs = first if end == first + 1 else slice(first, end)
            batch = epoch.batch(step, runs, group.size, progress)
            if mixtures and group.is_mixed:
                batch = batch._replace(mixture=mixtures.of(step, runs, group.size))
            place = runs, slice(2 if group.is_mixed else 1), slice(group.size)
            arguments = self.methods[first], scores[place].flatten(-2), batch, self.settings
            of_group = score_gradient(*arguments, checks=step == 0) if runs == first else score_gradients(*arguments)
            gradient[place] = of_group.unflatten(-1, (-1, group.size))
        return gradient

    def _groups(self, epoch: Epoch, mixtures: Mixtures | None, step: int) -> Iterator[tuple[Group, int, int]]:
        """Yield each group of runs with its start and end. A run whose epoch is over is in no group."""
        is_mixed = mixtures.is_mixed[step].tolist() if mixtures else [False] * len(self.methods)
        first = 0
        for group, members in groupby(map(Group, self.losses, epoch.sizes[step].tolist(), is_mixed)):
            end = first + len(list(members))
            if group.size:
                yield group, first, end
            first = end


def _joined(fittings: Sequence[NetworkTraining]) -> tuple[Tensor, Tensor]:
    """Join the runs' features in one matrix, and return where each run's start. Shared features are stored once."""
    distinct = {id(fitting.data.x): fitting.features for fitting in fittings}
    matrices = list(distinct.values())
    starts = dict(zip(distinct, np.cumsum([0, *map(len, matrices)]).tolist(), strict=False))
    offsets = torch.tensor([[starts[id(fitting.data.x)]] for fitting in fittings]).to(matrices[0].device)
    if len(matrices) == 1:
        return matrices[0], offsets
    width = max(matrix.shape[1] for matrix in matrices)
    return torch.cat([pad(matrix, (0, width - matrix.shape[1])) for matrix in matrices]), offsets


def _is_built_in(loss: object) -> bool:
    return str(getattr(loss, "func", loss).__module__).startswith("pulab.")
