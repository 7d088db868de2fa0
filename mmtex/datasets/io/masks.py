"""Decoding masks, and lining them up with their images."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from mmtex.datasets.io.images import opened, orientation_of
from mmtex.errors import UserError

IGNORE = 255
Palette = Sequence[Sequence[int]]
Orientation = Literal["upright", "stored"]

_TURNS = {
    2: lambda x: x[:, ::-1],
    3: lambda x: x[::-1, ::-1],
    4: lambda x: x[::-1],
    5: lambda x: x.T,
    6: lambda x: x.T[:, ::-1],
    7: lambda x: x.T[::-1, ::-1],
    8: lambda x: x.T[::-1],
}


class Mask(NamedTuple):
    """
    Attributes:
        values: [H, W], uint8 unless a value needs more.
        mode: The file's, by Pillow's name.
        turned: Whether the file had an EXIF orientation of its own, now applied.
    """

    values: np.ndarray
    mode: str
    turned: bool


def read_mask(path: str | Path, classes: int | None = None, palette: Palette | None = None) -> Mask:
    """Read a mask's values, however an editor stored them.

    Args:
        path: The file.
        classes: How many there are, which tells labels from display colours in a grey palette.
        palette: Each class's colour, for colour masks. Colours past the classes mean "ignore".
    """
    with opened(path) as image:
        if image.format == "JPEG":
            raise UserError(
                f"{path} is a JPEG, whose compression changes labels. Save masks as PNG."
            )
        mode, turned = image.mode, orientation_of(image) != 1
        if turned:
            ImageOps.exif_transpose(image, in_place=True)
        if mode == "P":
            values = _from_indices(image, classes, palette)
        elif mode in ("RGB", "RGBA"):
            values = _from_colours(np.asarray(image)[..., :3], path, classes, palette)
        elif mode in ("1", "L", "LA"):
            values = np.asarray(image.getchannel(0) if mode == "LA" else image).astype(
                np.uint8, copy=False
            )
        elif mode.startswith("I"):
            values = np.asarray(image).astype(np.int64)
            values[values == 65535] = IGNORE  # White, as 255 is in 8 bits.
            values = values.astype(np.uint8) if 0 <= values.min() <= values.max() <= 255 else values
        else:
            raise UserError(f"{path} holds {mode} pixels, not labels. Save it as an 8-bit PNG.")
    return Mask(values, mode, turned)


def value_areas(mask: np.ndarray) -> dict[int, int]:
    """How many pixels have each value. Masks are mostly long runs of one, so it counts the runs."""
    flat = mask.ravel()
    ends = np.append(np.flatnonzero(flat[1:] != flat[:-1]), flat.size - 1)
    values, runs = np.unique(flat[ends], return_inverse=True)
    areas = np.bincount(runs, np.diff(ends, prepend=-1))
    return dict(zip(values.tolist(), areas.astype(int).tolist(), strict=True))


def label_table(reduce_zero_label: bool, label_map: dict[int, int] | None) -> np.ndarray:
    """The label that each 8-bit value stands for, by mmseg's two settings."""
    labels = [IGNORE, *range(254), IGNORE] if reduce_zero_label else range(256)
    return np.array([(label_map or {}).get(label, label) for label in labels], np.uint8)


def check_labels(
    path: str | Path, values: Sequence[int], table: np.ndarray, classes: int, ignore: int = IGNORE
) -> None:
    strays = [v for v in values if not 0 <= v <= 255 or classes <= table[v] != ignore]
    if strays:
        allowed = np.flatnonzero(table < classes)
        raise UserError(
            f"{path} holds the value {', '.join(map(str, strays[:5]))}, but the {classes} classes "
            f"are {allowed[0]} to {allowed[-1]}, and {ignore} means ignore. Mend the mask or the "
            "class list."
        )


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
    stored = orientation != 1 and tuple(shape)[:: -1 if orientation > 4 else 1] == tuple(
        image_shape
    )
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


def turn(values: np.ndarray, orientation: int) -> np.ndarray:
    return np.ascontiguousarray(_TURNS[orientation](values))


def _from_indices(image: Image.Image, classes: int | None, palette: Palette | None) -> np.ndarray:
    """An index is a label, unless the colours say otherwise: PNG optimisers renumber them."""
    indices, colours = np.asarray(image), np.reshape(image.getpalette() or [], (-1, 3))
    if len(colours) > indices.max():
        if palette is not None:
            labels = _look_up(colours, classes, palette)
            if (labels[list(value_areas(indices))] >= 0).all():
                return labels.astype(np.uint8)[indices]
        levels = set(colours[:, 0].tolist())
        is_grey = (colours == colours[:, :1]).all() and len(levels) == len(colours)
        if (
            is_grey
            and classes
            and levels != {0, 255}
            and max(levels - {IGNORE}, default=0) <= classes
        ):
            return colours[:, 0].astype(np.uint8)[indices]
    return indices


def _from_colours(
    pixels: np.ndarray, path: str | Path, classes: int | None, palette: Palette | None
) -> np.ndarray:
    if palette is None:
        if (pixels == pixels[..., :1]).all():
            return np.ascontiguousarray(pixels[..., 0])
        raise UserError(
            f"{path} is a colour mask, which needs a palette. Put palette.txt beside classes.txt, "
            "with each class's colour on a line, as in 128 0 0 or #800000."
        )
    labels = _look_up(pixels, classes, palette)
    if (labels < 0).any():
        colour = tuple(pixels[labels < 0][0].tolist())
        raise UserError(
            f"{path} holds the colour {colour}, which is not in the palette. Mend either."
        )
    return labels.astype(np.uint8)


def _look_up(colours: np.ndarray, classes: int | None, palette: Palette) -> np.ndarray:
    """Each colour's label, or -1."""
    weights = np.array([1 << 16, 1 << 8, 1], np.int32)
    codes, known = colours.astype(np.int32) @ weights, np.asarray(palette, np.int32) @ weights
    order = known.argsort()
    places = order[np.searchsorted(known, codes, sorter=order).clip(max=len(known) - 1)]
    labels = np.where(places < (classes or len(known)), places, IGNORE)
    return np.where(known[places] == codes, labels, -1)
