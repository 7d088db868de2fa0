"""Cutting work into tiles, so that window-sized intermediates never exist for a whole map."""

from collections.abc import Iterator, Sequence
from itertools import product

import torch

# A CPU wants a tile's few intermediates in its cache; an accelerator wants few, large launches.
CPU_TILE_ELEMENTS = 2**20
ACCELERATOR_TILE_ELEMENTS = 2**26


def tiles(shape: Sequence[int], cost: int, device: torch.device) -> Iterator[tuple[slice, ...]]:
    """Cover an index space with boxes, splitting its first axes before its last.

    Args:
        shape: The lengths of the axes that may be split.
        cost: Elements in the largest intermediate, for one point of the index space.
        device: Where the work runs, which sets the size of a tile.
    """
    budget = CPU_TILE_ELEMENTS if device.type == "cpu" else ACCELERATOR_TILE_ELEMENTS
    room = budget // cost
    axes: list[list[slice]] = []
    for length in reversed(shape):
        step = max(1, min(length, room))
        room //= max(1, length)
        axes.insert(0, [slice(at, min(at + step, length)) for at in range(0, length, step)])
    return product(*axes)
