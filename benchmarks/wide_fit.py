"""Time all of `PUClassifier.fit` on 8192 × 10780 floats beside the plain loop's training alone, in fp32 on one core."""

import statistics
import warnings

import torch
from steps import median_ratio, plain_epochs, seconds
from threadpoolctl import threadpool_limits

from pulab import PUClassifier
from pulab._support import hardware
from pulab.core.settings import Training

SETTINGS = Training(epochs=5)
ROUNDS = 5


def plain(x: torch.Tensor, labeled: torch.Tensor) -> None:
    epochs = plain_epochs(x, labeled, SETTINGS)
    for _ in range(SETTINGS.epochs):
        next(epochs)


def pulab(x: torch.Tensor, labeled: torch.Tensor) -> None:
    """It also preprocesses the columns, and holds a fifth of the rows out to calibrate on."""
    network = SETTINGS.model_dump(include={"hidden", "epochs", "batch_size", "learning_rate", "early_stopping"})
    model = PUClassifier(scenario="ss", prior=0.5, method="nnpu", precision="fp32", device="cpu", **network)
    model.fit(x.numpy(), labeled.numpy())


def main() -> None:
    x = torch.randn(8192, 10_780)
    labeled = (x[:, 0] > 0) & (torch.rand(len(x)) < 0.5)
    for path in (plain, pulab):
        path(x[:600].contiguous(), labeled[:600])  # imports and compiles
    theirs, ours = zip(*[(seconds(plain, x, labeled), seconds(pulab, x, labeled)) for _ in range(ROUNDS)], strict=True)
    print(f"{hardware.describe('cpu')}, medians of {ROUNDS} rounds")
    print(f"Plain loop {statistics.median(theirs):.1f} s, fit {statistics.median(ours):.1f} s")
    print(f"Speed-up: {median_ratio(theirs, ours):.2f}×")


if __name__ == "__main__":
    torch.manual_seed(0)
    warnings.simplefilter("ignore")
    with hardware.repeatably(), threadpool_limits(1):
        main()
