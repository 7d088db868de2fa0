"""The poolings that both papers compare with. Each maps [B, C, H, W] to [B, out_channels]."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmtex.layers.encoding import Encoding
from mmtex.layers.levels import global_average
from mmtex.layers.pointwise import pointwise
from mmtex.layers.soft_histogram import SoftHistogram
from mmtex.ops.arguments import working_dtype

# The papers normalise to length 1, and the next linear layer absorbs any other. At 1 it would learn
# hundreds of times more slowly than after an average, and no one recipe could train all poolings.
LENGTH = 16


class AveragePooling(nn.Module):
    """The mean over positions.

    Args:
        in_channels: The map's width.
    """

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.out_channels = in_channels

    def forward(self, x: Tensor) -> Tensor:
        return global_average(x)


def l2_normalised(features: Tensor) -> Tensor:
    return F.normalize(features.flatten(1), dim=1) * LENGTH


class BilinearPooling(nn.Module):
    """Lin et al., "Bilinear CNN Models", ICCV 2015: the mean of x x^T, signed root, L2 norm.

    Args:
        in_channels: The map's width.
    """

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.out_channels = in_channels**2

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            pixels = x.flatten(2).to(working_dtype(x))
            moments = pixels @ pixels.mT / pixels.shape[2]
            # The root's slope is infinite at 0, where many products lie after a ReLU.
            roots = moments * (moments.abs() + 1e-5).rsqrt()
            return l2_normalised(roots)


class DeepTENPooling(nn.Module):
    """Zhang et al., "Deep TEN: Texture Encoding Network", CVPR 2017.

    Args:
        in_channels: The map's width.
        channels: What it is reduced to before the encoding.
        codewords: The size of the dictionary.
    """

    def __init__(self, in_channels: int, channels: int = 128, codewords: int = 32) -> None:
        super().__init__()
        self.reduce = pointwise(in_channels, channels, nn.BatchNorm2d)
        self.encode = Encoding(channels, codewords)
        self.out_channels = channels * codewords

    def forward(self, x: Tensor) -> Tensor:
        return l2_normalised(self.encode(self.reduce(x)))


class DEPPooling(nn.Module):
    """Xue et al., "Deep Texture Manifold for Ground Terrain Recognition", CVPR 2018.

    Args:
        in_channels: The map's width.
        channels: The width of each of the two branches that are multiplied.
        codewords: The size of the dictionary.
    """

    def __init__(self, in_channels: int, channels: int = 64, codewords: int = 8) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.BatchNorm2d(in_channels), Encoding(in_channels, codewords))
        self.texture = nn.Linear(codewords * in_channels, channels)
        self.average = nn.Sequential(
            nn.Linear(in_channels, channels, bias=False), nn.BatchNorm1d(channels)
        )
        self.out_channels = 2 * channels
        self.mix = nn.Linear(channels**2, self.out_channels)

    def forward(self, x: Tensor) -> Tensor:
        texture = self.texture(l2_normalised(self.encode(x)))
        products = self.average(global_average(x)).unsqueeze(2) * texture.unsqueeze(1)
        return l2_normalised(self.mix(l2_normalised(products)))


class HistNetPooling(nn.Module):
    """Peeples et al., "Histogram Layers for Texture Analysis", 2021: local histograms on a
    2 x 2 grid, beside the normalised average.

    Args:
        in_channels: The map's width.
        bins: In each histogram.
    """

    def __init__(self, in_channels: int, bins: int = 4) -> None:
        super().__init__()
        channels = max(in_channels // (4 * bins), 1)
        self.reduce = nn.Conv2d(in_channels, channels, 1, bias=False)
        self.histogram = SoftHistogram(channels, bins)
        self.norm = nn.BatchNorm1d(in_channels)
        self.out_channels = in_channels + channels * bins * 4

    def forward(self, x: Tensor) -> Tensor:
        counts = F.adaptive_avg_pool2d(self.histogram.memberships(self.reduce(x)), 2)
        return torch.cat([self.norm(global_average(x)), counts.flatten(1).to(x.dtype)], 1)
