"""Images as they are, for a convolutional network: (channels, height, width) in one row, from 0 to 1."""

import io
import math
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import ExifTags, Image

from pulab._support.files import replacing
from pulab._support.limits import check_disk
from pulab.errors import InputError, Key

# What sets an image upright, by its EXIF orientation.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def open_upright(file: bytes) -> Image.Image:
    """As a viewer shows it, with 8 bits a channel."""
    image: Image.Image = Image.open(io.BytesIO(file))
    image.load()  # which turns a TIFF
    turn = _turn_of(image)
    if turn is not None:
        image = image.transpose(turn)
    if image.mode.startswith("I;16"):  # `convert` would clip it to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image


def _turn_of(image: Image.Image) -> Image.Transpose | None:
    """Pillow's `exif_transpose` also writes all tags back, and raises on a bad one, which a viewer ignores."""
    try:
        return TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError, OSError, struct.error):
        return None


def write_pixels(files: pa.ChunkedArray, size: int | None, path: Path) -> tuple[int, ...]:
    """Returns the images' shape. They have one channel if all are stored in grey, and else three."""
    kinds = {(image.size, Image.getmodebase(image.mode), image.mode) for image in _images(files)}
    sizes = sorted({shape for shape, _, _ in kinds})
    if len(sizes) > 1 and not size:
        first, second = (" × ".join(map(str, shape)) for shape in sizes[:2])
        raise InputError(f"the images differ in size, such as {first} and {second}; ", Key("encoders.image.size", 32))
    width, height = (size, size) if size else sizes[0]
    is_grey = all(base == "L" and mode != "P" for _, base, mode in kinds)
    shape = 1 if is_grey else 3, height, width
    check_disk(4 * len(files) * math.prod(shape), path.parent)
    with replacing(path) as temporary:
        pixels = np.lib.format.open_memmap(temporary, "w+", np.float32, (len(files), math.prod(shape)))
        for row, image in enumerate(_images(files)):
            resized = image.convert("L" if is_grey else "RGB").resize((width, height), Image.Resampling.BILINEAR)
            pixels[row] = np.atleast_3d(np.asarray(resized)).transpose(2, 0, 1).ravel() / 255
        del pixels  # Windows cannot rename a mapped file
    return shape


def _images(files: pa.ChunkedArray) -> Iterator[Image.Image]:
    return (open_upright(file.as_py()) for file in files)
