"""Dependence learning: eqs. 4 to 8 of Zhai et al., "Deep Structure-Revealed Network", CVPR 2020."""

from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

from mmtex.ops.arguments import check_attention_maps, check_window, laid_out_like, working_dtype
from mmtex.ops.neighbours import inside_map, neighbour_dot, neighbour_sum, pixel_rows
from mmtex.ops.tiling import tiles


def dependence(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    kernel_size: int | None = 7,
    two_way: bool = True,
    sharpness: float = 1.0,
) -> Tensor:
    """Relate every pair of positions in each pixel's window, and pool the values by the result.

    With i and j running over the n positions of the window that lie inside the map::

        r_ij = softmax over j of (query_i . key_j)
        w_ij = sigmoid(sharpness * (r_ij - r_ji)) if two_way, else r_ij
        out  = (1 / n) * sum over i, j of w_ij * value_j

    The paper prints the softmax over i and a product in the denominator of eqs. 5 and 6;
    docs/methods.md says why neither can be meant.

    Args:
        query: [B, Q, H, W].
        key: [B, Q, H, W].
        value: [B, C, H, W].
        kernel_size: The side of the window, odd. None makes the whole map one window, at a cost
            that grows with the square of its pixels.
        two_way: Whether the two directions of a pair compete.
        sharpness: The slope of that competition; the paper's is 1.

    Returns:
        [B, C, H, W], in the dtype and memory layout of ``value``.
    """
    check_attention_maps(query, key, value)
    dtype = working_dtype(query, key, value)
    if kernel_size is None:
        pooled = _whole_map(query.to(dtype), key.to(dtype), value.to(dtype), two_way, sharpness)
        return laid_out_like(pooled.to(value.dtype).expand_as(value), value)

    check_window("kernel_size", kernel_size)
    batch, channels, height, width = value.shape
    queries, keys, values = (pixel_rows(maps).to(dtype) for maps in (query, key, value))

    # Overlapping windows share their pairs, so each pair is scored once.
    span = 2 * kernel_size - 1
    scores = neighbour_dot(queries, keys, span, width)
    scores = scores.masked_fill(~inside_map(value, span), torch.finfo(dtype).min)

    # Summing over i first leaves one weight for each value of a window.
    inside = inside_map(value, kernel_size).to(dtype)
    count = inside.sum((0, 1))
    totals = _WeightTotals.apply(scores, inside.flatten(0, 1), width, two_way, sharpness)
    if two_way:  # Each i outside the map added sigmoid(0).
        totals = totals - (kernel_size**2 - count) / 2
    out = neighbour_sum(totals.view_as(inside) * (inside / count), values, width)
    out = out.to(value.dtype).view(batch, height, width, channels)
    return laid_out_like(out.permute(0, 3, 1, 2), value)


def _whole_map(query: Tensor, key: Tensor, value: Tensor, two_way: bool, slope: float) -> Tensor:
    with torch.autocast(value.device.type, enabled=False):
        weights = (query.flatten(2).mT @ key.flatten(2)).softmax(2)
        if two_way:
            weights = torch.sigmoid(slope * (weights - weights.mT))
        return (value.flatten(2) @ weights.mean(1).unsqueeze(2)).unsqueeze(3)


class _WeightTotals(torch.autograd.Function):
    """Pair scores [2k - 1, 2k - 1, N] -> the sum over i of w_ij, [k * k, N].

    A tile's [i, j, pixel] relations are formed, reduced and dropped; backward forms them again.
    Pixels come last, so every step vectorises and swapping i with j is free.
    """

    @staticmethod
    def forward(
        ctx: Any, scores: Tensor, inside: Tensor, width: int, two_way: bool, sharpness: float
    ) -> Tensor:
        windows = _Windows(scores, width)
        ctx.save_for_backward(scores, inside)
        ctx.options = width, two_way, sharpness
        gain = inside * sharpness if two_way else inside
        totals = torch.empty_like(inside)
        for tile in windows.tiles():
            weights = windows.logits(tile).softmax(1).mul_(gain[:, None, tile])
            if two_way:
                weights = (weights - weights.transpose(0, 1)).sigmoid_()
            totals[:, tile] = weights.sum(0)
        return totals

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        scores, inside = ctx.saved_tensors
        width, two_way, sharpness = ctx.options
        windows, grad_windows = _Windows(scores, width), _Windows(torch.zeros_like(scores), width)
        gain = inside * sharpness if two_way else inside
        for tile in windows.tiles():
            softmax = windows.logits(tile).softmax(1)
            relations = softmax * gain[:, None, tile]
            pull = grad[:, tile]
            if two_way:  # r_ij raises w_ij and lowers w_ji by as much.
                weights = (relations - relations.transpose(0, 1)).sigmoid_()
                pull = weights.addcmul_(weights, weights, value=-1).mul_(pull - pull[:, None])
            grad_logits = relations.mul_(pull)
            grad_logits.addcmul_(softmax, grad_logits.sum(1, keepdim=True), value=-1)
            grad_windows.add_logits(tile, grad_logits)
        return grad_windows.scores(), None, None, None, None


class _Windows:
    """Reads pair scores as windows: ``logits[i, j, p] = scores[j - i, p + i]``.

    The row part of i is resolved first and the column part second, for 2k copies and not k * k.
    """

    def __init__(self, scores: Tensor, width: int) -> None:
        self.size = (len(scores) + 1) // 2
        self.width = width
        self.pixels = scores.shape[2]
        self.reach = self.size // 2 * (width + 1)
        self.padded = F.pad(scores, (self.reach, self.reach))

    def scores(self) -> Tensor:
        return self.padded.narrow(2, self.reach, self.pixels)

    def tiles(self) -> list[slice]:
        return [tile for (tile,) in tiles([self.pixels], self.size**4, self.padded.device)]

    def logits(self, tile: slice) -> Tensor:
        rows = torch.stack(list(self._rows(tile)))
        return torch.stack(list(self._columns(rows)), 1).view(self.size**2, self.size**2, -1)

    def add_logits(self, tile: slice, logits: Tensor) -> None:
        """The transpose of `logits`."""
        size = self.size
        rows = logits.new_zeros(size, size, 2 * size - 1, logits.shape[2] + size - 1)
        parts = logits.view(size, size, size, size, -1).unbind(1)
        for column, part in zip(self._columns(rows), parts, strict=True):
            column.add_(part)
        for row, part in zip(self._rows(tile), rows, strict=True):
            row.add_(part)

    def _rows(self, tile: slice) -> Iterator[Tensor]:
        size, length = self.size, tile.stop - tile.start + self.size - 1
        for y in range(size):
            start = tile.start + y * self.width
            yield self.padded[size - 1 - y : 2 * size - 1 - y, :, start : start + length]

    def _columns(self, rows: Tensor) -> Iterator[Tensor]:
        size, length = self.size, rows.shape[3] - self.size + 1
        for x in range(size):
            yield rows[:, :, size - 1 - x : 2 * size - 1 - x, x : x + length]
