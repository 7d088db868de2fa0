"""Areas and regions of a mask's classes, in the units of the specimen."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from skimage import measure

from mmtex.errors import UserError

_UNITS = ("pm", "nm", "um", "mm", "cm", "m", "km", "in")
# scikit-image's names for the lengths of a region, and their columns.
_LENGTHS = {
    "equivalent_diameter_area": "diameter",
    "axis_major_length": "length",
    "axis_minor_length": "width",
    "perimeter_crofton": "perimeter",
}

Row = dict[str, str | int | float | None]


class PixelSize(NamedTuple):
    """The side of one pixel."""

    length: float = 1.0
    unit: str = "px"

    @classmethod
    def parse(cls, text: str) -> "PixelSize":
        """From text such as ``0.02um`` or ``20 nm``."""
        plain = re.sub("[\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}]", "u", str(text).strip())
        found = re.fullmatch(r"((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*([a-z]+)", plain)
        if not found or found[2] not in _UNITS or not 1e-30 < float(found[1]) < 1e30:
            raise UserError(
                f"--pixel-size takes the side of one pixel with its unit, as in 0.02um, but got "
                f"{text!r}. The units are {', '.join(_UNITS)}."
            )
        return cls(float(found[1]), found[2])


def measure_classes(
    mask: np.ndarray,
    classes: Sequence[str],
    pixel: PixelSize,
    speck_limits: Sequence[float],
    each_region: bool = False,
) -> Iterator[tuple[Row, list[Row]]]:
    """A row for each class, with those of its regions if they are asked for.

    A region is a set of pixels of one class that touch by a side or a corner. One with fewer pixels
    than its class's limit is a speck, which counts towards the area but not as a region.
    """
    for label, (name, limit) in enumerate(zip(classes, speck_limits, strict=True)):
        inside = mask == label
        regions = measure.label(inside, connectivity=2) if inside.any() else None
        counts = _pixel_counts(regions)
        is_counted = counts >= limit
        areas = counts[is_counted] * pixel.length**2
        sizes: list[float | None] = [None] * 4
        if len(areas):
            diameters = 2 * np.sqrt(areas / math.pi)
            sizes = [
                float(x) for x in (areas.mean(), np.median(areas), areas.max(), diameters.mean())
            ]
        values = (
            name,
            float(counts.sum() / mask.size),
            float(counts.sum() * pixel.length**2),
            len(areas),
            *sizes,
            len(counts) - len(areas),
            limit * pixel.length**2,
        )
        summary: Row = dict(zip(class_columns(pixel), values, strict=True))
        rows = []
        if each_region and len(areas):
            renumbered = np.append(0, np.cumsum(is_counted) * is_counted)
            rows = _region_rows(renumbered.astype(np.int32)[regions], name, areas, pixel)
        del regions  # It is four times the size of the mask.
        yield summary, rows


def class_columns(pixel: PixelSize) -> list[str]:
    sizes = [f"{which}_area_{pixel.unit}2" for which in ("mean", "median", "largest")]
    totals = ["class", "area_fraction", f"area_{pixel.unit}2", "regions"]
    specks = ["specks", f"speck_limit_{pixel.unit}2"]
    return [*totals, *sizes, f"mean_diameter_{pixel.unit}", *specks]


def region_columns(pixel: PixelSize) -> list[str]:
    lengths = [f"{column}_{pixel.unit}" for column in _LENGTHS.values()]
    return ["class", "region", f"area_{pixel.unit}2", "x_px", "y_px", *lengths, "touches_border"]


def _pixel_counts(regions: np.ndarray | None) -> np.ndarray:
    """Rows are counted a few at a time, since bincount makes a 64-bit copy."""
    if regions is None:
        return np.zeros(0, np.int64)
    bands, length = np.array_split(regions, regions.size // 2**22 + 1), regions.max() + 1
    return np.sum([np.bincount(band.ravel(), minlength=length) for band in bands], 0)[1:]


def _region_rows(regions: Any, name: str, areas: np.ndarray, pixel: PixelSize) -> list[Row]:
    table = measure.regionprops_table(regions, properties=["centroid", *_LENGTHS])
    shape = [table["centroid-1"], table["centroid-0"], *(table[x] * pixel.length for x in _LENGTHS)]
    numbers = np.arange(1, len(areas) + 1)
    border = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
    columns = [x.tolist() for x in (numbers, areas, *shape, np.isin(numbers, border).astype(int))]
    return [
        dict(zip(region_columns(pixel), (name, *values), strict=True))
        for values in zip(*columns, strict=True)
    ]
