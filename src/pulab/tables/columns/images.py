"""An image as a viewer shows it."""

import io
import struct

import numpy as np
from PIL import ExifTags, Image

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
    """Open an image and turn it upright. It has 8 bits a channel if the file went through `as_shown`."""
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


def as_shown(file: bytes) -> bytes:
    """The same file, unless turning it into RGB would drop its transparency or clip its values."""
    image = open_upright(file)
    if image.mode in ("I", "F"):
        shown = _in_8_bits(image, is_16_bits=file.startswith((b"P2", b"P5")))
    elif image.has_transparency_data and image.convert("RGBA").getchannel("A").getextrema()[0] != 255:
        shown = _on_a_ground(image)
    else:
        return file
    saved = io.BytesIO()
    shown.save(saved, "PNG", compress_level=1)
    return saved.getvalue()


def _in_8_bits(image: Image.Image, is_16_bits: bool) -> Image.Image:
    """Convert an image to 8 bits a channel.

    Floats from 0 to 1 are shades. Other values have no agreed range, and are stretched.
    """
    values = np.nan_to_num(np.asarray(image, float), posinf=0, neginf=0)
    low, high = (0, 65535) if is_16_bits else (values.min(), values.max())
    if image.mode == "F" and low >= 0 and high <= 1:
        low, high = 0, 1
    return Image.fromarray(np.round(255 * (values - low) / (high - low or 1)).astype(np.uint8))


def _on_a_ground(image: Image.Image) -> Image.Image:
    """White, unless the drawing is white itself."""
    drawing = image.convert("RGBA")
    on_white, on_black = (Image.alpha_composite(Image.new("RGBA", image.size, c), drawing) for c in ("white", "black"))
    is_lost = np.asarray(on_white).min() >= 250 and np.asarray(drawing.getchannel("A")).any()
    return (on_black if is_lost else on_white).convert("L" if image.mode in ("L", "LA", "1") else "RGB")
