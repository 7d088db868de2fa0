"""torch takes the extremes over the stack. Each thread then walks one window's cells."""

from collections.abc import Sequence

import torch
import triton
import triton.language as tl
from torch import Tensor

BLOCK = 256


@triton.jit
def _pass(
    high, low, sums, grad_high, grad_low, elements, height, width, channels,
    BACKWARD: tl.constexpr, WINDOW: tl.constexpr, SCALE: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """All are [B, H, W, Z]. Forward writes ``sums``. Backward reads it as their gradient."""
    index = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    exists = index < elements
    y, x = index // channels // width % height, index // channels % width
    total = tl.zeros((BLOCK,), tl.float32)
    if BACKWARD:
        total = tl.load(sums + index, exists, 0.0)

    for top in range(0, WINDOW, SCALE):
        for left in range(0, WINDOW, SCALE):
            highest = tl.full((BLOCK,), -float("inf"), tl.float32)
            lowest = tl.full((BLOCK,), float("inf"), tl.float32)
            highest_at, lowest_at = index, index
            for step in tl.static_range(SCALE * SCALE):
                # A cell at the far edge repeats its last row or column, which changes no extreme.
                dy = tl.minimum(top + step // SCALE, WINDOW - 1) - WINDOW // 2
                dx = tl.minimum(left + step % SCALE, WINDOW - 1) - WINDOW // 2
                row = tl.minimum(tl.maximum(y + dy, 0), height - 1)
                column = tl.minimum(tl.maximum(x + dx, 0), width - 1)
                at = index + ((row - y) * width + column - x) * channels
                above = tl.load(high + at, exists, 0.0).to(tl.float32)
                below = tl.load(low + at, exists, 0.0).to(tl.float32)
                highest_at = tl.where(above > highest, at, highest_at)
                lowest_at = tl.where(below < lowest, at, lowest_at)
                highest = tl.maximum(highest, above, tl.PropagateNan.ALL)
                lowest = tl.minimum(lowest, below, tl.PropagateNan.ALL)
            if BACKWARD:
                tl.atomic_add(grad_high + highest_at, total, exists, sem="relaxed")
                tl.atomic_add(grad_low + lowest_at, -total, exists, sem="relaxed")
            else:
                total += highest - lowest

    if not BACKWARD:
        tl.store(sums + index, total, exists)


def forward(stack: Tensor, window: int, scales: Sequence[int]) -> list[Tensor]:
    low, high = (x.contiguous() for x in torch.aminmax(stack.movedim(1, -1), dim=1))
    sums = high.new_empty(len(scales), *high.shape, dtype=torch.float32)
    _launch(high, low, sums, None, window, scales)
    return [sums.movedim(-1, 2)]


def backward(grad: Tensor, stack: Tensor, window: int, scales: Sequence[int]) -> list[Tensor]:
    layers = stack.movedim(1, -1)
    extremes = layers.max(1), layers.min(1)  # Each names the first layer of a tie.
    high, low = (values.contiguous() for values, _ in extremes)
    grads = high.new_zeros(2, *high.shape, dtype=torch.float32).unbind()
    _launch(high, low, grad.movedim(2, -1).contiguous(), grads, window, scales)
    out = torch.zeros_like(layers, dtype=torch.float32)
    for (_, indices), part in zip(extremes, grads, strict=True):
        out.scatter_add_(1, indices.unsqueeze(1), part.unsqueeze(1))
    return [out.movedim(-1, 1)]


def _launch(
    high: Tensor,
    low: Tensor,
    sums: Tensor,
    grads: Sequence[Tensor] | None,
    window: int,
    scales: Sequence[int],
) -> None:
    for part, scale in zip(sums, scales, strict=True):
        _pass[(triton.cdiv(high.numel(), BLOCK),)](
            high, low, part, *(grads or (None, None)), high.numel(), *high.shape[1:],
            grads is not None, window, scale, BLOCK, num_stages=1,
        )  # fmt: skip
