"""One program for each pixel holds its window's relations in registers, [P, P] with P >= k * k.

Backward, it leaves the values' weights and the gradient of each pair's score. The three gradients
are then gathered from those, which takes an eighth of the atomic adds that scattering them would.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from mmtex.ops.triton.tuning import INTERPRETING, autotuned

_WARPS = [triton.Config({}, num_warps=warps, num_stages=1) for warps in (4, 8)]
_SHAPE = ["SIZE", "TWO_WAY", "Q", "C"]


@triton.jit
def _window(height, width, SIZE: tl.constexpr, P: tl.constexpr):
    """This program's pixel, the pixels of its window, and which of those lie inside the map."""
    pixel = tl.program_id(0).to(tl.int64)
    position = tl.arange(0, P).to(tl.int64)
    dy, dx = position // SIZE - SIZE // 2, position % SIZE - SIZE // 2
    y, x = pixel // width % height + dy, pixel % width + dx
    inside = (position < SIZE * SIZE) & (y >= 0) & (y < height) & (x >= 0) & (x < width)
    return pixel, pixel + dy * width + dx, inside


@triton.jit
def _block(pixels, inside, start, CHANNELS: tl.constexpr, BLOCK: tl.constexpr):
    """The offsets and the mask of some channels of some pixels."""
    channel = start + tl.arange(0, BLOCK)[None, :]
    return pixels[:, None] * CHANNELS + channel, inside[:, None] & (channel < CHANNELS)


@triton.jit
def _relate(
    query, key, pixels, inside, sharpness,
    TWO_WAY: tl.constexpr, HALF: tl.constexpr, Q: tl.constexpr, P: tl.constexpr,
    BLOCK: tl.constexpr,
):  # fmt: skip
    """r_ij and w_ij, both zero where i or j lies outside the map."""
    logits = tl.zeros((P, P), tl.float32)
    for start in range(0, Q, BLOCK):
        offsets, mask = _block(pixels, inside, start, Q, BLOCK)
        queries = tl.load(query + offsets, mask, 0.0)
        keys = tl.trans(tl.load(key + offsets, mask, 0.0))
        if HALF:  # Products of 16-bit numbers are exact in the float32 that sums them.
            logits = tl.dot(queries, keys, logits)
        else:
            logits += tl.dot(queries.to(tl.float32), keys.to(tl.float32), input_precision="tf32x3")
    logits = tl.where(inside[None, :], logits, -float("inf"))
    powers = tl.exp(logits - tl.max(logits, 1)[:, None])
    paired = inside[:, None] & inside[None, :]
    relations = tl.where(paired, powers / tl.sum(powers, 1)[:, None], 0.0)
    weights = relations
    if TWO_WAY:
        weights = tl.where(paired, tl.sigmoid(sharpness * (relations - tl.trans(relations))), 0.0)
    return relations, weights


