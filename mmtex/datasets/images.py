"""Decoding images: the one way that training, testing and prediction all use."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from mmtex.errors import UserError

# Pillow's own refusal starts here too. The largest common camera sensors have 150 million.
MAX_PIXELS = 178_956_970


@contextmanager
def opened(path: str | Path) -> Iterator[Image.Image]:
    """Open a file, refusing by its header one that is too large, and name it in any failure."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(path) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                yield image
    except Image.DecompressionBombError:
        raise UserError(f"{path} has over {MAX_PIXELS:,} pixels. Scale or cut it.") from None
    except (OSError, SyntaxError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error).replace(f" '{path}'", "")
        raise UserError(f"{path} cannot be read as an image: {reason}.") from error


def read_image(path: str | Path) -> np.ndarray:
    """A file's pixels as upright RGB, uint8 [H, W, 3]."""
    with opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return to_rgb(image)


def to_rgb(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I;16"):  # Pillow's conversion clips these at 255.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    elif image.mode in ("I", "F"):
        raise ValueError("32-bit pixels have no fixed range; save it with 8 or 16 bits")
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
