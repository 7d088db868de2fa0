"""For each pixel and scale, the sum over its window's cells of their maximum less their minimum.

The extremes over the stack are taken first. Every cell of every window is then a shift of one of a
few stride-1 max-pools, each pool is one comparison of two shifts of a smaller one, and the sums
are separable. Tensors here are [..., H, W, Z], so that a shift moves whole rows of memory.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from mmtex.ops.arguments import working_dtype
from mmtex.ops.operators import differentiable
from mmtex.ops.tiling import tiles

Size = tuple[int, int]
ROWS, COLUMNS = -3, -2


def cells(window: int, scale: int) -> list[tuple[int, int]]:
    """Where each cell starts along one side of the window, and its length."""
    return [(start, min(scale, window - start)) for start in range(0, window, scale)]


class Extremes:
    """Max-pools of the stack and of its negative, [2, B, rows, columns, Z], each made once."""

    def __init__(self, stack: Tensor, window: int, dtype: torch.dtype) -> None:
        self.height, self.width = stack.shape[3:]
        self.radius = window // 2
        self.layers = stack.permute(2, 0, 3, 4, 1).to(dtype)
        if self.layers.stride(-1) != 1:
            self.layers = self.layers.contiguous()
        high = low = self.layers[0]
        for layer in self.layers[1:]:
            high, low = torch.maximum(high, layer), torch.minimum(low, layer)
        self.high, self.low = high, low
        padded = torch.stack([high, -low])
        for dim in (ROWS, COLUMNS):
            length = padded.shape[dim]
            nearest = torch.arange(-self.radius, length + self.radius, device=stack.device)
            padded = padded.index_select(dim, nearest.clamp(0, length - 1))
        self.pools: dict[Size, Tensor] = {(1, 1): padded}

    def pool(self, size: Size) -> Tensor:
        if size not in self.pools:
            self.pools[size] = torch.maximum(*_halves(self.pool(_half_size(size)), size))
        return self.pools[size]

    def of_cell(self, top: int, left: int, rows: int, columns: int) -> tuple[Tensor, Tensor]:
        """The maximum and minimum of one cell of every window, each [B, Z, H, W]."""
        shifted = self.pool((rows, columns))[
            :, :, top : top + self.height, left : left + self.width
        ]
        high, negated_low = shifted.permute(0, 1, 4, 2, 3)
        return high, -negated_low

    def backward(self, grad_ranges: dict[Size, Tensor], out: Tensor) -> None:
        """From the gradients of pools' maximum less minimum to the stack's, [T, B, H, W, Z]."""
        for size in grad_ranges:
            self.pool(size)
        grads = {
            size: grad_ranges[size].expand_as(pool).contiguous()
            if size in grad_ranges
            else torch.zeros_like(pool)
            for size, pool in self.pools.items()
        }
        for size in sorted(self.pools, reverse=True)[:-1]:
            first, second = _halves(self.pools[_half_size(size)], size)
            grad_first, grad_second = _halves(grads[_half_size(size)], size)
            grad = grads.pop(size)
            won = torch.ge(first, second, out=torch.empty_like(grad)).mul_(grad)
            grad_first += won
            grad_second += grad.sub_(won)

        grad = grads[1, 1]
        for dim, length in ((ROWS, self.height), (COLUMNS, self.width)):
            before, grad, after = grad.split([self.radius, length, self.radius], dim)
            grad.select(dim, 0).add_(before.sum(dim))
            grad.select(dim, -1).add_(after.sum(dim))
        # What a layer wins is taken from what is left, so only the first of a tie gets any.
        left_high, left_low = grad
        won = torch.empty_like(self.high)
        for layer, grad_layer in zip(self.layers, out, strict=True):
            left_high -= torch.eq(layer, self.high, out=grad_layer).mul_(left_high)
            left_low -= torch.eq(layer, self.low, out=won).mul_(left_low)
            grad_layer -= won


def _half_size(size: Size) -> Size:
    """Columns are pooled before rows, which makes the first of a tie the first by row."""
    rows, columns = size
    return ((rows + 1) // 2, columns) if rows > 1 else (1, (columns + 1) // 2)


def _halves(smaller: Tensor, size: Size) -> tuple[Tensor, Tensor]:
    """The two shifts of the pool of `_half_size` that together cover a cell of ``size``."""
    dim, step = (ROWS, size[0] // 2) if size[0] > 1 else (COLUMNS, size[1] // 2)
    length = smaller.shape[dim] - step
    return smaller.narrow(dim, 0, length), smaller.narrow(dim, step, length)


def _forward(stack: Tensor, window: int, scales: Sequence[int]) -> list[Tensor]:
    (out,) = _allocate(stack, window, scales)
    height, width = stack.shape[3:]
    for images in _image_tiles(stack, window):
        extremes, ranges = Extremes(stack[images], window, out.dtype), dict[Size, Tensor]()
        for sums, scale in zip(out[:, images].movedim(2, -1), scales, strict=True):
            parts, strips = cells(window, scale), {}
            for rows in {rows for _, rows in parts}:
                for size in {(rows, columns) for _, columns in parts} - ranges.keys():
                    ranges[size] = torch.add(*extremes.pool(size))
                strips[rows] = _total(
                    [ranges[rows, n].narrow(COLUMNS, at, width) for at, n in parts]
                )
            _total([strips[rows].narrow(ROWS, top, height) for top, rows in parts], out=sums)
    return [out]


def _backward(grad: Tensor, stack: Tensor, window: int, scales: Sequence[int]) -> list[Tensor]:
    batch, channels, depth, height, width = stack.shape
    out = grad.new_empty(depth, batch, height, width, channels)
    for images in _image_tiles(stack, window):
        grad_ranges: dict[Size, Tensor] = {}
        for pull, scale in zip(grad[:, images].movedim(2, -1).contiguous(), scales, strict=True):
            parts = cells(window, scale)
            strips = {rows: _grown(pull, ROWS, window - rows) for _, rows in parts}
            for top, rows in parts:
                strips[rows].narrow(ROWS, top, height).add_(pull)
            for rows, strip in strips.items():
                for left, columns in parts:
                    if (rows, columns) not in grad_ranges:
                        grad_ranges[rows, columns] = _grown(strip, COLUMNS, window - columns)
                    grad_ranges[rows, columns].narrow(COLUMNS, left, width).add_(strip)
        Extremes(stack[images], window, grad.dtype).backward(grad_ranges, out[:, images])
    return [out.permute(1, 4, 0, 2, 3)]


def _total(parts: Sequence[Tensor], out: Tensor | None = None) -> Tensor:
    if len(parts) == 1:
        return parts[0] if out is None else out.copy_(parts[0])
    total = torch.add(parts[0], parts[1], out=out)
    for part in parts[2:]:
        total += part
    return total


def _grown(model: Tensor, dim: int, extra: int) -> Tensor:
    """Zeros, longer than ``model`` along one axis."""
    shape = list(model.shape)
    shape[dim] += extra
    return model.new_zeros(shape)


def _image_tiles(stack: Tensor, window: int) -> Iterator[slice]:
    batch, channels, _, height, width = stack.shape
    cost = 4 * channels * (height + window) * (width + window)
    return (images for (images,) in tiles([batch], cost, stack.device))


def _allocate(stack: Tensor, window: int, scales: Sequence[int]) -> list[Tensor]:
    batch, channels, _, height, width = stack.shape
    shape = len(scales), batch, height, width, channels
    return [stack.new_empty(shape, dtype=working_dtype(stack)).movedim(-1, 2)]


# (stack [B, Z, T, H, W], window, scales) -> [scales, B, Z, H, W]
range_sums = differentiable(
    "range_sums", "Tensor stack, int window, int[] scales", _forward, _backward, _allocate
)
