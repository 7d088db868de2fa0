"""The DSR block of Zhai et al., "Deep Structure-Revealed Network", CVPR 2020."""

import math

from torch import Tensor, nn

from mmtex.layers.dependence_learning import DependenceLearning
from mmtex.layers.pointwise import NormLayer, pointwise
from mmtex.layers.primitive_capturing import PrimitiveCapturing
from mmtex.ops.arguments import laid_out_like


class DSR(nn.Module):
    """A residual block, [B, C, H, W] -> [B, C, H, W], by default the identity when new::

        x -> reduce -> PCM -> fuse the directions -> DLM -> expand -> + x

    The paper gives no widths. Working at a reduced one keeps the block near 4% of PSPNet's FLOPs.

    Args:
        in_channels: C.
        channels: The inner width. By default 256, or C rounded up to a multiple of 8 if smaller.
        pcm: Whether to capture primitives.
        directions: The PCM's directions: 2, 4 or 8.
        gates: The PCM's gates; one for every 8 channels by default.
        pcm_kernel_size: The PCM's window.
        dlm: Whether to learn dependence.
        kernel_size: The DLM's window; None for the whole map.
        query_channels: The width of the DLM's queries and keys.
        two_way: Whether the two directions of a pair compete in the DLM.
        sharpness: The slope of that competition.
        initial_scale: Where the last norm's scale starts. At 0 the block can join a trained model,
            but little gradient reaches its inner weights at first.
        norm_layer: Makes a norm with a learnt scale and shift from a number of channels.
    """

    def __init__(
        self,
        in_channels: int,
        channels: int | None = None,
        *,
        pcm: bool = True,
        directions: int = 8,
        gates: int | None = None,
        pcm_kernel_size: int = 3,
        dlm: bool = True,
        kernel_size: int | None = 7,
        query_channels: int = 64,
        two_way: bool = True,
        sharpness: float = 1.0,
        initial_scale: float = 0.0,
        norm_layer: NormLayer = nn.BatchNorm2d,
    ) -> None:
        super().__init__()
        if channels is None:
            channels = min(256, math.ceil(in_channels / 8) * 8)
        self.in_channels, self.initial_scale = in_channels, initial_scale
        # If so, a checkpoint without its weights may be fine-tuned.
        self.identity_when_new = initial_scale == 0
        self.reduce = pointwise(in_channels, channels, norm_layer)
        self.pcm = PrimitiveCapturing(channels, gates, directions, pcm_kernel_size) if pcm else None
        self.fuse = pointwise(directions * channels, channels, norm_layer) if pcm else None
        self.dlm = (
            DependenceLearning(channels, query_channels, kernel_size, two_way, sharpness)
            if dlm
            else None
        )
        self.expand = pointwise(channels, in_channels, norm_layer, relu=False)
        self.init_weights()

    def init_weights(self) -> None:
        """Set the last norm. OpenMMLab calls this after a parent has reset its norms."""
        nn.init.constant_(self.expand.get_parameter("norm.weight"), self.initial_scale)
        nn.init.zeros_(self.expand.get_parameter("norm.bias"))

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim != 4 or x.shape[1] != self.in_channels:
            raise ValueError(
                f"DSR was built with in_channels={self.in_channels}, so it takes "
                f"[B, {self.in_channels}, H, W], but it got {list(x.shape)}."
            )
        inner = self.reduce(x)
        if self.pcm is not None and self.fuse is not None:
            inner = self.fuse(self.pcm(inner).flatten(1, 2))
        if self.dlm is not None:
            inner = self.dlm(inner)
        return x + self.expand(laid_out_like(inner, x))
