"""One program holds a tile [direction, pixel, gate, channel of the gate], and walks the window.

It reads and writes either memory layout in place, so a channels-last model transposes nothing.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from mmtex.ops.arguments import layout_of
from mmtex.ops.capture_primitives import empty_primitives
from mmtex.ops.triton.tuning import autotuned


@triton.jit
def _offsets(image, channel, pixel, area, CHANNELS: tl.constexpr, CHANNELS_LAST: tl.constexpr):
    if CHANNELS_LAST:
        offsets = (image * area + pixel) * CHANNELS + channel
    else:
        offsets = (image * CHANNELS + channel) * area + pixel
    return offsets


@autotuned(
    [
        triton.Config({"PAIRS": pairs}, num_warps=warps, num_stages=1)
        for pairs, warps in ((32, 4), (64, 8))
    ],
    key=["BACKWARD", "CHANNELS_LAST", "SIZE", "D", "G", "C"],
    accumulated=["grad_query", "grad_key", "grad_value", "grad_bias"],
)
@triton.jit
def _pass(
    query, key, value, bias, out, grad_query, grad_key, grad_value, grad_bias, height, width,
    BACKWARD: tl.constexpr, CHANNELS_LAST: tl.constexpr, SIZE: tl.constexpr,
    D: tl.constexpr, G: tl.constexpr, C: tl.constexpr,
    BLOCK_D: tl.constexpr, BLOCK_G: tl.constexpr, BLOCK_C: tl.constexpr, PAIRS: tl.constexpr,
):  # fmt: skip
    """Forward writes ``out``. Backward reads it as the result's gradient.

    A tile has ``PAIRS`` pairs of a pixel and a gate.
    """
    BLOCK_P: tl.constexpr = PAIRS // BLOCK_G
    area = tl.full((), 1, tl.int64) * height * width
    runs, chunks = (area + BLOCK_P - 1) // BLOCK_P, (C // G + BLOCK_C - 1) // BLOCK_C
    run, part = tl.program_id(0).to(tl.int64), tl.program_id(1).to(tl.int64)
    image = run // runs
    direction = tl.arange(0, BLOCK_D).to(tl.int64)[:, None, None, None]
    pixel = run % runs * BLOCK_P + tl.arange(0, BLOCK_P)[None, :, None, None]
    gate = part // chunks * BLOCK_G + tl.arange(0, BLOCK_G)[None, None, :, None]
    member = part % chunks * BLOCK_C + tl.arange(0, BLOCK_C)[None, None, None, :]
    channel = gate * (C // G) + member
    has_centre, has_bias = (pixel < area) & (gate < G), (direction < D) & (gate < G)
    row, column = pixel // width, pixel % width

    centre = _offsets(image, gate, pixel, area, G, CHANNELS_LAST)
    out_offsets = _offsets(image, direction * C + channel, pixel, area, D * C, CHANNELS_LAST)
    has_out = has_centre & (direction < D) & (member < C // G)
    queries = tl.load(query + centre, has_centre, 0.0).to(tl.float32)
    tile = tl.zeros((BLOCK_D, BLOCK_P, BLOCK_G, BLOCK_C), tl.float32)
    grad_queries = tl.zeros((1, BLOCK_P, BLOCK_G, 1), tl.float32)
    if BACKWARD:
        tile = tl.load(out + out_offsets, has_out, 0.0).to(tl.float32) / (SIZE * SIZE)

    for offset in range(SIZE * SIZE):
        y, x = row + offset // SIZE - SIZE // 2, column + offset % SIZE - SIZE // 2
        has_key = has_centre & (y >= 0) & (y < height) & (x >= 0) & (x < width)
        has_value = has_key & (member < C // G)
        key_offsets = _offsets(image, gate, y * width + x, area, G, CHANNELS_LAST)
        value_offsets = _offsets(image, channel, y * width + x, area, C, CHANNELS_LAST)
        bias_offsets = (direction * G + gate) * (SIZE * SIZE) + offset
        keys = tl.load(key + key_offsets, has_key, 0.0).to(tl.float32)
        biases = tl.load(bias + bias_offsets, has_bias, 0.0).to(tl.float32)
        values = tl.load(value + value_offsets, has_value, 0.0).to(tl.float32)
        distances = keys - queries + biases
        closeness = tl.exp(-distances * distances)
        gates = closeness / (1 + closeness)
        if BACKWARD:
            pull = tl.sum(tile * values, 3, keep_dims=True) * gates * (1 - gates) * -2 * distances
            grad_values = tl.sum(tile * gates, 0, keep_dims=True)
            grad_biases = tl.sum(pull, 1, keep_dims=True)
            grad_keys = tl.sum(pull, 0, keep_dims=True)
            tl.atomic_add(grad_value + value_offsets, grad_values, has_value, sem="relaxed")
            tl.atomic_add(grad_bias + bias_offsets, grad_biases, has_bias, sem="relaxed")
            tl.atomic_add(grad_key + key_offsets, grad_keys, has_key, sem="relaxed")
            grad_queries -= grad_keys
        else:
            tile += gates * values

    if BACKWARD:
        tl.atomic_add(grad_query + centre, grad_queries, has_centre, sem="relaxed")
    else:
        tl.store(out + out_offsets, tile / (SIZE * SIZE), has_out)


def forward(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> list[Tensor]:
    out = empty_primitives(value, len(bias))
    _launch(_in_one_layout(query, key, value, bias), out, None)
    return [out]


def backward(grad: Tensor, *given: Tensor) -> list[Tensor]:
    inputs = _in_one_layout(*given)
    grads = [torch.zeros_like(x, dtype=torch.float32) for x in inputs]
    _launch(inputs, grad.flatten(1, 2).contiguous(memory_format=layout_of(inputs[2])), grads)
    return grads


def _in_one_layout(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> list[Tensor]:
    maps = [x.contiguous(memory_format=layout_of(value)) for x in (query, key, value)]
    return [*maps, bias.contiguous()]


def _launch(inputs: list[Tensor], out: Tensor, grads: list[Tensor] | None) -> None:
    batch, channels, height, width = inputs[2].shape
    directions, gates, size, _ = inputs[3].shape
    channels_last = layout_of(inputs[2]) == torch.channels_last
    # A tile is long in the direction in which memory runs.
    block_gates = min(triton.next_power_of_2(gates), 8) if channels_last else 1
    block_channels = min(triton.next_power_of_2(channels // gates), 8)
    parts = triton.cdiv(gates, block_gates) * triton.cdiv(channels // gates, block_channels)

    def grid(settings: dict[str, int]) -> tuple[int, int]:
        return batch * triton.cdiv(height * width, settings["PAIRS"] // block_gates), parts

    unused = [out.new_empty(1)] * 4
    _pass[grid](
        *inputs, out, *(grads or unused), height, width,
        grads is not None, channels_last, size, directions, gates, channels,
        triton.next_power_of_2(directions), block_gates, block_channels,
    )  # fmt: skip
