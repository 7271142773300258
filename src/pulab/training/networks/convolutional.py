"""The networks for raw pixels, up to their hidden features."""

from itertools import pairwise

from torch import Tensor, nn

from pulab.core.data import Shape


def lenet(shape: Shape) -> nn.Sequential:
    """Build LeNet (LeCun et al., 1998) in PU-Bench's size: 10 and 20 channels of 5 × 5, then 50 units."""
    channels, *sides = shape
    height, width = (((side - 4) // 2 - 4) // 2 for side in sides)
    return nn.Sequential(
        *(nn.Conv2d(channels, 10, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(10, 20, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(20 * height * width, 50), nn.ReLU()),
    )


class Residual(nn.Module):
    """The basic block of He et al. (2016). One that widens the channels halves the sides."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        first = _convolution(inputs, outputs, 3, stride)
        self.body = nn.Sequential(first, nn.ReLU(inplace=True), _convolution(outputs, outputs, 3))
        self.shortcut = nn.Identity() if inputs == outputs else _convolution(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x).add_(self.shortcut(x)).relu_()


def cnn(shape: Shape) -> nn.Sequential:
    """A residual network of 16 to 128 channels, averaged over positions."""
    return _residual_network(shape, [16, 32, 64, 128])


def resnet32(shape: Shape) -> nn.Sequential:
    """The CIFAR network of He et al. (2016) as PUBench has it, with projections where the channels widen."""
    network = _residual_network(shape, [16] + [16] * 5 + [32] * 5 + [64] * 5)
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight, mode="fan_out")
    return network


def cifar_cnn(shape: Shape) -> nn.Sequential:
    """PU-Bench's network for CIFAR-10: six convolutions of 96 and 192 channels, then two layers of 1000 units."""
    channels, *sides = shape
    height, width = ((side + 3) // 4 for side in sides)
    return nn.Sequential(
        *(*_rectified(channels, 96), *_rectified(96, 96), *_rectified(96, 96, stride=2), nn.Dropout(0.2)),
        *(*_rectified(96, 192), *_rectified(192, 192), *_rectified(192, 192, stride=2), nn.Dropout(0.5)),
        *(nn.Flatten(), nn.Linear(192 * height * width, 1000), nn.ReLU(), nn.Dropout(0.5)),
        *(nn.Linear(1000, 1000), nn.ReLU()),
    )


def mri_cnn(shape: Shape) -> nn.Sequential:
    """PU-Bench's network for brain scans: four pooled pairs of convolutions of 32 to 256 channels, then 64 units."""
    layers: list[nn.Module] = []
    for (inputs, outputs), rate in zip(pairwise([shape[0], 32, 64, 128, 256]), [0.1, 0.1, 0.2, 0.3], strict=True):
        layers += *_rectified(inputs, outputs), *_rectified(outputs, outputs), nn.MaxPool2d(2), nn.Dropout(rate)
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, 64), nn.ReLU(), nn.Dropout(0.3))


def _residual_network(shape: Shape, channels: list[int]) -> nn.Sequential:
    return nn.Sequential(
        *_rectified(shape[0], channels[0]),
        *(Residual(inputs, outputs) for inputs, outputs in pairwise(channels)),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten()),
    )


def _rectified(inputs: int, outputs: int, stride: int = 1) -> tuple[nn.Module, nn.Module]:
    return _convolution(inputs, outputs, 3, stride), nn.ReLU(inplace=True)


def _convolution(inputs: int, outputs: int, side: int, stride: int = 1) -> nn.Sequential:
    """Build a convolution with BatchNorm. BatchNorm takes the place of the bias."""
    return nn.Sequential(nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False), nn.BatchNorm2d(outputs))


BODIES = {body.__name__: body for body in (lenet, cnn, resnet32, cifar_cnn, mri_cnn)}
