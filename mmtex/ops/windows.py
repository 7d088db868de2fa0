"""Cutting a large image into overlapping windows, each of which answers for its middle."""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

ALIGNMENT = 32  # Windows start on the grid of a backbone's coarsest map.
OVERLAP = 96


class Window(NamedTuple):
    """Rows and columns: those read from the image, and those of the window that are kept."""

    read: tuple[slice, slice]
    kept: tuple[slice, slice]


def windows(image_size: Sequence[int], window_size: Sequence[int]) -> list[Window]:
    """Their kept parts cover the image once, and lie half the overlap or more from every cut."""
    axes = [_spans(*sides) for sides in zip(image_size, window_size, strict=True)]
    return [Window((y[0], x[0]), (y[1], x[1])) for y, x in product(*axes)]


def overlap_of(window: int) -> int:
    return min(OVERLAP, window // (4 * ALIGNMENT) * ALIGNMENT)


def _spans(length: int, window: int) -> list[tuple[slice, slice]]:
    """As few windows as will do, all as short as they can be."""
    if length <= window:
        return [(slice(0, length), slice(0, length))]
    overlap = overlap_of(window)
    longest_step = max((window - overlap) // ALIGNMENT, 1) * ALIGNMENT
    count = -(-(length - overlap) // longest_step)
    step = -(-(length - overlap) // (count * ALIGNMENT)) * ALIGNMENT
    starts = range(0, length - overlap, step)
    cuts = [0, *(start + overlap // 2 for start in starts[1:]), length]
    return [
        (slice(start, min(start + step + overlap, length)), slice(first - start, last - start))
        for start, (first, last) in zip(starts, pairwise(cuts), strict=True)
    ]
