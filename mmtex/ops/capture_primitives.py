"""Primitive capturing: eqs. 1 to 3 of Zhai et al., "Deep Structure-Revealed Network", CVPR 2020."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from mmtex.ops import backends, literal
from mmtex.ops.arguments import (
    check_attention_maps,
    check_floating,
    check_window,
    layout_of,
    working_dtype,
)
from mmtex.ops.operators import differentiable
from mmtex.ops.tiling import tiles

Tile = tuple[slice, ...]  # Images, gates and rows.


def capture_primitives(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    """Average each pixel's window once for each direction, gated by likeness to its centre.

    For direction d, pixel p and offset o, with key and value zero outside the map::

        gate_d(p, o) = sigmoid(-(key(p + o) + bias_d(o) - query(p)) ** 2)
        out_d(p)     = sum over o of gate_d(p, o) * value(p + o) / k ** 2

    Args:
        query: [B, G, H, W].
        key: [B, G, H, W].
        value: [B, C, H, W]. G must divide C: channel c uses gate ``c // (C / G)``.
        bias: [D, G, k, k], with k odd: the embedded map of each direction.

    Returns:
        [B, D, C, H, W], in the dtype and memory layout of ``value``.
    """
    check_attention_maps(query, key, value)
    check_floating(bias=bias)
    gates, channels = query.shape[1], value.shape[1]
    if channels % gates:
        raise ValueError(f"The {gates} gates must divide the {channels} channels of value.")
    if bias.ndim != 4 or not len(bias) or bias.shape[1:3] != (gates, bias.shape[3]):
        raise ValueError(f"bias must be [D, {gates}, k, k], got {tuple(bias.shape)}.")
    check_window("The window of bias", bias.shape[3])
    form = literal.capture_primitives if backends.requested() == "literal" else _apply
    return form(query, key, value, bias)


def _forward(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> list[Tensor]:
    """A tile's tensors have the axes [image, direction, gate, channel of it, offset, pixel]."""
    inputs = _Operands(query, key, value, bias)
    (out,) = _allocate(query, key, value, bias)
    for tile in inputs.tiles():
        gates = _gates(inputs.distances(tile))
        sums = _contract(gates, inputs.values.read(tile), dim=4)
        torch.div(sums, inputs.area, out=inputs.part_of_output(out, tile))
    return [out]


def _backward(grad: Tensor, *tensors: Tensor) -> list[Tensor]:
    inputs = _Operands(*tensors)
    grads = _Operands(*(torch.zeros_like(tensor) for tensor in tensors))
    for tile in inputs.tiles():
        grad_sums = inputs.part_of_output(grad, tile).to(inputs.dtype).contiguous()
        distances = inputs.distances(tile)
        gates = _gates(distances)
        grads.values.add(tile, _contract(gates, grad_sums, dim=1))
        grad_gates = _contract(grad_sums, inputs.values.read(tile), dim=3)
        slopes = gates.addcmul_(gates, gates, value=-1).mul_(distances)
        grads.add_distances(tile, grad_gates.mul_(slopes))
    # The constant factors were left out above: 1 / area, and -2 from the square.
    scale = -2 / inputs.area
    return [
        grads.queries.maps() * -scale,
        grads.keys.maps() * scale,
        grads.values.maps() / inputs.area,
        grads.bias.view_as(tensors[3]) * scale,
    ]


def empty_primitives(value: Tensor, directions: int) -> Tensor:
    """[B, D, C, H, W], laid out so that joining D and C gives a map in the layout of ``value``."""
    batch, channels, height, width = value.shape
    order = (0, 3, 4, 1, 2) if layout_of(value) == torch.channels_last else (0, 1, 2, 3, 4)
    shape = batch, directions, channels, height, width
    return torch.empty_permuted(shape, order, dtype=value.dtype, device=value.device)


def _allocate(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> list[Tensor]:
    return [empty_primitives(value, len(bias))]


_apply = differentiable(
    "capture_primitives",
    "Tensor query, Tensor key, Tensor value, Tensor bias",
    _forward,
    _backward,
    _allocate,
)


def _gates(distances: Tensor) -> Tensor:
    return torch.addcmul(distances.new_zeros(()), distances, distances, value=-1).sigmoid_()


def _contract(left: Tensor, right: Tensor, dim: int) -> Tensor:
    """``(left * right).sum(dim, keepdim=True)`` without the broadcast product."""
    (first, second), *rest = zip(left.split(1, dim), right.split(1, dim), strict=True)
    total = first * second
    for first, second in rest:
        total.addcmul_(first, second)
    return total


class _Operands:
    """The op's four arguments, or their gradients, addressed by tile."""

    def __init__(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> None:
        self.dtype = working_dtype(query, key, value, bias)
        self.shape = query.shape
        directions, gates, size, _ = bias.shape
        self.area = size * size
        self.queries = _Windows(query.to(self.dtype), gates, 1)
        self.keys = _Windows(key.to(self.dtype), gates, size)
        self.values = _Windows(value.to(self.dtype), gates, size)
        self.bias = bias.to(self.dtype).reshape(1, directions, gates, 1, self.area, 1)

    def tiles(self) -> Iterator[Tile]:
        directions, per_gate = self.bias.shape[1], self.values.padded.shape[2]
        per_pixel = max(directions * self.area, per_gate * self.area, directions * per_gate)
        return tiles(self.shape[:3], per_pixel * self.shape[3], self.bias.device)

    def distances(self, tile: Tile) -> Tensor:
        return (self.keys.read(tile) - self.queries.read(tile)) + self.bias[:, :, tile[1]]

    def add_distances(self, tile: Tile, grad: Tensor) -> None:
        """The transpose of `distances`, but for the sign of the queries."""
        self.bias[:, :, tile[1]] += grad.sum((0, 5), keepdim=True)
        shared = grad.sum(1, keepdim=True)
        self.keys.add(tile, shared)
        self.queries.add(tile, shared.sum(4, keepdim=True))

    def part_of_output(self, out: Tensor, tile: Tile) -> Tensor:
        images, gates, rows = tile
        by_gate = out.unflatten(2, (self.shape[1], -1))
        return by_gate[images, :, gates, :, rows].flatten(4).unsqueeze(4)


class _Windows:
    """A zero-padded copy of a map, with its channels grouped by gate."""

    def __init__(self, maps: Tensor, gates: int, size: int) -> None:
        self.size = size
        self.padded = F.pad(maps, [size // 2] * 4).contiguous().unflatten(1, (gates, -1))
        height, width = maps.shape[2:]
        # [image, gate, channel of the gate, dy, dx, row, column]
        self.shifts = self.padded.unfold(3, height, 1).unfold(4, width, 1)

    def maps(self) -> Tensor:
        return self.shifts[:, :, :, self.size // 2, self.size // 2].flatten(1, 2)

    def read(self, tile: Tile) -> Tensor:
        return self._shifts(tile).flatten(5).flatten(3, 4).unsqueeze(1)

    def add(self, tile: Tile, windows: Tensor) -> None:
        """The transpose of `read`. Shifts overlap, so they are added one at a time."""
        shifts = self._shifts(tile)
        targets = (shift for row in shifts.unbind(3) for shift in row.unbind(3))
        parts = windows.squeeze(1).unflatten(4, shifts.shape[5:]).unbind(3)
        for target, part in zip(targets, parts, strict=True):
            target.add_(part)

    def _shifts(self, tile: Tile) -> Tensor:
        images, gates, rows = tile
        return self.shifts[images, gates, :, :, :, rows]
