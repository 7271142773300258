"""Images as they are, for a convolutional network: (channels, height, width) in one row, from 0 to 1."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import Image

from pulab._support.files import replacing
from pulab._support.limits import check_disk
from pulab.errors import InputError, Key
from pulab.tables.columns.images import open_upright


def image_shape(files: pa.ChunkedArray, size: int | None) -> tuple[int, int, int]:
    """Return the images' common shape. They have one channel if all are stored in grey, and else three."""
    kinds = {(image.size, Image.getmodebase(image.mode), image.mode) for image in _images(files)}
    sizes = sorted({shape for shape, _, _ in kinds})
    if len(sizes) > 1 and not size:
        first, second = (" × ".join(map(str, shape)) for shape in sizes[:2])
        raise InputError(f"the images differ in size, such as {first} and {second}; ", Key("encoders.image.size", 32))
    width, height = (size, size) if size else sizes[0]
    is_grey = all(base == "L" and mode != "P" for _, base, mode in kinds)
    return 1 if is_grey else 3, height, width


def write_pixels(files: pa.ChunkedArray, size: int | None, path: Path) -> tuple[int, ...]:
    """Write the images as rows of a .npy file, and return their shape."""
    shape = channels, height, width = image_shape(files, size)
    check_disk(4 * len(files) * math.prod(shape), path.parent)
    with replacing(path) as temporary:
        pixels = np.lib.format.open_memmap(temporary, "w+", np.float32, (len(files), math.prod(shape)))
        for row, image in enumerate(_images(files)):
            resized = image.convert("L" if channels == 1 else "RGB").resize((width, height), Image.Resampling.BILINEAR)
            pixels[row] = np.atleast_3d(np.asarray(resized)).transpose(2, 0, 1).ravel() / 255
        del pixels  # Windows cannot rename a mapped file
    return shape


def _images(files: pa.ChunkedArray) -> Iterator[Image.Image]:
    return (open_upright(file.as_py()) for file in files)
