"""Cutting a large image into overlapping windows, each of which answers for its middle."""

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

ALIGNMENT = 32  # The stride of a backbone's coarsest map.
OVERLAP = 96


class Window(NamedTuple):
    """Rows and columns: those read from the image, and those of the window that are kept."""

    read: tuple[slice, slice]
    kept: tuple[slice, slice]


class Cut(NamedTuple):
    """How one axis is cut.

    Attributes:
        size: The length of a window.
        overlap: The least that two neighbours share.
        alignment: Above 1, windows start at its multiples, and are no longer than they need be.
    """

    size: int
    overlap: int
    alignment: int

    @classmethod
    def exactly(cls, size: int) -> "Cut":
        """For a model that may take no other size."""
        return cls(size, size - max(size * 3 // 4, 1), 1)

    @classmethod
    def at_most(cls, size: int) -> "Cut":
        """For a model that takes any size. It is rounded down to the grid, to 64 at least."""
        cells = max(size // ALIGNMENT, 2)
        return cls(cells * ALIGNMENT, min(OVERLAP, max(cells // 4, 1) * ALIGNMENT), ALIGNMENT)


def windows(image_size: Sequence[int], cuts: Sequence[Cut]) -> list[Window]:
    """Their kept parts cover the image once, and lie half the overlap or more from every cut."""
    rows, columns = map(_spans, image_size, cuts)
    return [Window((y[0], x[0]), (y[1], x[1])) for y, x in product(rows, columns)]


def _spans(length: int, cut: Cut) -> list[tuple[slice, slice]]:
    size, overlap, alignment = cut
    if length <= size:
        return [(slice(0, length), slice(0, length))]
    padded = length + -length % alignment
    if alignment > 1:
        count = math.ceil((padded - overlap) / (size - overlap))
        size = overlap + math.ceil((padded - overlap) / count / alignment) * alignment
    starts = [*range(0, padded - size, size - overlap), padded - size]
    seams = [0, *((first + size + second) // 2 for first, second in pairwise(starts)), length]
    return [
        (slice(start, min(start + size, length)), slice(begin - start, end - start))
        for start, (begin, end) in zip(starts, pairwise(seams), strict=True)
    ]
