"""PSPNet's head: Zhao et al., "Pyramid Scene Parsing Network", CVPR 2017."""

from collections.abc import Sequence

import torch.nn.functional as F
from mmseg.models import decode_heads
from torch import Tensor, nn

from mmtex.models.fused_loss import FusedLossHead
from mmtex.ops.pyramid import pyramid_pool, split_inputs, upsampled_conv


class PSPHead(decode_heads.PSPHead, FusedLossHead):
    """mmseg's head, with its arguments, keys and results, which never upsamples the pyramid."""

    def _forward_feature(self, inputs: Sequence[Tensor]) -> Tensor:
        conv = self.bottleneck.conv
        if type(conv) is not nn.Conv2d:  # Another conv_cfg need not be linear.
            return super()._forward_feature(inputs)
        x = self._transform_inputs(inputs)
        pooled = pyramid_pool(x, self.pool_scales)
        levels = [branch[1](level) for branch, level in zip(self.psp_modules, pooled, strict=True)]
        own, pyramid = split_inputs(conv.weight, [self.in_channels, len(levels) * self.channels])
        out = F.conv2d(x, own, conv.bias, padding=1)
        out = out + upsampled_conv(levels, pyramid, x.shape[2:], self.align_corners)
        if self.bottleneck.with_norm:
            out = self.bottleneck.norm(out)
        return self.bottleneck.activate(out) if self.bottleneck.with_activation else out
