"""Networks for raw pixels. Each takes images of `shape` (channels, height, width), and gives their hidden features."""

from itertools import pairwise

from torch import Tensor, nn

from pulab.core.data import Shape

SMALLEST_SIDE = {"lenet": 16, "cnn": 8}


def lenet(shape: Shape) -> nn.Sequential:
    """After LeCun et al. (1998), in the size that PU-Bench uses: 10 and 20 channels of 5 × 5, then 50 units."""
    channels, *sides = shape
    height, width = (((side - 4) // 2 - 4) // 2 for side in sides)
    return nn.Sequential(
        *(nn.Conv2d(channels, 10, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(10, 20, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(20 * height * width, 50), nn.ReLU()),
    )


class Residual(nn.Module):
    """The basic block of He et al. (2016), which halves the sides."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.body = nn.Sequential(_convolution(inputs, outputs, 3, 2), nn.ReLU(), _convolution(outputs, outputs, 3, 1))
        self.shortcut = _convolution(inputs, outputs, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        return (self.body(x) + self.shortcut(x)).relu()


def cnn(shape: Shape) -> nn.Sequential:
    """A residual network of 16 to 128 channels, averaged over positions."""
    return nn.Sequential(
        *(_convolution(shape[0], 16, 3, 1), nn.ReLU()),
        *(Residual(inputs, outputs) for inputs, outputs in pairwise([16, 32, 64, 128])),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten()),
    )


def _convolution(inputs: int, outputs: int, side: int, stride: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False), nn.BatchNorm2d(outputs))


BODIES = {"lenet": lenet, "cnn": cnn}
