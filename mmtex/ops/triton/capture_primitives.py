"""One program holds a tile [direction, channel, pixel] of one gate, and walks the window."""

import torch
import triton
import triton.language as tl
from torch import Tensor


@triton.jit
def _place(
    height, width, D: tl.constexpr, G: tl.constexpr, C: tl.constexpr,
    BLOCK_D: tl.constexpr, BLOCK_C: tl.constexpr, BLOCK_P: tl.constexpr,
):  # fmt: skip
    """Where this program's tile lies: its pixels, and the starts of its maps in each tensor."""
    area = tl.full((), 1, tl.int64) * height * width
    program = tl.program_id(0).to(tl.int64)
    runs, chunks = (area + BLOCK_P - 1) // BLOCK_P, (C // G + BLOCK_C - 1) // BLOCK_C
    pixel = program % runs * BLOCK_P + tl.arange(0, BLOCK_P)
    member = program // runs % chunks * BLOCK_C + tl.arange(0, BLOCK_C)
    gate, image = program // runs // chunks % G, program // runs // chunks // G
    direction, channel = tl.arange(0, BLOCK_D).to(tl.int64), gate * (C // G) + member
    out = ((image * D + direction)[:, None] * C + channel[None, :]) * area
    exists = (direction < D)[:, None] & (member < C // G)[None, :]
    out_offsets = out[:, :, None] + pixel[None, None, :]
    out_mask = exists[:, :, None] & (pixel < area)[None, None, :]
    starts = (image * G + gate) * area, (image * C + channel) * area, direction * G + gate
    return pixel, pixel < area, member < C // G, direction < D, starts, out_offsets, out_mask


@triton.jit
def _neighbours(pixel, has_pixel, offset, height, width, SIZE: tl.constexpr):
    y, x = pixel // width + offset // SIZE - SIZE // 2, pixel % width + offset % SIZE - SIZE // 2
    return y * width + x, has_pixel & (y >= 0) & (y < height) & (x >= 0) & (x < width)


@triton.jit
def _pass(
    query, key, value, bias, out, grad_query, grad_key, grad_value, grad_bias, height, width,
    BACKWARD: tl.constexpr, SIZE: tl.constexpr, D: tl.constexpr, G: tl.constexpr, C: tl.constexpr,
    BLOCK_D: tl.constexpr, BLOCK_C: tl.constexpr, BLOCK_P: tl.constexpr,
):  # fmt: skip
    """Forward writes ``out``. Backward reads it as the result's gradient."""
    pixel, has_pixel, has_channel, has_direction, starts, out_offsets, out_mask = _place(
        height, width, D, G, C, BLOCK_D, BLOCK_C, BLOCK_P
    )
    gate_start, value_starts, bias_rows = starts
    queries = tl.load(query + (gate_start + pixel), has_pixel, 0.0).to(tl.float32)
    tile = tl.zeros((BLOCK_D, BLOCK_C, BLOCK_P), tl.float32)
    grad_queries = tl.zeros((BLOCK_P,), tl.float32)
    if BACKWARD:
        tile = tl.load(out + out_offsets, out_mask, 0.0).to(tl.float32) / (SIZE * SIZE)

    for offset in range(SIZE * SIZE):
        neighbour, inside = _neighbours(pixel, has_pixel, offset, height, width, SIZE)
        key_offsets, bias_offsets = gate_start + neighbour, bias_rows * (SIZE * SIZE) + offset
        value_offsets = value_starts[:, None] + neighbour[None, :]
        value_mask = has_channel[:, None] & inside[None, :]
        keys = tl.load(key + key_offsets, inside, 0.0).to(tl.float32)
        biases = tl.load(bias + bias_offsets, has_direction, 0.0).to(tl.float32)
        values = tl.load(value + value_offsets, value_mask, 0.0).to(tl.float32)[None, :, :]
        distances = (keys - queries)[None, :] + biases[:, None]
        closeness = tl.exp(-distances * distances)
        gates = closeness / (1 + closeness)
        if BACKWARD:
            pull = tl.sum(tile * values, 1) * gates * (1 - gates) * -2 * distances
            grad_values = tl.sum(tile * gates[:, None, :], 0)
            tl.atomic_add(grad_value + value_offsets, grad_values, value_mask, sem="relaxed")
            tl.atomic_add(grad_bias + bias_offsets, tl.sum(pull, 1), has_direction, sem="relaxed")
            tl.atomic_add(grad_key + key_offsets, tl.sum(pull, 0), inside, sem="relaxed")
            grad_queries -= tl.sum(pull, 0)
        else:
            tile += gates[:, None, :] * values

    if BACKWARD:
        tl.atomic_add(grad_query + (gate_start + pixel), grad_queries, has_pixel, sem="relaxed")
    else:
        tl.store(out + out_offsets, tile / (SIZE * SIZE), out_mask)


def forward(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> list[Tensor]:
    out = value.new_empty(len(value), len(bias), *value.shape[1:])
    _launch([query, key, value, bias], out, None)
    return [out]


def backward(grad: Tensor, *inputs: Tensor) -> list[Tensor]:
    grads = [x.new_zeros(x.shape, dtype=torch.float32) for x in inputs]
    _launch(list(inputs), grad.contiguous(), grads)
    return grads


def _launch(inputs: list[Tensor], out: Tensor, grads: list[Tensor] | None) -> None:
    batch, channels, height, width = inputs[2].shape
    directions, gates, size, _ = inputs[3].shape
    members, pixels = min(triton.next_power_of_2(channels // gates), 8), 64
    chunks = triton.cdiv(channels // gates, members)
    _pass[(batch * gates * chunks * triton.cdiv(height * width, pixels),)](
        *(x.contiguous() for x in inputs), out, *(grads or (None,) * 4), height, width,
        grads is not None, size, directions, gates, channels,
        triton.next_power_of_2(directions), members, pixels, num_stages=1,
    )  # fmt: skip
