"""Working with feature maps from several depths of a backbone."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from mmtex.ops.arguments import layout_of


def check_levels(owner: str, maps: Sequence[Tensor], widths: Sequence[int]) -> None:
    if [x.shape[1] if x.ndim == 4 else None for x in maps] != list(widths):
        raise ValueError(
            f"{owner} was built with in_channels={list(widths)}, so it takes one [B, C, H, W] map "
            f"of each width, but it got {[list(x.shape) for x in maps]}."
        )


def resized(maps: Tensor, size: Sequence[int]) -> Tensor:
    return maps if maps.shape[2:] == tuple(size) else F.interpolate(maps, size, mode="bilinear")


def global_average(maps: Tensor) -> Tensor:
    """[B, C, H, W] -> [B, C]. The gradient of a plain mean would be channels first."""
    if layout_of(maps) == torch.channels_last:
        return maps.permute(0, 2, 3, 1).mean((1, 2))
    return maps.mean((2, 3))
