"""Train an algorithm, under autograd."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pulab._support import hardware
from pulab.core.data import PUData
from pulab.core.learner import Context, Trained
from pulab.core.settings import FLAT_NETWORKS, Training
from pulab.errors import InputError
from pulab.training.algorithms.algorithm import Algorithm, IndexedBatch
from pulab.training.algorithms.parts import Parts
from pulab.training.algorithms.sample import Sample
from pulab.training.epoch import Epoch
from pulab.training.monitor import Monitor
from pulab.training.networks.augmentation import augmented
from pulab.training.networks.network import Network, Teacher
from pulab.training.optimizers import optimizer_for
from pulab.training.resuming import Resumer
from pulab.training.sampler import Order, paired_order, pooled_order
from pulab.training.schedules import rate_factors

TIE_BREAK = 1e-9


@hardware.repeatably()
def fit(data: PUData, kind: type[Algorithm], params: Any, settings: Training, context: Context) -> Trained:
    with hardware.seeded(context.seeds.batches, context.runtime.device):
        fitting = AlgorithmTraining(data, kind, params, settings, context)
        resumer = Resumer(fitting)
        resumer.resume()
        while not fitting.has_ended:
            fitting.end_epoch(fitting.train_epoch())
            resumer.save_if_due()
    return fitting.finish()


class AlgorithmTraining(Monitor):
    changing = (*Monitor.changing, "parts", "algorithm", "shuffler", "modules")

    def __init__(self, data: PUData, kind: type[Algorithm], params: Any, settings: Training, context: Context) -> None:
        super().__init__(data, settings, context)
        self.sample = Sample(self.data, self.features, context.seeds.batches, settings.network in FLAT_NETWORKS)
        self.params = params
        self.parts = Parts(self.data, self.sample, settings, context)
        self.algorithm = kind(params, self.parts)
        self.warm_up = self.algorithm.warm_up
        self.shuffler = torch.Generator().manual_seed(context.seeds.batches)
        self.modules = self.parts.modules
        self._adopt_own_weights()

    def train_epoch(self) -> dict[str, float]:
        progress = self.epoch / self.settings.epochs
        self._start_training()
        chosen = self.algorithm.start_epoch(self.sample, progress)
        self._adopt_own_weights()
        epoch = Epoch([self._order(chosen)], self.settings.batch_size, self.features.device)
        factors = rate_factors(self.settings, self.algorithm.pace, self.epoch, epoch.steps).tolist()
        for batch, factor in zip(self._batches(epoch, progress), factors, strict=True):
            x = augmented(self.sample.x(batch.index), self.settings, self.data.image_shape, self.context.augmentation)
            self._step(self.algorithm.loss(x, batch), factor)
            self.algorithm.after_step()
        self.algorithm.end_epoch(self.sample, (self.epoch + 1) / self.settings.epochs)
        return self._noted_means()

    def scores(self, features: Tensor, rows: Tensor) -> Tensor:
        algorithm = self.algorithm
        score = algorithm.score
        if type(algorithm).score is Algorithm.score and isinstance(algorithm.predictor, Network):
            score = algorithm.predictor.predict  # it needs no change of mode
        else:
            self.modules.eval()
        return self.sample.scores_in(features, rows, score)

    def threshold(self) -> float:
        return 0.0

    def state(self) -> dict[str, Tensor]:
        return {name: values.clone() for name, values in self.modules.state_dict().items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        self.modules.load_state_dict(state, strict=False)  # a later phase may have added a network

    def networks(self) -> tuple[list[nn.Sequential], bool]:
        scoring = self.algorithm.scoring_networks()
        networks = scoring or [module for module in self.modules if isinstance(module, Network)]
        return [network.layers for network in networks], bool(scoring)

    def merit(self, scores: np.ndarray, validation: PUData) -> float:
        """Rate an epoch by its PU accuracy, and break ties by its AUC.

        Many algorithms tie no threshold to the prior, and may call all rows negative. Then the ranking decides.
        """
        return validation.accuracy(scores) + TIE_BREAK * validation.separation(scores)

    def _start_training(self) -> None:
        """Put the networks into training mode. Asking for a module's mode is much quicker than setting it."""
        for module in self.modules:
            if not isinstance(module, Teacher) and not all(part.training for part in module.modules()):
                module.train()

    def _step(self, loss: Tensor, rate_factor: float) -> None:
        if not (isinstance(loss, Tensor) and loss.numel() == 1 and loss.requires_grad):
            name = type(self.algorithm).__name__
            raise InputError(f"the loss of {name} must return one number, as a tensor computed from a network")
        if self.parts.optimizer is None:
            weights = (weight for weight in self.modules.parameters() if weight.requires_grad)
            self.parts.optimizer = optimizer_for(weights, self.settings)
        self.parts.optimizer.zero_grad()
        loss.backward()
        self.parts.optimizer.step(rate_factor)
        self.parts.note(loss=loss.sum())

    def _batches(self, epoch: Epoch, progress: float) -> Iterator[IndexedBatch]:
        stride = 1 / (epoch.steps * self.settings.epochs)
        for step, (index, plain) in enumerate(epoch.batches()):
            batch = IndexedBatch(*plain._replace(progress=progress + step * stride))
            batch.index = index
            batch.stride = stride
            yield batch

    def _order(self, chosen: Tensor | None) -> Order:
        labeled = torch.from_numpy(self.data.labeled)
        index = torch.arange(len(labeled))
        if chosen is not None:
            index = index[chosen.cpu()]
        if len(index) < 2:
            name = type(self.algorithm).__name__
            raise InputError(f"start_epoch of {name} leaves {len(index)} rows to train on; it must keep at least 2")
        shuffled = paired_order if self.algorithm.pairs_batches else pooled_order
        order, repeats = shuffled(labeled.take(index), self.settings, self.shuffler)
        index = index.take(order)
        return Order(index, labeled.take(index), self.data.scenario, self.data.prior, repeats)

    def _noted_means(self) -> dict[str, float]:
        """Return the epoch's mean of each noted value, or NaN if nothing was noted for it."""
        notes = self.parts.notes
        means = {name: float(sum(values) / len(values)) if values else np.nan for name, values in notes.items()}
        for name, values in notes.items():
            self.curves.setdefault(name, [np.nan] * self.epoch)
            values.clear()
        return means

    def _adopt_own_weights(self) -> None:
        for value in vars(self.algorithm).values():
            module = nn.ParameterList([value]) if isinstance(value, nn.Parameter) else value
            if not isinstance(module, nn.Module) or module in self.modules:
                continue
            if not {*module.parameters()} <= {*self.modules.parameters()}:
                self.modules.append(module.to(self.features.device))
                self.parts.restart_optimizer()
