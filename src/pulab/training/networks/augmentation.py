"""Random views of a batch: a plug-in's, or the weak and the strong kind of FixMatch (Sohn et al., 2020)."""

import math

import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from pulab.core.data import Shape
from pulab.core.learner import Augmentation
from pulab.core.settings import Training
from pulab.errors import InputError

SHIFT = 1 / 8  # of a side
TURN = math.radians(25)
ZOOM = 0.2
SHEAR = 0.25
LIGHT = 0.3  # of contrast and of brightness
CUT_OUT = 0.35  # of a side
# For other rows, those of PU-Bench, in units of the values' spread.
WEAK_NOISE = 0.01
STRONG_NOISE = 0.05
DROPPED = 0.05


def augmented(x: Tensor, settings: Training, image_shape: Shape | None, plugin: Augmentation | None) -> Tensor:
    """Apply the study's augmentation to a training batch. `plugin` is the one that it names, if it is not built in."""
    if plugin:
        return _view_by(plugin, x.view(len(x), *image_shape or [-1])).reshape(x.shape)
    return x if settings.augmentation == "none" else augment(x, image_shape, strong=settings.augmentation == "strong")


def _view_by(plugin: Augmentation, x: Tensor) -> Tensor:
    view = plugin.view(x)
    if not (isinstance(view, Tensor) and view.shape == x.shape and view.dtype == x.dtype):
        found = f"{view.dtype} of shape {tuple(view.shape)}" if isinstance(view, Tensor) else type(view).__name__
        raise InputError(
            f"the augmentation {plugin.name} must return a tensor like its batch, {x.dtype} of shape {tuple(x.shape)}; "
            f"got {found}"
        )
    return view


def augment(x: Tensor, image_shape: Shape | None, strong: bool) -> Tensor:
    """Return a built-in view in the shape of `x`, whose images may be flat."""
    if not image_shape:
        noisy = x.addcmul(torch.randn_like(x), _spread(x) * (STRONG_NOISE if strong else WEAK_NOISE))
        return noisy * torch.rand_like(x).ge_(DROPPED) if strong else noisy
    images = _moved(x.reshape(len(x), *image_shape), strong)
    return (_cut_out(_relit(images)) if strong else images).reshape(x.shape)


def _spread(x: Tensor) -> Tensor:
    """Return the standard deviation, faster than `x.std()` does on a CPU."""
    deviations = (x - x.mean()).flatten()
    return (deviations.dot(deviations) / (len(deviations) - 1)).sqrt()


def _moved(images: Tensor, strong: bool) -> Tensor:
    """Apply a random affine transformation to each image.

    Only colour images are mirrored. Grey ones are mostly digits, letters or scans, whose sides matter.
    """
    count, channels, height, width = images.shape
    across, down, mirror, turn, zoom, shear = 2 * torch.rand(6, count, device=images.device) - 1
    # By whole pixels, so that a weak view is not blurred. The grid runs from −1 to 1.
    across = 2 * (across * SHIFT * width).round() / width
    down = 2 * (down * SHIFT * height).round() / height
    side = mirror.sign() if channels == 3 else 1
    strength = float(strong)
    scale = 1 + strength * ZOOM * zoom
    cos = scale * (strength * TURN * turn).cos()
    sin = scale * (strength * TURN * turn).sin()
    rows = [side * cos, strength * SHEAR * shear - sin, across, side * sin, cos, down]
    # torch's `affine_grid` gives the same by one product for each image, which takes longer than the sampling.
    grid = torch.stack(rows, dim=1).view(count, 2, 3) @ _centres(height, width, images.device)
    return grid_sample(images, grid.mT.unflatten(1, (height, width)), padding_mode="reflection", align_corners=False)


def _centres(height: int, width: int, device: torch.device) -> Tensor:
    """Return a column (x, y, 1) for the centre of each pixel."""
    down, across = ((2 * torch.arange(side, device=device) + 1) / side - 1 for side in (height, width))
    x, y = torch.meshgrid(across, down, indexing="xy")
    return torch.stack([x, y, torch.ones_like(x)]).flatten(1)


def _relit(images: Tensor) -> Tensor:
    contrast, brightness = 1 + LIGHT * (2 * torch.rand(2, len(images), 1, 1, 1, device=images.device) - 1)
    mean = images.mean((1, 2, 3), keepdim=True)
    return (brightness * (mean + contrast * (images - mean))).clamp(0, 1)


def _cut_out(images: Tensor) -> Tensor:
    def band(side: int) -> Tensor:
        centre = torch.rand(len(images), 1, device=images.device)
        return (torch.linspace(0, 1, side, device=images.device) - centre).abs() < CUT_OUT / 2

    is_cut = band(images.shape[2])[:, None, :, None] & band(images.shape[3])[:, None, None, :]
    return images.masked_fill(is_cut, 0.5)
