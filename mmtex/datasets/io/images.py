"""Decoding images: the one way that training, testing and prediction all use."""

import base64
import io
import json
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps
from tifffile import TiffFile

from mmtex.datasets.io import tiff
from mmtex.datasets.io.scaling import Scaling, to_8_bit_rgb
from mmtex.errors import UserError

# Pillow's own refusal starts here too. The largest common camera sensors have 150 million.
MAX_PIXELS = 178_956_970
UNSCALED = Scaling()
_SILENCING = threading.Lock()  # Threads that filter warnings at once restore the wrong filters.
_DECODING_ERRORS = (
    OSError,
    SyntaxError,
    ValueError,
    EOFError,
    LookupError,
    RuntimeError,
    struct.error,
)

_TURNS = {
    1: lambda x: x,
    2: lambda x: x[:, ::-1],
    3: lambda x: x[::-1, ::-1],
    4: lambda x: x[::-1],
    5: lambda x: x.swapaxes(0, 1),
    6: lambda x: x.swapaxes(0, 1)[:, ::-1],
    7: lambda x: x.swapaxes(0, 1)[::-1, ::-1],
    8: lambda x: x.swapaxes(0, 1)[::-1],
}


class Bands(NamedTuple):
    """
    Attributes:
        pixels: [H, W, bands], upright, in the file's own type.
        orientation: The EXIF orientation that has been applied.
    """

    pixels: np.ndarray
    orientation: int


def read_image(path: str | Path, scaling: Scaling = UNSCALED) -> np.ndarray:
    """A file's pixels, or a page's, as upright RGB: uint8 [H, W, 3]."""
    return to_8_bit_rgb(read_bands(path).pixels, scaling, path)


def read_bands(path: str | Path) -> Bands:
    with opened(path) as image:
        if isinstance(image, Bands):
            return image
        if not _loses_bits(image):
            return bands_of(image)
        decoded = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
        if decoded is None:
            raise ValueError("its 16-bit pixels are cut short or damaged")
        rgb = decoded[..., None] if decoded.ndim == 2 else decoded[..., 2::-1]
        return Bands(turn(rgb, orientation := orientation_of(image)), orientation)


@contextmanager
def opened(path: str | Path) -> Iterator[Image.Image | Bands]:
    """A file in Pillow, or its bands where Pillow would lose some of them.

    One that is too large is refused by its header, and any failure names the file.
    """
    file, page = tiff.file_and_page(path)
    try:
        frame = _tiff_frame(file, page) if tiff.is_tiff(file) else 0
        if isinstance(frame, Bands):
            yield frame
            return
        with _SILENCING, warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(_embedded(file) if file.suffix.lower() == ".json" else file)
        with image:
            if frame:
                image.seek(frame)
            _require_size(image.width, image.height)
            yield image
    except Image.DecompressionBombError:
        raise UserError(f"{path} has over {MAX_PIXELS:,} pixels. Scale or cut it.") from None
    except _DECODING_ERRORS as error:
        reason = getattr(error, "strerror", None) or str(error).replace(f" '{file}'", "")
        raise UserError(
            f"{path} cannot be read as an image: {reason}. Replace or remove it."
        ) from error


def bands_of(image: Image.Image) -> Bands:
    """Transparency is dropped, as OpenCV and torchvision drop it."""
    orientation = orientation_of(image)
    image.load()  # Pillow turns a TIFF as it loads it.
    if orientation_of(image) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Pillow's conversion would clip these at 255.
        return Bands(np.asarray(image)[..., None], orientation)
    if image.mode == "P":
        image = image.convert("RGBA")
    return Bands(np.asarray(image if image.mode == "RGB" else image.convert("RGB")), orientation)


def bands_of_array(array: np.ndarray, scaling: Scaling) -> np.ndarray:
    """[H, W] or [H, W, bands] -> [H, W, bands]. A fourth is alpha, unless the model names bands."""
    array = np.asarray(array)
    array = array[..., None] if array.ndim == 2 else array
    is_image = array.ndim == 3 and array.size and array.dtype.kind in "uif"
    if not is_image or (array.shape[2] not in (1, 3, 4) and not any(scaling)):
        raise UserError(
            f"An image array must hold numbers as [H, W] or [H, W, 3], but this is {array.dtype} "
            f"{list(array.shape)}."
        )
    return array[..., :3] if scaling.bands is None and array.shape[2] == 4 else array


def orientation_of(image: Image.Image) -> int:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return orientation if orientation in _TURNS else 1


def turn(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Stored pixels -> upright ones."""
    return np.ascontiguousarray(_TURNS[orientation](pixels))


def _tiff_frame(file: Path, page: int | None) -> int | Bands:
    """The frame that Pillow should read, or the bands if it cannot."""
    with file.open("rb") as content:
        if content.read(2) not in (b"II", b"MM"):  # Another format under a TIFF's name.
            return 0
    with TiffFile(file) as opened_file:
        image = tiff.chosen_image(opened_file, file, page)
        first = image.series.keyframe
        _require_size(first.imagewidth, first.imagelength)
        if tiff.is_ordinary(image):
            index = tiff.page_at(image.series, tiff.pages_of(image)[0]).index
            return index if isinstance(index, int) else index[0]
        orientation = int(first.tags.valueof("Orientation", 1))
        orientation = orientation if orientation in _TURNS else 1
        return Bands(turn(tiff.read_bands(image), orientation), orientation)


def _require_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError


def _loses_bits(image: Image.Image) -> bool:
    """Pillow narrows 16-bit colour to 8 bits, and stretches a PGM to its stated maximum."""
    tiles = getattr(image, "tile", None)
    arguments = tiles[0][3] if tiles else ""
    if image.format == "PPM":
        return image.mode == "I" or (isinstance(arguments, tuple) and arguments[-1] > 255)
    return image.format == "PNG" and ";16" in arguments and not image.mode.startswith("I")


def _embedded(file: Path) -> io.BytesIO:
    """The image inside a LabelMe file."""
    return io.BytesIO(base64.b64decode(json.loads(file.read_bytes())["imageData"]))
