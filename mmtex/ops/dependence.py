"""Dependence learning: eqs. 4 to 8 of Zhai et al., "Deep Structure-Revealed Network", CVPR 2020."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from mmtex.ops import backends, literal
from mmtex.ops.arguments import (
    check_attention_maps,
    check_window,
    laid_out_like,
    layout_of,
    working_dtype,
)
from mmtex.ops.neighbours import (
    as_maps,
    from_other_end,
    inside_map,
    neighbour_dot,
    neighbour_sum,
    pixel_rows,
)
from mmtex.ops.operators import differentiable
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
    if kernel_size is None:
        dtype = working_dtype(query, key, value)
        pooled = _whole_map(query.to(dtype), key.to(dtype), value.to(dtype), two_way, sharpness)
        return laid_out_like(pooled.to(value.dtype).expand_as(value), value)

    check_window("kernel_size", kernel_size)
    form = literal.dependence if backends.requested() == "literal" else _apply
    return form(query, key, value, kernel_size, two_way, sharpness)


def _whole_map(query: Tensor, key: Tensor, value: Tensor, two_way: bool, slope: float) -> Tensor:
    with torch.autocast(value.device.type, enabled=False):
        weights = (query.flatten(2).mT @ key.flatten(2)).softmax(2)
        if two_way:
            weights = torch.sigmoid(slope * (weights - weights.mT))
        return (value.flatten(2) @ weights.mean(1).unsqueeze(2)).unsqueeze(3)


def _forward(
    query: Tensor, key: Tensor, value: Tensor, size: int, two_way: bool, sharpness: float
) -> list[Tensor]:
    pairs = _Pairs(query, key, value, size, two_way, sharpness)
    totals = torch.empty_like(pairs.inside)
    for tile in pairs.windows.tiles():
        relations = pairs.windows.logits(tile).softmax(1).mul_(pairs.gain[:, None, tile])
        totals[:, tile] = pairs.weights(relations).sum(0)
    out = neighbour_sum(pairs.pooling_weights(totals), pairs.values, pairs.width)
    return [as_maps(out, value)]


def _backward(
    grad: Tensor, query: Tensor, key: Tensor, value: Tensor, size: int, two_way: bool, slope: float
) -> list[Tensor]:
    pairs = _Pairs(query, key, value, size, two_way, slope)
    width, grads = pairs.width, pixel_rows(grad).to(pairs.values.dtype)
    grad_totals = neighbour_dot(grads, pairs.values, size, width).flatten(0, 1)
    grad_totals = grad_totals * (pairs.inside / pairs.count)
    totals = torch.empty_like(pairs.inside)
    grad_windows = _Windows(torch.zeros_like(pairs.windows.scores()), width)
    for tile in pairs.windows.tiles():
        softmax = pairs.windows.logits(tile).softmax(1)
        relations = softmax * pairs.gain[:, None, tile]
        weights, pull = pairs.weights(relations), grad_totals[:, tile]
        totals[:, tile] = weights.sum(0)
        if two_way:  # r_ij raises w_ij and lowers w_ji by as much.
            pull = weights.addcmul_(weights, weights, value=-1).mul_(pull - pull[:, None])
        grad_logits = relations.mul_(pull)
        grad_logits.addcmul_(softmax, grad_logits.sum(1, keepdim=True), value=-1)
        grad_windows.add_logits(tile, grad_logits)
    grad_scores = grad_windows.scores()
    rows = (
        neighbour_sum(grad_scores, pairs.keys, width),
        neighbour_sum(from_other_end(grad_scores, width), pairs.queries, width),
        neighbour_sum(from_other_end(pairs.pooling_weights(totals), width), grads, width),
    )
    return [as_maps(part, value) for part in rows]


_apply = differentiable(
    "dependence",
    "Tensor query, Tensor key, Tensor value, int size, bool two_way, float sharpness",
    _forward,
    _backward,
    lambda query, key, value, *_: [torch.empty_like(value, memory_format=layout_of(value))],
)


class _Pairs:
    """What both passes start from. Overlapping windows share pairs, so each is scored once.

    A tile's [i, j, pixel] relations are formed, reduced and dropped. Pixels come last, so every
    step vectorises and swapping i with j is free.
    """

    def __init__(
        self, query: Tensor, key: Tensor, value: Tensor, size: int, two_way: bool, sharpness: float
    ) -> None:
        dtype, span = working_dtype(query, key, value), 2 * size - 1
        self.size, self.width, self.two_way = size, value.shape[3], two_way
        self.queries, self.keys, self.values = (
            pixel_rows(x).to(dtype) for x in (query, key, value)
        )
        scores = neighbour_dot(self.queries, self.keys, span, self.width)
        scores = scores.masked_fill(~inside_map(value, span), torch.finfo(dtype).min)
        self.windows = _Windows(scores, self.width)
        self.inside = inside_map(value, size).flatten(0, 1).to(dtype)
        self.count = self.inside.sum(0)
        self.gain = self.inside * sharpness if two_way else self.inside

    def weights(self, relations: Tensor) -> Tensor:
        return (relations - relations.transpose(0, 1)).sigmoid_() if self.two_way else relations

    def pooling_weights(self, totals: Tensor) -> Tensor:
        """From the sums of w_ij over i to one weight for each value of a window, [k, k, N]."""
        if self.two_way:  # Each i outside the map added sigmoid(0).
            totals = totals - (self.size**2 - self.count) / 2
        return (totals * (self.inside / self.count)).unflatten(0, (self.size, self.size))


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
