"""Products between each pixel and its neighbours, without unfolding the map.

Pixels are the rows of an [N, C] matrix in batch, row, column order, so the neighbour at offset
(dy, dx) is ``dy * width + dx`` rows away. A run of pixels then meets one row of its windows in a
small matrix product with a view of that matrix, and the wanted entries are its diagonals.
Offsets that leave the map land on unrelated pixels: callers mask them with `inside_map`.
"""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

RUN = 16  # Pixels in one matrix product. Longer runs waste more of it off the diagonals.


def pixel_rows(maps: Tensor) -> Tensor:
    """[B, C, H, W] -> [N, C]."""
    return maps.permute(0, 2, 3, 1).flatten(0, 2)


def as_maps(rows: Tensor, model: Tensor) -> Tensor:
    """The inverse of `pixel_rows`, for maps of the size of ``model``."""
    return rows.view(len(model), *model.shape[2:], rows.shape[1]).permute(0, 3, 1, 2)


def inside_map(maps: Tensor, size: int) -> Tensor:
    """Which positions of each pixel's window lie inside its map, as bool [size, size, N]."""
    batch, _, height, width = maps.shape
    ones = torch.ones(batch, height, width, dtype=torch.bool, device=maps.device)
    windows = F.pad(ones, [size // 2] * 4).unfold(1, height, 1).unfold(2, width, 1)
    return windows.permute(1, 2, 0, 3, 4).flatten(2)


def neighbour_dot(centres: Tensor, neighbours: Tensor, size: int, width: int) -> Tensor:
    """``out[o, p] = centres[p] . neighbours[p + o]``: two [N, C] -> [size, size, N]."""
    pixels = len(centres)
    runs = _pad_rows(centres, 0, -pixels % RUN).unflatten(0, (-1, RUN))
    products = centres.new_empty(size, len(runs), RUN, RUN + size - 1)
    for product, strip in zip(products, _strips(neighbours, size, width), strict=True):
        torch.bmm(runs, strip.mT, out=product)
    return _diagonals(products).flatten(2)[..., :pixels]


def neighbour_sum(weights: Tensor, neighbours: Tensor, width: int) -> Tensor:
    """``out[p] = sum over o of weights[o, p] * neighbours[p + o]``: -> [N, C]."""
    size, (pixels, channels) = len(weights), neighbours.shape
    runs = F.pad(weights, (0, -pixels % RUN)).unflatten(2, (-1, RUN))
    bands = weights.new_zeros(size, runs.shape[2], RUN, RUN + size - 1)
    _diagonals(bands).copy_(runs)
    out = weights.new_zeros(runs.shape[2], RUN, channels)
    for band, strip in zip(bands, _strips(neighbours, size, width), strict=True):
        out.baddbmm_(band, strip)
    return out.flatten(0, 1)[:pixels]


def from_other_end(weights: Tensor, width: int) -> Tensor:
    """The same links seen from their other end: ``out[o, p] = weights[-o, p + o]``."""
    size = len(weights)
    reach = size // 2 * (width + 1)
    padded = F.pad(weights.flip(0, 1), (reach, reach)).contiguous()
    length = padded.shape[2]
    return padded.as_strided(weights.shape, (size * length + width, length + 1, 1))


def _pad_rows(rows: Tensor, before: int, after: int) -> Tensor:
    return (F.pad(rows, (0, 0, before, after)) if before or after else rows).contiguous()


def _strips(rows: Tensor, size: int, width: int) -> Iterator[Tensor]:
    """For each window row, the pixels that each run meets: views of [runs, RUN + size - 1, C]."""
    pixels, channels = rows.shape
    reach = size // 2 * (width + 1)
    padded = _pad_rows(rows, reach, reach + -pixels % RUN)
    shape = (-(-pixels // RUN), RUN + size - 1, channels)
    for row in range(size):
        yield padded[row * width :].as_strided(shape, (RUN * channels, channels, 1))


def _diagonals(products: Tensor) -> Tensor:
    """View [size, runs, RUN, RUN + size - 1] as [size, size, runs, RUN]."""
    size, runs = products.shape[:2]
    per_row, per_run, per_pixel, _ = products.stride()
    return products.as_strided((size, size, runs, RUN), (per_row, 1, per_run, per_pixel + 1))
