"""Decoding images: the one way that training, testing and prediction all use."""

import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from mmtex.errors import UserError

# Pillow's own refusal starts here too. The largest common camera sensors have 150 million.
MAX_PIXELS = 178_956_970
_SILENCING = threading.Lock()  # Threads that filter warnings at once restore the wrong filters.


@contextmanager
def opened(path: str | Path) -> Iterator[Image.Image]:
    """Open a file, refusing by its header one that is too large, and name it in any failure."""
    try:
        with _SILENCING, warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(path)
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise UserError(f"{path} has over {MAX_PIXELS:,} pixels. Scale or cut it.") from None
    except (OSError, SyntaxError, ValueError, EOFError, struct.error) as error:
        reason = getattr(error, "strerror", None) or str(error).replace(f" '{path}'", "")
        raise UserError(
            f"{path} cannot be read as an image: {reason}. Replace or remove it."
        ) from error


def orientation_of(image: Image.Image) -> int:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return orientation if orientation in range(1, 9) else 1


def read_image(path: str | Path) -> np.ndarray:
    """A file's pixels as upright RGB, uint8 [H, W, 3]."""
    return read_oriented(path)[0]


def read_oriented(path: str | Path) -> tuple[np.ndarray, int]:
    """`read_image`, and the EXIF orientation that it applied."""
    with opened(path) as image:
        orientation = orientation_of(image)
        return to_rgb(image), orientation


def to_rgb(image: Image.Image) -> np.ndarray:
    """An image's upright pixels. Transparency is dropped, as OpenCV and torchvision drop it."""
    image.load()  # Pillow turns a TIFF as it loads it.
    if orientation_of(image) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # Pillow's conversion clips these at 255.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    elif image.mode in ("I", "F"):
        raise ValueError("32-bit pixels have no fixed range, so it needs 8 or 16 bits")
    elif image.mode == "P":
        image = image.convert("RGBA")
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def array_to_rgb(array: np.ndarray) -> np.ndarray:
    """[H, W] or [H, W, channels] of uint8, uint16, or floats from 0 to 1 -> as `read_image`."""
    array = np.asarray(array)
    if array.ndim not in (2, 3) or array.shape[2:] not in ((), (1,), (3,), (4,)) or not array.size:
        raise UserError(f"An image array must be [H, W] or [H, W, 3], but this is {array.shape}.")
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)
    elif array.dtype.kind == "f" and 0 <= array.min() <= array.max() <= 1:
        array = (array * 255).round().astype(np.uint8)
    elif array.dtype != np.uint8:
        raise UserError(
            f"An image array must be uint8, uint16, or floats from 0 to 1, but this is "
            f"{array.dtype} from {array.min()} to {array.max()}."
        )
    return to_rgb(Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array))
