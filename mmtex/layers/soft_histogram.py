"""The soft histogram of "Cross-Layer Statistical Self-Similarity", CVPR 2021, eq. 7."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmtex.ops.arguments import working_dtype


class SoftHistogram(nn.Module):
    """[B, L, H, W] -> each map's histogram over the whole and its quarters, [B, L * K * 5].

    A value y belongs to bin k by the softmax over k of ``-(sharpness_k * (y - centre_k)) ** 2``.
    The paper sums over pixels. This takes the mean, so that the input's size does not matter.

    Args:
        channels: L.
        bins: K. They start evenly spread over the range of a standardised input.
    """

    def __init__(self, channels: int, bins: int = 8) -> None:
        super().__init__()
        if bins < 2:
            raise ValueError(f"A histogram needs two bins or more, got {bins}.")
        spacing = 4 / bins
        centres = (torch.arange(bins) + 0.5) * spacing - 2
        self.centres = nn.Parameter(centres.repeat(channels, 1))
        self.sharpness = nn.Parameter(torch.full((channels, bins), 1 / spacing))
        self.out_channels = channels * bins * 5

    def memberships(self, maps: Tensor) -> Tensor:
        """[B, L * K, H, W], in float32 or more."""
        values = maps.to(working_dtype(maps)).contiguous().unsqueeze(2)
        distances = (values - self.centres[..., None, None]) * self.sharpness[..., None, None]
        return (-distances * distances).softmax(2).flatten(1, 2)

    def forward(self, maps: Tensor) -> Tensor:
        shares = self.memberships(maps)
        whole, quarters = shares.mean((2, 3)), F.adaptive_avg_pool2d(shares, 2)
        return torch.cat([whole.unsqueeze(2), quarters.flatten(2)], 2).flatten(1)
