"""CLASS: Chen et al., "Deep Texture Recognition via Exploiting Cross-Layer Statistical
Self-Similarity", CVPR 2021."""

from collections.abc import Sequence
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmtex.layers.levels import check_levels, resized
from mmtex.layers.pointwise import NormLayer
from mmtex.layers.soft_histogram import SoftHistogram
from mmtex.ops import box_counting_dimension
from mmtex.ops.box_counting_dimension import check_box_counting

# Dimensions lie near 2.5 +- 0.1. Standardising them roughly changes nothing after the batch norm,
# but its running statistics then start near the truth, which a short run needs.
TYPICAL_DIMENSION, TYPICAL_SPREAD = 2.5, 0.1


class CLASS(nn.Module):
    """Feature maps from several depths -> histograms of their fractal dimension, [B, 40 L]::

        taps -> Z channels each -> one size -> box counting -> L maps -> norm -> soft histograms

    The norm is not in the paper. Dimensions vary so little that without it all fall into one bin.

    Args:
        in_channels: The width of each tap.
        channels: Z.
        maps: L. By default one for each 512 channels of the last tap, as in the paper.
        bins: The bins of each histogram.
        window: The side of the window in which boxes are counted.
        scales: The sides of the cells.
        integer: Count whole boxes.
        statistic: ``mean`` is the paper's ablation: the window's mean in place of its dimension.
        norm_layer: Makes a batch norm from a number of channels.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        channels: int = 16,
        maps: int | None = None,
        *,
        bins: int = 8,
        window: int = 7,
        scales: Sequence[int] = (1, 2, 3, 4),
        integer: bool = False,
        statistic: Literal["dimension", "mean"] = "dimension",
        norm_layer: NormLayer = nn.BatchNorm2d,
    ) -> None:
        super().__init__()
        if isinstance(in_channels, int) or len(in_channels) < 2:
            raise ValueError(f"CLASS compares two taps or more, but in_channels is {in_channels}.")
        if statistic not in ("dimension", "mean"):
            raise ValueError(f"statistic must be 'dimension' or 'mean', got {statistic!r}.")
        check_box_counting(window, scales)
        maps = max(in_channels[-1] // 512, 1) if maps is None else maps
        self.in_channels = tuple(in_channels)
        self.window, self.scales, self.integer = window, tuple(scales), integer
        self.statistic = statistic
        self.reduce = nn.ModuleList(nn.Conv2d(width, channels, 1) for width in in_channels)
        self.refine = nn.Conv2d(channels, maps, 1, bias=False)
        self.norm = norm_layer(maps)
        self.histogram = SoftHistogram(maps, bins)
        self.out_channels = self.histogram.out_channels

    def forward(self, taps: Sequence[Tensor]) -> Tensor:
        return self.histogram(self.refined(taps))

    def refined(self, taps: Sequence[Tensor]) -> Tensor:
        """What the histograms count, [B, L, H, W]."""
        statistics = self.local_statistics(taps)
        with torch.autocast(statistics.device.type, enabled=False):
            if self.statistic == "dimension":
                statistics = (statistics - TYPICAL_DIMENSION) / TYPICAL_SPREAD
            return self.norm(self.refine(statistics.to(self.refine.weight.dtype)).contiguous())

    def local_statistics(self, taps: Sequence[Tensor]) -> Tensor:
        """The dimension, or the mean, around each pixel of the largest tap: [B, Z, H, W]."""
        check_levels("CLASS", taps, self.in_channels)
        size = max([tap.shape[2:] for tap in taps])
        layers = [
            resized(reduce(tap).contiguous(memory_format=torch.channels_last), size).movedim(1, -1)
            for reduce, tap in zip(self.reduce, taps, strict=True)
        ]
        stack = torch.stack(layers).permute(1, 4, 0, 2, 3)  # The layout that the op works in.
        if self.statistic == "mean":
            padded = F.pad(stack.mean(2), [self.window // 2] * 4, mode="replicate")
            return F.avg_pool2d(padded, self.window, stride=1)
        return box_counting_dimension(stack, self.window, self.scales, integer=self.integer)
