"""The ops as their equations read, on unfolded windows.

They are slow and need window-sized memory. The tests take them as the oracle and the benchmarks
as the baseline, so they share no code with the ops.
"""

import torch
import torch.nn.functional as F
from torch import Tensor


def _windows(maps: Tensor, size: int) -> Tensor:
    """[B, C, H, W] -> [B, C, size * size, H * W], zero outside the map."""
    return F.unfold(maps, size, padding=size // 2).unflatten(1, (maps.shape[1], -1))


def capture_primitives(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    directions, gates, size, _ = bias.shape
    centres = query.flatten(2)[:, None, :, None]
    distances = _windows(key, size)[:, None] + bias.flatten(2)[..., None] - centres
    gate = torch.sigmoid(-(distances**2))  # [B, D, G, offsets, pixels]
    values = _windows(value, size).unflatten(1, (gates, -1))  # [B, G, C / G, offsets, pixels]
    out = (gate[:, :, :, None] * values[:, None]).sum(4) / size**2
    return out.reshape(len(value), directions, *value.shape[1:])


def dependence(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    kernel_size: int | None = 7,
    two_way: bool = True,
    sharpness: float = 1.0,
) -> Tensor:
    # A window this wide holds the whole map from every pixel.
    size = kernel_size or 2 * max(value.shape[2:]) - 1
    queries, keys, values, inside = (
        _windows(maps, size).permute(0, 3, 2, 1)  # [B, pixels, positions, channels]
        for maps in (query, key, value, torch.ones_like(value[:, :1]))
    )
    weights = (queries @ keys.mT).masked_fill(inside.mT == 0, -torch.inf).softmax(3)
    if two_way:
        weights = torch.sigmoid(sharpness * (weights - weights.mT))
    out = ((weights * inside) @ values).sum(2) / inside.sum(2)
    return out.mT.reshape(value.shape)
