"""The mean of each pixel's window, over the positions that lie inside the map.

``avg_pool2d`` can do this with its own padding. But before torch 2.14 its CUDA gradient is then
shifted for channels-last inputs (pytorch/pytorch#188344), and Apple's GPUs have a like fault
(pytorch/pytorch#189233). So the map is padded first, and the pooling never pads.
"""

import torch
import torch.nn.functional as F
from torch import Tensor


def window_mean(maps: Tensor, size: int) -> Tensor:
    """[B, C, H, W] -> the same shape, for a window of odd side ``size``."""
    correction = size**2 / window_areas(maps, size)
    return _zero_padded_mean(maps, size) * correction.to(maps.dtype)


def window_areas(maps: Tensor, size: int) -> Tensor:
    """How many positions of each pixel's window lie inside the map: [1, 1, H, W]."""
    dtype = torch.promote_types(maps.dtype, torch.float32)
    ones = torch.ones_like(maps[:1, :1], dtype=dtype)
    # Not by divisor_override, which the ONNX exporter drops without a word.
    return (_zero_padded_mean(ones, size) * size**2).round()


def _zero_padded_mean(maps: Tensor, size: int) -> Tensor:
    padded = F.pad(maps, [size // 2] * 4)
    return F.avg_pool2d(F.avg_pool2d(padded, (size, 1), stride=1), (1, size), stride=1)
