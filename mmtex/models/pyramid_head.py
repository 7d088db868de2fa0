"""A light decode head for any backbone, after Lin et al., "Feature Pyramid Networks", CVPR 2017."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from mmcv.cnn import ConvModule
from torch import Tensor, nn

from mmtex.layers.levels import resized
from mmtex.models.fused_loss import FusedLossHead


class PyramidHead(FusedLossHead):
    """Brings each of the backbone's maps to one width, and sums them from coarse to fine.

    Args:
        in_channels: The width of each map. `EncoderDecoder` finds them if this is None.
        strides: The stride of each, which it finds too.
        channels: The common width.
        finest_stride: Finer maps are averaged down to this stride, which is then the logits'.
        input_dropout: The share of each map's channels that a training step leaves out.
        **options: Those of any mmseg decode head.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        strides: Sequence[int],
        channels: int = 64,
        finest_stride: int = 8,
        input_dropout: float = 0.1,
        **options: Any,
    ) -> None:
        levels = list(range(len(in_channels)))
        options = {"in_index": levels, "norm_cfg": {"type": "SyncBN"}, **options}
        super().__init__(in_channels, channels, input_transform="multiple_select", **options)
        self.poolings = [max(finest_stride // stride, 1) for stride in strides]
        pooled = [stride * pooling for stride, pooling in zip(strides, self.poolings, strict=True)]
        coarsest_first = sorted(levels, key=lambda level: -pooled[level])
        self.stages = [list(same) for _, same in groupby(coarsest_first, pooled.__getitem__)]
        self.input_dropout = nn.Dropout2d(input_dropout)
        self.laterals = nn.ModuleList(
            ConvModule(width, channels, 1, norm_cfg=self.norm_cfg, act_cfg=None)
            for width in in_channels
        )
        self.smoothings = nn.ModuleList(
            ConvModule(channels, channels, 3, padding=1, norm_cfg=self.norm_cfg)
            if stage in self.stages[-2:]
            else nn.Identity()
            for stage in self.stages
        )

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        maps, total = self._transform_inputs(inputs), None
        for stage, smoothing in zip(self.stages, self.smoothings, strict=True):
            for level in stage:
                x = maps[level]
                if self.poolings[level] > 1:
                    x = nn.functional.avg_pool2d(x, self.poolings[level])
                x = self.laterals[level](self.input_dropout(x))
                total = x if total is None else x + resized(total, x.shape[2:])
            total = smoothing(total)
        return self.cls_seg(total)
