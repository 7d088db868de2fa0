"""The dependence learning module (DLM) of "Deep Structure-Revealed Network", CVPR 2020."""

import torch
from torch import Tensor, nn

from mmtex.ops import dependence
from mmtex.ops.arguments import check_window, laid_out_like
from mmtex.ops.window_mean import window_areas, window_mean


class DependenceLearning(nn.Module):
    """[B, C, H, W] -> the dependence of each window plus its mean, [B, C, H, W].

    Two-way weights are about 1/2 each, so the op has a gain of n / 2 for a window of n positions:
    8 in a corner and 24.5 inside. The paper leaves it in. It is divided out here, since no norm
    removes a gain that depends on position.

    Args:
        channels: C.
        query_channels: The width of the queries and keys.
        kernel_size: The side of the window; None for the whole map.
        two_way: Whether the two directions of a pair compete.
        sharpness: The slope of that competition.
    """

    def __init__(
        self,
        channels: int,
        query_channels: int = 64,
        kernel_size: int | None = 7,
        two_way: bool = True,
        sharpness: float = 1.0,
    ) -> None:
        super().__init__()
        if kernel_size is not None:
            check_window("kernel_size", kernel_size)
        self.kernel_size = kernel_size
        self.two_way = two_way
        self.sharpness = sharpness
        self.scale = query_channels**-0.5
        self.query = nn.Conv2d(channels, query_channels, 1)
        # The softmax cancels a bias on the keys, and the next norm one on the values.
        self.key = nn.Conv2d(channels, query_channels, 1, bias=False)
        self.value = nn.Conv2d(channels, channels, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        pixels = x.contiguous(memory_format=torch.channels_last)  # Suits both op and pooling.
        query, key, value = self.query(pixels) * self.scale, self.key(pixels), self.value(pixels)
        if self.two_way and self.kernel_size is None:
            # A gain of half the map's pixels would overflow float16 before it is divided out.
            value = value.to(torch.promote_types(value.dtype, torch.float32))
        related = dependence(query, key, value, self.kernel_size, self.two_way, self.sharpness)
        if self.two_way:
            related = related * (2 / self._window_areas(related))
        return laid_out_like(related.to(x.dtype) + self._window_means(pixels), x)

    def _window_means(self, x: Tensor) -> Tensor:
        if self.kernel_size is None:
            return x.mean((2, 3), keepdim=True)
        return window_mean(x, self.kernel_size)

    def _window_areas(self, x: Tensor) -> Tensor | int:
        if self.kernel_size is None:
            return x.shape[2] * x.shape[3]
        return window_areas(x, self.kernel_size).to(x.dtype)

    def extra_repr(self) -> str:
        return f"kernel_size={self.kernel_size}, two_way={self.two_way}, sharpness={self.sharpness}"
