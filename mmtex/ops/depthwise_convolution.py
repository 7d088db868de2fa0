"""A depthwise convolution whose weight gradient is quick on a CPU.

For a window of 5 or more, torch's own takes over ten times as long as the forward pass. But that
gradient is itself a depthwise convolution, of each input map with its output's gradient. Asked for
in that form, it gets oneDNN's forward kernel.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def depthwise_convolution(
    maps: Tensor, weight: Tensor, bias: Tensor | None, padding: tuple[int, int]
) -> Tensor:
    """``F.conv2d`` at stride 1 with a group for each channel: [B, C, H, W] by [C, 1, h, w]."""
    return _DepthwiseConvolution.apply(maps, weight, bias, padding)


class _DepthwiseConvolution(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, maps: Tensor, weight: Tensor, bias: Tensor | None, padding: tuple[int, int]
    ) -> Tensor:
        ctx.save_for_backward(maps, weight)
        ctx.padding = padding
        return F.conv2d(maps, weight, bias, padding=padding, groups=len(weight))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        # Under autocast, the output's type is the one that the forward pass worked in.
        maps, weight = (x.to(gradient.dtype) for x in ctx.saved_tensors)
        of_maps = of_weight = of_bias = None
        summed_in = torch.promote_types(gradient.dtype, torch.float32)
        if ctx.needs_input_grad[0]:
            of_maps = F.conv_transpose2d(gradient, weight, padding=ctx.padding, groups=len(weight))
        if ctx.needs_input_grad[1]:
            of_weight = _weight_gradient_by_image(maps, gradient, ctx.padding).sum(
                0, dtype=summed_in
            )
        if ctx.needs_input_grad[2]:
            of_bias = gradient.sum((0, 2, 3), dtype=summed_in)
        return of_maps, of_weight, of_bias, None


def _weight_gradient_by_image(maps: Tensor, gradient: Tensor, padding: tuple[int, int]) -> Tensor:
    """[B, C, 1, h, w]. The batch is folded into the channels, which stay last in memory."""
    folded = maps.permute(2, 3, 0, 1).reshape(1, *maps.shape[2:], -1).permute(0, 3, 1, 2)
    filters = gradient.reshape(-1, 1, *gradient.shape[2:])
    found = F.conv2d(folded, filters, padding=padding, groups=len(filters))
    return found.reshape(*maps.shape[:2], 1, *found.shape[2:])
