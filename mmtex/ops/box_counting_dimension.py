"""Differential box counting: eqs. 2 to 6 of Chen et al., "Deep Texture Recognition via Exploiting
Cross-Layer Statistical Self-Similarity", CVPR 2021."""

import math
from collections.abc import Sequence
from itertools import product

import torch
from torch import Tensor

from mmtex.ops import backends, literal
from mmtex.ops.arguments import check_floating, check_window, working_dtype
from mmtex.ops.cell_ranges import Extremes, cells, range_sums


def box_counting_dimension(
    stack: Tensor,
    window: int = 7,
    scales: Sequence[int] = (1, 2, 3, 4),
    eps: float = 1e-6,
    integer: bool = False,
) -> Tensor:
    """The fractal dimension of the window around each pixel of a stack of maps.

    The maps are padded by replication. For each scale s, the window is cut into s x s x T cells
    from its top left, with smaller ones at the far edges::

        N_s = sum over cells of (max - min + eps) / s
        out = the least-squares slope of log N_s against log(1 / s)

    Where a cell's extremes tie, the gradient goes to the first by row, column and then map.

    Args:
        stack: [B, Z, T, H, W].
        window: Its side, odd.
        scales: Two or more sides of cells.
        eps: Keeps the logarithm of a flat window finite.
        integer: Count whole boxes, as eq. 4 does, with a straight-through gradient.

    Returns:
        [B, Z, H, W], in float32 or float64: dimensions differ by too little for 16 bits.
    """
    check_box_counting(window, scales, eps)
    check_floating(stack=stack)
    if stack.ndim != 5 or 0 in stack.shape[1:]:
        raise ValueError(f"stack must be [B, Z, T, H, W], got {tuple(stack.shape)}.")
    if stack.shape[2] == 1 and 1 in scales:
        raise ValueError("A cell of side 1 ranges over T alone, so it needs two maps or more.")

    if backends.requested() == "literal":
        return literal.box_counting_dimension(stack, window, scales, eps, integer)
    cell_sides = [*scales, window] if integer else list(scales)
    # No sum is negative. The ReLU drops a flat window's gradients, which are huge and only cancel.
    sums = list(range_sums(stack, window, cell_sides).relu().unbind())
    if integer:
        whole = sums.pop()
        counts = _whole_boxes(stack, window, scales, sums, whole + eps)
    else:  # The division by s adds exactly 1 to the slope, so it is left to the end.
        counts = [x + math.ceil(window / s) ** 2 * eps for x, s in zip(sums, scales, strict=True)]

    logs = [-math.log(scale) for scale in scales]
    centred = [log - sum(logs) / len(logs) for log in logs]
    slope = counts[0].new_full((), 0.0 if integer else 1.0)
    for count, log in zip(counts, centred, strict=True):
        slope = torch.add(slope, count.log(), alpha=log / sum([x * x for x in centred]))
    return slope


def check_box_counting(window: int, scales: Sequence[int], eps: float = 1e-6) -> None:
    check_window("window", window)
    if len(set(scales)) < 2 or min(scales) < 1 or max(scales) > window:
        raise ValueError(f"scales must be two or more sides from 1 to {window}, got {scales}.")
    if not eps > 0:
        raise ValueError(f"eps must be positive, got {eps}.")


def _whole_boxes(
    stack: Tensor, window: int, scales: Sequence[int], sums: Sequence[Tensor], span: Tensor
) -> list[Tensor]:
    """Eq. 4's counts, with the gradient that they would have without their ceilings."""
    extremes = Extremes(stack.detach(), window, working_dtype(stack))
    floor, height = extremes.of_cell(0, 0, window, window)[1], span.detach()
    counts = []
    for scale, total in zip(scales, sums, strict=True):
        whole = torch.zeros_like(height)
        for (top, rows), (left, columns) in product(cells(window, scale), repeat=2):
            # Dividing by the span first keeps the window's maximum from rounding up a box.
            highest, lowest = (
                ((extreme - floor) / height * window / scale).ceil()
                for extreme in extremes.of_cell(top, left, rows, columns)
            )
            whole += highest - lowest + 1
        smooth = total / span * (window / scale)
        counts.append(whole + (smooth - smooth.detach()))
    return counts