@autotuned(_WARPS, _SHAPE)
@triton.jit
def _forward(
    query, key, value, out, height, width, sharpness, SIZE: tl.constexpr, TWO_WAY: tl.constexpr,
    HALF: tl.constexpr, Q: tl.constexpr, C: tl.constexpr, P: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    pixel, pixels, inside = _window(height, width, SIZE, P)
    _, weights = _relate(query, key, pixels, inside, sharpness, TWO_WAY, HALF, Q, P, BLOCK)
    shares = tl.sum(weights, 0) / tl.sum(inside.to(tl.float32), 0)
    for start in range(0, C, BLOCK):
        offsets, mask = _block(pixels, inside, start, C, BLOCK)
        values = tl.load(value + offsets, mask, 0.0).to(tl.float32)
        channel = start + tl.arange(0, BLOCK)
        tl.store(out + (pixel * C + channel), tl.sum(shares[:, None] * values, 0), channel < C)


@autotuned(_WARPS, _SHAPE, accumulated=["grad_scores"])
@triton.jit
def _backward(
    grad, query, key, value, shares, grad_scores, height, width, sharpness,
    SIZE: tl.constexpr, TWO_WAY: tl.constexpr,
    HALF: tl.constexpr, Q: tl.constexpr, C: tl.constexpr, P: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """``shares`` is [pixels, k * k], and ``grad_scores`` is [pixels, (2k - 1) ** 2]."""
    pixel, pixels, inside = _window(height, width, SIZE, P)
    count = tl.sum(inside.to(tl.float32), 0)
    pull = tl.zeros((P,), tl.float32)  # The gradient of w_ij, which is the same for every i.
    for start in range(0, C, BLOCK):
        offsets, mask = _block(pixels, inside, start, C, BLOCK)
        channel = start + tl.arange(0, BLOCK)
        grads = tl.load(grad + (pixel * C + channel), channel < C, 0.0).to(tl.float32)[None, :]
        pull += tl.sum(tl.load(value + offsets, mask, 0.0).to(tl.float32) * grads, 1) / count

    relations, weights = _relate(query, key, pixels, inside, sharpness, TWO_WAY, HALF, Q, P, BLOCK)
    position = tl.arange(0, P)
    own_shares = shares + (pixel * (SIZE * SIZE) + position)
    tl.store(own_shares, tl.sum(weights, 0) / count, position < SIZE * SIZE)
    if TWO_WAY:  # r_ij raises w_ij and lowers w_ji by as much.
        slopes = sharpness * weights * (1 - weights)
        grad_logits = relations * slopes * (pull[None, :] - pull[:, None])
    else:
        grad_logits = relations * pull[None, :]
    grad_logits -= relations * tl.sum(grad_logits, 1)[:, None]

    # A pair's score lies in the row of i's pixel, at the offset j - i.
    SPAN: tl.constexpr = 2 * SIZE - 1
    place = position // SIZE * SPAN + position % SIZE
    rows = pixels * (SPAN * SPAN) + (SPAN * SPAN // 2 - place)
    paired = inside[:, None] & inside[None, :]
    tl.atomic_add(
        grad_scores + (rows[:, None] + place[None, :]), grad_logits, paired, sem="relaxed"
    )


@autotuned(
    [triton.Config({"PIXELS": pixels}, num_warps=4, num_stages=1) for pixels in (16, 32)],
    key=["SIZE", "C"],
)
@triton.jit
def _neighbour_sum(
    weights, rows, out, count, height, width,
    FROM_OTHER_END: tl.constexpr, SIZE: tl.constexpr, C: tl.constexpr, BLOCK: tl.constexpr,
    PIXELS: tl.constexpr,
):  # fmt: skip
    """``out[p] = sum over o of weights[p, o] * rows[p + o]``, or with ``weights[p + o, -o]``."""
    pixel = tl.program_id(0).to(tl.int64) * PIXELS + tl.arange(0, PIXELS)
    start = tl.program_id(1) * BLOCK
    y, x = pixel // width % height, pixel % width
    total = tl.zeros((PIXELS, BLOCK), tl.float32)
    for offset in range(SIZE * SIZE):
        dy, dx = offset // SIZE - SIZE // 2, offset % SIZE - SIZE // 2
        inside = (y + dy >= 0) & (y + dy < height) & (x + dx >= 0) & (x + dx < width)
        inside &= pixel < count
        neighbour = pixel + dy * width + dx
        if FROM_OTHER_END:
            link = (neighbour + 1) * (SIZE * SIZE) - 1 - offset
        else:
            link = pixel * (SIZE * SIZE) + offset
        offsets, mask = _block(neighbour, inside, start, C, BLOCK)
        neighbours = tl.load(rows + offsets, mask, 0.0).to(tl.float32)
        total += tl.load(weights + link, inside, 0.0)[:, None] * neighbours
    offsets, mask = _block(pixel, pixel < count, start, C, BLOCK)
    tl.store(out + offsets, total, mask)


def forward(
    query: Tensor, key: Tensor, value: Tensor, size: int, two_way: bool, sharpness: float
) -> list[Tensor]:
    query, key, value = _channels_last(query, key, value)
    out = torch.empty_like(value)
    arguments = _window_arguments(query, key, value, size, two_way, sharpness)
    _forward[(_pixel_count(value),)](query, key, value, out, *arguments)
    return [out]


def backward(
    grad: Tensor, query: Tensor, key: Tensor, value: Tensor, size: int, two_way: bool, slope: float
) -> list[Tensor]:
    grad, query, key, value = _channels_last(grad, query, key, value)
    count, span = _pixel_count(value), 2 * size - 1
    shares = value.new_empty(count, size**2, dtype=torch.float32)
    grad_scores = value.new_zeros(count, span**2, dtype=torch.float32)
    arguments = _window_arguments(query, key, value, size, two_way, slope)
    _backward[(count,)](grad, query, key, value, shares, grad_scores, *arguments)
    return [
        _gathered(grad_scores, key, span, like=query, from_other_end=False),
        _gathered(grad_scores, query, span, like=key, from_other_end=True),
        _gathered(shares, grad, size, like=value, from_other_end=True),
    ]


def _channels_last(*maps: Tensor) -> list[Tensor]:
    return [x.contiguous(memory_format=torch.channels_last) for x in maps]


def _pixel_count(maps: Tensor) -> int:
    return maps.numel() // maps.shape[1]


def _window_arguments(
    query: Tensor, key: Tensor, value: Tensor, size: int, two_way: bool, sharpness: float
) -> tuple[float, ...]:
    # Triton's interpreter multiplies the bits of bfloat16 numbers as if they were integers.
    half_dtypes = [torch.float16] if INTERPRETING else [torch.float16, torch.bfloat16]
    half = query.dtype == key.dtype and query.dtype in half_dtypes
    positions = max(triton.next_power_of_2(size * size), 16)
    widths = query.shape[1], value.shape[1]
    return *value.shape[2:], float(sharpness), size, two_way, half, *widths, positions, 32


def _gathered(
    weights: Tensor, maps: Tensor, size: int, like: Tensor, from_other_end: bool
) -> Tensor:
    out, count, (channels, height, width) = torch.empty_like(like), len(weights), maps.shape[1:]
    block = 64

    def grid(settings: dict[str, int]) -> tuple[int, int]:
        return triton.cdiv(count, settings["PIXELS"]), triton.cdiv(channels, block)

    _neighbour_sum[grid](
        weights, maps, out, count, height, width, from_other_end, size, channels, block
    )
    return out
