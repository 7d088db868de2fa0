"""The primitive capturing module (PCM) of "Deep Structure-Revealed Network", CVPR 2020."""

import torch
from torch import Tensor, nn

from mmtex.ops import capture_primitives
from mmtex.ops.arguments import check_window


def direction_maps(directions: int, kernel_size: int) -> Tensor:
    """Ramps from -1 to 1, as [D, 1, k, k]: vertical, horizontal, then the diagonals, in pairs."""
    if directions not in (2, 4, 8):
        raise ValueError(f"directions must be 2, 4 or 8, got {directions}.")
    check_window("The PCM's kernel size", kernel_size)
    radius = kernel_size // 2
    ramp = torch.arange(-radius, radius + 1) / max(radius, 1)
    v, u = torch.meshgrid(ramp, ramp, indexing="ij")
    maps = [sign * axis for axis in (v, u, (u + v) / 2, (u - v) / 2) for sign in (1, -1)]
    return torch.stack(maps[:directions]).unsqueeze(1)


class PrimitiveCapturing(nn.Module):
    """[B, C, H, W] -> one candidate primitive for each direction, [B, D, C, H, W].

    The paper's f_p and f_center are taken as linear. A direction's embedded map then only adds a
    bias to the keys, and all directions share one key convolution.

    Args:
        channels: C.
        gates: How many gates the channels share; one for every 8 channels by default.
        directions: D: 2, 4 or 8.
        kernel_size: The side of the window.
    """

    maps: Tensor

    def __init__(
        self, channels: int, gates: int | None = None, directions: int = 8, kernel_size: int = 3
    ) -> None:
        super().__init__()
        gates = max(channels // 8, 1) if gates is None else gates
        if gates < 1 or channels % gates:
            raise ValueError(f"gates={gates} must divide channels={channels}: set either one.")
        self.register_buffer("maps", direction_maps(directions, kernel_size), persistent=False)
        self.query = nn.Conv2d(channels, gates, 1)
        self.key = nn.Conv2d(channels, gates, 1)
        self.embed = nn.Sequential(nn.Conv2d(1, gates, 1), nn.ReLU(), nn.Conv2d(gates, gates, 1))

    def forward(self, x: Tensor) -> Tensor:
        return capture_primitives(self.query(x), self.key(x), x, self.embed(self.maps))
