"""From the training settings to a module: its last layer is linear, and gives one score for each flat row."""

import torch
from torch import Tensor, nn

from pulab._support.hardware import seeded
from pulab.core.data import Shape
from pulab.core.learner import Backbone
from pulab.core.settings import SMALLEST_SIDE, Training
from pulab.errors import InputError, Key
from pulab.training.networks.convolutional import BODIES
from pulab.training.networks.mlp import build_mlp


class InShape(nn.Module):
    """A layer that reshapes flat rows, and leaves rows that have the shape already."""

    def __init__(self, shape: Shape, channels_last: bool = False) -> None:
        super().__init__()
        self.shape = shape
        self.channels_last = channels_last

    def forward(self, x: Tensor) -> Tensor:
        x = x.flatten(1).unflatten(1, self.shape)
        return x.contiguous(memory_format=torch.channels_last) if self.channels_last else x


class Centred(nn.Module):
    """A layer that moves pixels from the range 0 to 1 to the range −1 to 1.

    With no BatchNorm and only positive inputs, the first steps move all scores the same way. The sigmoid loss then
    saturates, and nnPU stays with one class.
    """

    def forward(self, x: Tensor) -> Tensor:
        return x.mul(2).sub_(1)


def build_network(
    width: int, image_shape: Shape | None, settings: Training, seed: int, backbone: Backbone | None = None
) -> nn.Sequential:
    """Build the network that the settings name.

    `backbone` is the plug-in's that `settings.network` names, if it is no built-in one.
    """
    layers = _layers(width, image_shape, settings, seed, backbone)
    return nn.Sequential(Centred(), *layers) if image_shape and settings.centres_pixels else layers


def _layers(
    width: int, image_shape: Shape | None, settings: Training, seed: int, backbone: Backbone | None
) -> nn.Sequential:
    if settings.network == "mlp":
        return build_mlp(width, settings.hidden, seed, settings.batch_norm, settings.dropout_by_layer)
    if settings.network == "linear":
        return build_mlp(width, (), seed)
    with seeded(seed):
        if backbone:
            body = _own_body(backbone, image_shape or (width,))
        else:
            shape = _checked_shape(image_shape, settings.network)
            # Convolutions are quickest with the channels last in memory.
            body = nn.Sequential(InShape(shape, channels_last=True), BODIES[settings.network](shape))
            # An image of one channel has no order of its own to pass on.
            body.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        with torch.no_grad():
            features = body.eval()(torch.zeros(2, width))
        if features.ndim != 2:
            raise InputError(
                f"the network {settings.network} must give a vector of hidden features for each row, "
                f"and gives the shape {tuple(features.shape[1:])}; end it with nn.Flatten()"
            )
        return nn.Sequential(*body.train(), nn.Linear(features.shape[1], 1))


def _own_body(backbone: Backbone, shape: Shape) -> nn.Sequential:
    module = backbone.build(shape)
    if not isinstance(module, nn.Module):
        raise InputError(f"the network {backbone.name} must be built as a torch.nn.Module, got {type(module).__name__}")
    return nn.Sequential(InShape(shape), module)


def _checked_shape(shape: Shape | None, network: str) -> Shape:
    if not shape:
        raise InputError(f"the network {network} needs images as raw pixels; ", Key("encoders.image", "pixels"))
    if min(shape[1:]) < SMALLEST_SIDE[network]:
        raise InputError(
            f"the network {network} needs {SMALLEST_SIDE[network]} pixels a side, and these images have "
            f"{shape[1]} × {shape[2]}; ",
            Key("encoders.image.size", SMALLEST_SIDE[network]),
        )
    return shape
