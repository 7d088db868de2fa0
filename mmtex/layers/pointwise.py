"""The 1 x 1 convolution, norm and activation that most blocks start or end with."""

from collections import OrderedDict
from collections.abc import Callable

from torch import nn

NormLayer = Callable[[int], nn.Module]


def pointwise(
    in_channels: int, out_channels: int, norm_layer: NormLayer, relu: bool = True
) -> nn.Sequential:
    return nn.Sequential(
        OrderedDict(
            conv=nn.Conv2d(in_channels, out_channels, 1, bias=False),
            norm=norm_layer(out_channels),
            act=nn.ReLU(inplace=True) if relu else nn.Identity(),
        )
    )
