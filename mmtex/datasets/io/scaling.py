"""From an instrument's values to the 8-bit RGB that models take."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmtex.errors import UserError

Range = Sequence[float]
SPARE = 0.01  # Percent of an image's pixels at either end, such as hot ones, that may be clipped.


class Scaling(NamedTuple):
    """How a model's images are read. It is found from its training set, and stored with it.

    Attributes:
        value_range: The values of deep pixels that become black and white. 8-bit pixels are kept.
        floats: Whether that range is of floating-point pixels, or of integers.
        bands: Which three bands to use of an image that has more, counting from 1.
    """

    value_range: Range | None = None
    floats: bool = False
    bands: Sequence[int] | None = None


def to_8_bit_rgb(bands: np.ndarray, scaling: Scaling, name: object) -> np.ndarray:
    """[H, W, bands] of any type -> uint8 [H, W, 3]."""
    if bands.shape[2] > 3:
        bands = bands[..., chosen_bands(bands.shape[2], scaling.bands, name)]
    if bands.dtype != np.uint8:
        is_float = bands.dtype.kind == "f"
        is_known = scaling.value_range is not None and scaling.floats == is_float
        low, high = (is_known and scaling.value_range) or _nominal_range(bands, name)
        levels = (bands.astype(np.float32) - low) * np.float32(256 / (high - low))
        bands = np.nan_to_num(levels, copy=False).clip(0, 255, out=levels).astype(np.uint8)
    if bands.shape[2] == 2:
        bands = np.dstack([bands, np.zeros_like(bands[..., 0])])
    return np.ascontiguousarray(np.broadcast_to(bands, (*bands.shape[:2], 3)))


def chosen_bands(count: int, bands: Sequence[int] | None, name: object) -> list[int]:
    """The indices of the bands that are used, of an image with so many."""
    if count <= 3:
        return list(range(count))
    if bands is None:
        raise UserError(
            f"{name} has {count} bands, and a model takes three. Say which in a file bands.txt in "
            "the training data's folder, counting from 1, such as: 1 2 4"
        )
    if max(bands) > count:
        raise UserError(f"{name} has {count} bands, but band {max(bands)} is asked for.")
    return [band - 1 for band in bands]


def band_ranges(bands: np.ndarray) -> list[Range]:
    """Each band's lowest and highest values, but for a few outliers."""
    step = max(math.isqrt(bands.shape[0] * bands.shape[1] // 2**20), 1)
    ranges: list[Range] = []
    for band in np.moveaxis(bands[::step, ::step], 2, 0):
        finite = band[np.isfinite(band)]
        ranges.append(
            np.percentile(finite, [SPARE, 100 - SPARE]).tolist() if finite.size else [0, 0]
        )
    return ranges


def range_of_set(ranges: Sequence[Range], floats: bool) -> Range:
    """The sensor's range, or 0 to 1, if the images fill a fair part of it. Else their own."""
    low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
    full = 1 if floats and high <= 1 else 2 ** max(math.ceil(math.log2(max(high, 0) + 1)), 8)
    if low >= 0 and high - low >= full / 4:
        return [0, full]
    return [low, high if high > low else low + 1]


def _nominal_range(bands: np.ndarray, name: object) -> Range:
    """For a model that has met no such pixels. One image cannot show what its sensor's range is."""
    low, high = np.nanmin(bands), np.nanmax(bands)
    if bands.dtype.kind == "f" and low >= 0 and high <= 1:
        return 0, 1
    if bands.dtype.kind in "ui" and low >= 0 and (high == 0 or 2**14 <= high < 2**16):
        return 0, 2**16
    raise UserError(
        f"{name} has {bands.dtype.name} pixels from {low:g} to {high:g}, and the model's training "
        "images had none of that kind to give their range. Convert it as those were, to 8 bits."
    )
