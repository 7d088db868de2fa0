"""One program for each pixel holds its window's relations in registers, [P, P] with P >= k * k."""

import torch
import triton
import triton.language as tl
from torch import Tensor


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
    TWO_WAY: tl.constexpr, Q: tl.constexpr, P: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """r_ij and w_ij, both zero where i or j lies outside the map."""
    logits = tl.zeros((P, P), tl.float32)
    for start in range(0, Q, BLOCK):
        offsets, mask = _block(pixels, inside, start, Q, BLOCK)
        queries = tl.load(query + offsets, mask, 0.0).to(tl.float32)
        keys = tl.load(key + offsets, mask, 0.0).to(tl.float32)
        logits += tl.dot(queries, tl.trans(keys), input_precision="tf32x3")
    logits = tl.where(inside[None, :], logits, -float("inf"))
    powers = tl.exp(logits - tl.max(logits, 1)[:, None])
    paired = inside[:, None] & inside[None, :]
    relations = tl.where(paired, powers / tl.sum(powers, 1)[:, None], 0.0)
    weights = relations
    if TWO_WAY:
        weights = tl.where(paired, tl.sigmoid(sharpness * (relations - tl.trans(relations))), 0.0)
    return relations, weights


@triton.jit
def _forward(
    query, key, value, out, height, width, sharpness, SIZE: tl.constexpr, TWO_WAY: tl.constexpr,
    Q: tl.constexpr, C: tl.constexpr, P: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    pixel, pixels, inside = _window(height, width, SIZE, P)
    _, weights = _relate(query, key, pixels, inside, sharpness, TWO_WAY, Q, P, BLOCK)
    shares = tl.sum(weights, 0) / tl.sum(inside.to(tl.float32), 0)
    for start in range(0, C, BLOCK):
        offsets, mask = _block(pixels, inside, start, C, BLOCK)
        values = tl.load(value + offsets, mask, 0.0).to(tl.float32)
        channel = start + tl.arange(0, BLOCK)
        tl.store(out + (pixel * C + channel), tl.sum(shares[:, None] * values, 0), channel < C)


@triton.jit
def _backward(
    grad, query, key, value, grad_query, grad_key, grad_value, height, width, sharpness,
    SIZE: tl.constexpr, TWO_WAY: tl.constexpr,
    Q: tl.constexpr, C: tl.constexpr, P: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    pixel, pixels, inside = _window(height, width, SIZE, P)
    relations, weights = _relate(query, key, pixels, inside, sharpness, TWO_WAY, Q, P, BLOCK)
    count = tl.sum(inside.to(tl.float32), 0)
    shares = tl.sum(weights, 0) / count
    pull = tl.zeros((P,), tl.float32)  # The gradient of w_ij, which is the same for every i.
    for start in range(0, C, BLOCK):
        offsets, mask = _block(pixels, inside, start, C, BLOCK)
        channel = start + tl.arange(0, BLOCK)
        grads = tl.load(grad + (pixel * C + channel), channel < C, 0.0).to(tl.float32)[None, :]
        pull += tl.sum(tl.load(value + offsets, mask, 0.0).to(tl.float32) * grads, 1) / count
        tl.atomic_add(grad_value + offsets, shares[:, None] * grads, mask, sem="relaxed")

    if TWO_WAY:  # r_ij raises w_ij and lowers w_ji by as much.
        grad_logits = (
            relations * sharpness * weights * (1 - weights) * (pull[None, :] - pull[:, None])
        )
    else:
        grad_logits = relations * pull[None, :]
    grad_logits -= relations * tl.sum(grad_logits, 1)[:, None]
    for start in range(0, Q, BLOCK):
        offsets, mask = _block(pixels, inside, start, Q, BLOCK)
        queries = tl.load(query + offsets, mask, 0.0).to(tl.float32)
        keys = tl.load(key + offsets, mask, 0.0).to(tl.float32)
        grad_queries = tl.dot(grad_logits, keys, input_precision="tf32x3")
        grad_keys = tl.dot(tl.trans(queries), grad_logits, input_precision="tf32x3")
        tl.atomic_add(grad_query + offsets, grad_queries, mask, sem="relaxed")
        tl.atomic_add(grad_key + offsets, tl.trans(grad_keys), mask, sem="relaxed")


def forward(query: Tensor, key: Tensor, value: Tensor, *options: float) -> list[Tensor]:
    inputs = _by_pixel(query, key, value)
    out = torch.empty_like(inputs[2])
    _launch(_forward, [*inputs, out], query, value, *options)
    return [out.permute(0, 3, 1, 2)]


def backward(
    grad: Tensor, query: Tensor, key: Tensor, value: Tensor, *options: float
) -> list[Tensor]:
    inputs = _by_pixel(grad, query, key, value)
    grads = [x.new_zeros(x.shape, dtype=torch.float32) for x in inputs[1:]]
    _launch(_backward, [*inputs, *grads], query, value, *options)
    return [x.permute(0, 3, 1, 2) for x in grads]


def _by_pixel(*maps: Tensor) -> list[Tensor]:
    return [x.permute(0, 2, 3, 1).contiguous() for x in maps]


def _launch(
    kernel: triton.KernelInterface,
    tensors: list[Tensor],
    query: Tensor,
    value: Tensor,
    *options: float,
) -> None:
    (batch, channels, height, width), (size, two_way, sharpness) = value.shape, options
    positions = max(triton.next_power_of_2(size * size), 16)
    kernel[(batch * height * width,)](
        *tensors, height, width, float(sharpness), size, two_way, query.shape[1], channels,
        positions, 32, num_warps=8 if positions > 64 else 4, num_stages=1,
    )  # fmt: skip
