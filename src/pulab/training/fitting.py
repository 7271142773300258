"""Train a network on a loss: its hold-outs, its engine and its threshold."""

import torch
from torch import Tensor, nn

from pulab._support import hardware
from pulab.core.data import PUData
from pulab.core.learner import Context, Trained
from pulab.core.settings import Training
from pulab.training import loop
from pulab.training.engines import Engine
from pulab.training.method import Method
from pulab.training.monitor import Criterion, Monitor
from pulab.training.networks.building import build_network
from pulab.training.resuming import Resumer
from pulab.training.sampler import Sampler

THRESHOLD_FOLDS = 10


@hardware.repeatably()
def fit(
    data: PUData, method: Method, settings: Training, context: Context, criterion: Criterion | None = None
) -> Trained:
    fitting = NetworkTraining(data, method, settings, context, criterion)
    fitting.start_engine()
    with hardware.seeded(context.seeds.batches, context.runtime.device):  # for dropout and augmentation
        resumer = Resumer(fitting)
        resumer.resume()
        epochs = loop.train(fitting.engine, fitting.features, fitting.sampler, bool(context.callback), fitting.epoch)
        while not fitting.has_ended:
            fitting.end_epoch({name: term.item() for name, term in next(epochs).items()})
            resumer.save_if_due()
    return fitting.finish()


class NetworkTraining(Monitor):
    """The state of one network's training, alone or in a stack. Whoever trains `module` sets `engine`, to score it."""

    engine: Engine
    changing = (*Monitor.changing, "module", "engine", "sampler")

    def __init__(
        self, data: PUData, method: Method, settings: Training, context: Context, criterion: Criterion | None = None
    ) -> None:
        super().__init__(data, settings.keeping(method.read_settings), context, criterion)
        self.method = method
        self.for_threshold = self.data
        if method.holds_out:
            self.data, self.for_threshold = self.data.split(THRESHOLD_FOLDS, context.seeds.batches)
        module = build_network(data.x.shape[1], data.image_shape, settings, context.seeds.weights, context.backbone)
        self.module = module.to(context.runtime.device)
        self.sampler = Sampler(
            torch.from_numpy(self.data.rows),
            torch.from_numpy(self.data.labeled),
            method=method,
            assumed=data.scenario,
            prior=data.prior,
            settings=self.settings,
            seed=context.seeds.batches,
        )

    def start_engine(self) -> None:
        precision = self.context.runtime.precision
        views = self.data.image_shape, self.context.augmentation
        self.engine = loop.engine_for(self.module, self.settings, precision, *views)

    def scores(self, features: Tensor, rows: Tensor) -> Tensor:
        return loop.predict(self.engine, features, rows)

    def threshold(self) -> float:
        if not self.method.threshold:
            return 0.0
        scores = self.predict(torch.from_numpy(self.for_threshold.rows))
        return float(self.method.threshold(scores, torch.from_numpy(self.for_threshold.labeled), self.data.scenario))

    def state(self) -> dict[str, Tensor]:
        return {name: values.clone() for name, values in self.module.state_dict().items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        """Load a checkpoint's weights.

        The network gets weights of its own, since a stack may go on training the ones that it had.
        """
        self.module.load_state_dict(state, assign=True)
        self.start_engine()

    def networks(self) -> tuple[list[nn.Sequential], bool]:
        return [self.module], True
