"""Upsampling in which each fine pixel chooses among the coarse cells around it.

The gate is that of DSR's primitive capturing module, taken across resolutions. Weighting an
upsampling by similarity is due to Lu et al., "SAPA", NeurIPS 2022.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from mmtex.ops.arguments import check_floating, check_window, working_dtype


def gated_upsample(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor, correction: Tensor | None = None
) -> Tensor:
    """Enlarge ``value`` r times. For a fine pixel p and the k x k cells c around its own::

        weight(p, c) = softmax over c of (bias - |key(c) - query(p)|^2) + correction
        out(p)       = sum over c of weight(p, c) * value(c)

    Beyond the map, its edge is repeated. The r x r pixels of a cell share their k x k neighbours,
    so each cell takes two small matrix products, and no pixel gets its own copy of them.

    Args:
        query: [B, D, r * h, r * w].
        key: [B, D, h, w].
        value: [B, C, h, w].
        bias: [r, r, k, k], for each place within a cell and each neighbour. k is odd.
        correction: The same shape. By default zero.

    Returns:
        [B, C, r * h, r * w] in the dtype of ``value``, with channels last.
    """
    _check_arguments(query, key, value, bias, correction)
    factor, size = int(bias.shape[0]), int(bias.shape[2])
    dtype = working_dtype(query, key, value, bias)
    with torch.autocast(value.device.type, enabled=False):
        queries = _by_cell(query.to(dtype), factor)  # [B, h, w, r * r, D]
        keys = _neighbours(key.to(dtype), size)  # [B, h, w, k * k, D]
        # |query|^2 is the same for every neighbour, so the softmax does not see it.
        scores = 2 * queries @ keys.transpose(3, 4) - keys.square().sum(4).unsqueeze(3)
        weights = _softmax_of_short_rows(scores + bias.reshape(factor**2, size**2))
        if correction is not None:
            weights = weights + correction.reshape(factor**2, size**2)
        cells = weights @ _neighbours(value.to(dtype), size)
    return _as_map(cells.to(value.dtype), factor)


def bilinear_weights(factor: int, size: int) -> Tensor:
    """The weights [r, r, k, k] that enlarge as ``interpolate`` does without ``align_corners``."""
    along_axis = (1 - neighbour_distances(factor, size)).clamp(min=0)
    return along_axis[:, None, :, None] * along_axis[None, :, None, :]


def neighbour_distances(factor: int, size: int) -> Tensor:
    """[r, k]: along one axis, how many cells lie between each fine pixel and each neighbour."""
    places = (torch.arange(factor, dtype=torch.float64) + 0.5) / factor - 0.5
    return (places[:, None] - (torch.arange(size) - size // 2)).abs()


def _by_cell(maps: Tensor, factor: int) -> Tensor:
    batch, channels, height, width = maps.shape
    pixels = maps.permute(0, 2, 3, 1)
    cells = pixels.reshape(batch, height // factor, factor, width // factor, factor, channels)
    return cells.transpose(2, 3).flatten(3, 4)


def _as_map(cells: Tensor, factor: int) -> Tensor:
    batch, height, width, _, channels = cells.shape
    rows = cells.reshape(batch, height, width, factor, factor, channels).transpose(2, 3)
    return rows.reshape(batch, height * factor, width * factor, channels).permute(0, 3, 1, 2)


def _neighbours(maps: Tensor, size: int) -> Tensor:
    height, width = maps.shape[2:]
    padded = F.pad(maps, [size // 2] * 4, mode="replicate").permute(0, 2, 3, 1).contiguous()
    rows = torch.stack([padded[:, :, at : at + width] for at in range(size)], 3)
    return torch.cat([rows[:, at : at + height] for at in range(size)], 3)


def _softmax_of_short_rows(scores: Tensor) -> Tensor:
    """torch vectorises a softmax along its own axis only if that is the last, and ours is short."""
    by_neighbour = scores.flatten(1, 3).transpose(1, 2).contiguous()
    return by_neighbour.softmax(1).transpose(1, 2).reshape(scores.shape)


def _check_arguments(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor, correction: Tensor | None
) -> None:
    check_floating(query=query, key=key, value=value, bias=bias)
    if bias.ndim != 4 or bias.shape[0] != bias.shape[1] or bias.shape[2] != bias.shape[3]:
        raise ValueError(f"bias must be [r, r, k, k], got {tuple(bias.shape)}.")
    check_window("The last axis of bias", bias.shape[3])
    if correction is not None and correction.shape != bias.shape:
        raise ValueError(f"correction must be {tuple(bias.shape)}, got {tuple(correction.shape)}.")
    factor = bias.shape[0]
    if (
        key.ndim != 4
        or query.shape != (*key.shape[:2], key.shape[2] * factor, key.shape[3] * factor)
        or (value.shape[0], *value.shape[2:]) != (key.shape[0], *key.shape[2:])
    ):
        raise ValueError(
            f"Expected query [B, D, {factor} h, {factor} w], key [B, D, h, w] and value "
            f"[B, C, h, w], got {tuple(query.shape)}, {tuple(key.shape)} and {tuple(value.shape)}."
        )
