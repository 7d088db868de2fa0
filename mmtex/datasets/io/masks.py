"""Decoding masks, and lining them up with their images. `legend` says what their shades mean."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from mmtex.datasets.io.images import Bands, opened, orientation_of
from mmtex.errors import UserError

IGNORE = 255
SCRIBBLED_SHARE = 0.25  # Labels on fewer of the pixels say nothing of areas.
DEEP_WHITE = 65535
GREY = 0x010101  # Times a level, the colour of that grey.
Palette = Sequence[Sequence[int]]
Orientation = Literal["upright", "stored"]


class Shade(NamedTuple):
    """What some pixels of a mask hold.

    Attributes:
        value: Their grey level, or their index in a palette. None if they are only a colour.
        colour: As 0xRRGGBB. None for a value that is no 8-bit grey.
    """

    value: int | None
    colour: int | None

    def __str__(self) -> str:
        return f"#{self.colour:06x}" if self.value is None else str(self.value)


class Mask(NamedTuple):
    """
    Attributes:
        codes: [H, W]: grey levels, indices into ``palette``, or colours as 0xRRGGBB.
        mode: ``L`` for levels, ``1`` for bits, ``P`` for indices and ``RGB`` for colours.
        palette: Each index's colour.
        turned: Whether the file had an EXIF orientation of its own, now applied.
        is_plain: Whether mmseg's own reader would get the same values.
    """

    codes: np.ndarray
    mode: str
    palette: Sequence[int]
    turned: bool
    is_plain: bool

    def shade(self, code: int) -> Shade:
        if self.mode == "RGB":
            return Shade(code // GREY if code % GREY == 0 else None, code)
        if self.mode in ("P", "1"):
            return Shade(code, self.palette[code] if code < len(self.palette) else None)
        return Shade(code, code * GREY if 0 <= code <= 255 else None)


def read_mask(path: str | Path) -> Mask:
    """Read a mask, however an editor stored it."""
    with opened(path) as image:
        if isinstance(image, Bands):
            return _from_pixels(image.pixels, path, image.orientation != 1)
        if image.format == "JPEG":
            raise UserError(
                f"{path} is a JPEG, whose compression changes labels. Save masks as PNG."
            )
        if turned := orientation_of(image) != 1:
            ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "1":
            return Mask(np.asarray(image).astype(np.uint8), "1", (0, 0xFFFFFF), turned, not turned)
        if image.mode == "P":
            return Mask(np.asarray(image), "P", _palette_of(image), turned, not turned)
        if image.mode not in ("L", "LA", "RGB", "RGBA", "F") and not image.mode.startswith("I"):
            raise UserError(f"{path} holds {image.mode} pixels, not labels. Save it as a PNG.")
        return _from_pixels(np.atleast_3d(np.asarray(image)), path, turned)


def colour_code(colour: Sequence[int]) -> int:
    return int.from_bytes(bytes(colour), "big")


def value_areas(mask: np.ndarray) -> dict[int, int]:
    """How many pixels have each value. Masks are mostly long runs of one, so it counts the runs."""
    flat = mask.ravel()
    ends = np.append(np.flatnonzero(flat[1:] != flat[:-1]), flat.size - 1)
    values, runs = np.unique(flat[ends], return_inverse=True)
    areas = np.bincount(runs, np.diff(ends, prepend=-1))
    return dict(zip(values.tolist(), areas.astype(int).tolist(), strict=True))


def needs_turning(
    path: str | Path,
    shape: Sequence[int],
    image_shape: Sequence[int],
    orientation: int,
    setting: Orientation | None,
) -> bool:
    """Whether a mask was drawn on its image's stored pixels, and not on the upright image.

    Args:
        path: The mask, to name in an error.
        shape: Its height and width.
        image_shape: Those of the upright image.
        orientation: The image's EXIF orientation, or 1 if the mask had its own.
        setting: The answer where the sizes do not give it.
    """
    upright = tuple(shape) == tuple(image_shape)
    turned_shape = tuple(reversed(shape)) if orientation > 4 else tuple(shape)
    stored = orientation != 1 and turned_shape == tuple(image_shape)
    if not upright and not stored:
        raise UserError(
            f"{path} is {shape[1]} x {shape[0]}, but its image is {image_shape[1]} x "
            f"{image_shape[0]}. Give them one size."
        )
    if upright and stored and setting is None:
        raise UserError(
            f"{path} fits its image both before and after that is turned by its EXIF orientation "
            f"({orientation}). Set the data set's mask_orientation to 'upright' if masks were "
            "drawn on images as viewers show them, or to 'stored' if on their raw pixels."
        )
    return stored and (not upright or setting == "stored")


def _palette_of(image: Image.Image) -> list[int]:
    levels = image.getpalette() or []
    return [colour_code(levels[at : at + 3]) for at in range(0, len(levels), 3)]


def _without_alpha(pixels: np.ndarray, path: str | Path) -> np.ndarray:
    """The colours, or the alpha itself if that alone tells the pixels apart."""
    colours, alpha = pixels[..., :-1], pixels[..., -1]
    if alpha.min() == alpha.max():
        return colours
    if (colours == colours[0, 0]).all():
        return alpha[..., None]
    clear = colours[alpha == 0]
    if len(clear) and (colours[alpha == alpha.max()] == clear[0]).all(1).any():
        raise UserError(
            f"{path} has the colour {clear[0].tolist()} both painted and transparent, so two "
            "classes would become one. Flatten it onto a colour that no class has."
        )
    return colours


def _from_pixels(pixels: np.ndarray, path: str | Path, turned: bool) -> Mask:
    is_plain = pixels.shape[2] == 1 and not turned
    if pixels.shape[2] in (2, 4):
        pixels = _without_alpha(pixels, path)
    if pixels.shape[2] >= 3 and pixels.dtype == np.uint8:
        red, green, blue = (pixels[..., band].astype(np.int32) for band in range(3))
        return Mask(red << 16 | green << 8 | blue, "RGB", (), turned, is_plain)
    values = pixels[..., 0]
    is_grey = pixels.shape[2] < 3 or (pixels[..., :3] == pixels[..., :1]).all()
    if not is_grey or (values.dtype.kind == "f" and (values != values.round()).any()):
        raise UserError(
            f"{path} holds {pixels.dtype.name} pixels that are not labels. Save it as an 8-bit PNG."
        )
    if values.dtype != np.uint8:
        values = values.astype(np.int64)
    return Mask(np.ascontiguousarray(values), "L", (), turned, is_plain)
