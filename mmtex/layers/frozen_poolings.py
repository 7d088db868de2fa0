"""Poolings of several stages that have nothing to train, for frozen backbones."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmtex.layers.levels import check_levels, resized
from mmtex.ops.arguments import working_dtype


class StagePooling(nn.Module):
    """Each map's average, standardised over its channels, side by side: -> [B, sum of widths].

    Args:
        in_channels: Each map's width.
    """

    def __init__(self, in_channels: Sequence[int]) -> None:
        super().__init__()
        self.in_channels, self.out_channels = tuple(in_channels), sum(in_channels)

    def forward(self, maps: Sequence[Tensor]) -> Tensor:
        check_levels("StagePooling", maps, self.in_channels)
        means = [x.to(working_dtype(x)).mean((2, 3)) for x in maps]
        return torch.cat([F.layer_norm(x, [int(x.shape[1])]) for x in means], 1)


class RADAMPooling(nn.Module):
    """Scabini et al., "RADAM: Texture Recognition through Randomized Aggregated Encoding of Deep
    Activation Maps", 2023: -> [B, sum of widths].

    The maps are normalised, resized to the middle one and stacked as X [z, N], with a position
    code. For each of a few fixed vectors a, ``g = sigmoid(a X)``, and the result sums the
    least-squares decoders ``X g / (g . g)``.

    Args:
        in_channels: Each map's width.
        encoders: How many fixed vectors there are.
    """

    encoders: Tensor

    def __init__(self, in_channels: Sequence[int], encoders: int = 4) -> None:
        super().__init__()
        self.in_channels, self.out_channels = tuple(in_channels), sum(in_channels)
        draws = [1]
        while len(draws) < encoders * self.out_channels:
            draws.append((75 * draws[-1] + 74) % 65537)
        vectors = torch.tensor(draws, dtype=torch.float32).view(encoders, -1)
        centred = vectors - vectors.mean(1, keepdim=True)
        self.register_buffer("encoders", F.normalize(centred), persistent=False)

    def forward(self, maps: Sequence[Tensor]) -> Tensor:
        check_levels("RADAMPooling", maps, self.in_channels)
        with torch.autocast(maps[0].device.type, enabled=False):
            return self._encode([x.to(working_dtype(x)) for x in maps])

    def _encode(self, maps: Sequence[Tensor]) -> Tensor:
        size = maps[min(round(len(maps) / 2), len(maps) - 1)].shape[2:]
        units = [x / x.square().sum((2, 3), keepdim=True).clamp(min=1e-24).sqrt() for x in maps]
        stack = torch.cat([resized(x, size) for x in units], 1)
        stack = (stack + _position_code(stack)).flatten(2)
        hidden = torch.sigmoid(self.encoders @ stack)
        return (
            stack @ (hidden / hidden.square().sum(2, keepdim=True)).sum(1).unsqueeze(2)
        ).squeeze(2)


def _position_code(maps: Tensor) -> Tensor:
    """[z, H, W]: sines and cosines in turn, of the column in one half and the row in the other."""
    channels, height, width = maps.shape[1:]
    half = -(-channels // 4) * 2
    rates = 10000 ** -(torch.arange(0, half, 2).to(maps) / half)

    def code(length: int) -> Tensor:
        angles = rates.unsqueeze(1) * torch.arange(length).to(maps)
        return torch.stack([angles.sin(), angles.cos()], 1).flatten(0, 1)

    halves = code(width).unsqueeze(1), code(height).unsqueeze(2)
    return torch.cat([x.expand(-1, height, width) for x in halves])[:channels]
