"""DSRNet's aggregation: Zhai et al., "Deep Structure-Revealed Network", CVPR 2020."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from mmtex.layers.dsr import DSR
from mmtex.layers.levels import check_levels, global_average, resized


class FeaturePool(nn.Module):
    """Maps upsampled to the largest, concatenated and mixed by a 1 x 1 convolution.

    Convolving each first and summing is the same function, at a fraction of the cost.

    Args:
        in_channels: Each map's width.
        out_channels: That of the result.
    """

    def __init__(self, in_channels: Sequence[int], out_channels: int) -> None:
        super().__init__()
        self.in_channels = list(in_channels)
        self.conv = nn.Conv2d(sum(in_channels), out_channels, 1)

    def forward(self, maps: Sequence[Tensor]) -> Tensor:
        size = max([x.shape[2:] for x in maps])
        first, *rest = self.conv.weight.split(self.in_channels, 1)
        total = resized(nn.functional.conv2d(maps[0], first, self.conv.bias), size)
        for x, weight in zip(maps[1:], rest, strict=True):
            total = total + resized(nn.functional.conv2d(x, weight), size)
        return total


class DSRPooling(nn.Module):
    """Feature maps -> [B, C], where C is the last one's width::

        maps -> feature pool -> DSR -> average -> + the last map's average (spatial order)

    Args:
        in_channels: The width of each map.
        feature_pool: Without it, DSR takes the last map alone.
        spatial_order: Whether to add the last map's average.
        **options: Those of `DSR`. With neither ``pcm`` nor ``dlm`` there is no block. Its
            ``initial_scale`` is 0.25, since a block that starts shut is hardly ever used.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        feature_pool: bool = True,
        spatial_order: bool = True,
        **options: Any,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels = tuple(in_channels), in_channels[-1]
        self.spatial_order = spatial_order
        self.pool = FeaturePool(in_channels, self.out_channels) if feature_pool else None
        # A quarter of the width, in steps of 8, keeps the block cheap beside a small backbone.
        options.setdefault("channels", min(256, max(self.out_channels // 32, 1) * 8))
        options.setdefault("initial_scale", 0.25)
        has_block = options.get("pcm", True) or options.get("dlm", True)
        self.dsr = DSR(self.out_channels, **options) if has_block else nn.Identity()

    def forward(self, maps: Sequence[Tensor]) -> Tensor:
        check_levels("DSRPooling", maps, self.in_channels)
        refined = self.dsr(maps[-1] if self.pool is None else self.pool(maps))
        # The gradient of `mean` is a broadcast, which sends batch norm's down a slow path.
        structure = nn.functional.avg_pool2d(refined, list(map(int, refined.shape[2:]))).flatten(1)
        return structure + global_average(maps[-1]) if self.spatial_order else structure
