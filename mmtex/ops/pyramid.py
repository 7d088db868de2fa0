"""PSPNet's pyramid at pooled resolution."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from mmtex.ops.arguments import layout_of
from mmtex.ops.resampling import interpolation_matrix, pooling_matrix


def pyramid_pool(x: Tensor, scales: Sequence[int]) -> list[Tensor]:
    """Adaptive average pooling to each scale, in one pass over x and with one gradient for it."""
    height, width = x.shape[2:]
    matrices = [
        pooling_matrix(height, s, x)[:, None, :, None] * pooling_matrix(width, s, x)[None, :, None]
        for s in scales
    ]
    cells = torch.cat([matrix.reshape(-1, height * width) for matrix in matrices]).expand(
        x.shape[0], -1, -1
    )
    pixels = x.flatten(2)
    pooled = (cells @ pixels.mT).mT if x.stride(1) == 1 else pixels @ cells.mT
    parts = pooled.split([s * s for s in scales], 2)
    return [part.unflatten(2, (s, s)).contiguous() for part, s in zip(parts, scales, strict=True)]


def split_inputs(weight: Tensor, widths: Sequence[int]) -> list[Tensor]:
    """A convolution's weight, split by input channel so that its gradient keeps its layout."""
    if layout_of(weight) == torch.channels_last:
        return [
            part.permute(0, 3, 1, 2) for part in weight.permute(0, 2, 3, 1).split(list(widths), 3)
        ]
    return list(weight.split(list(widths), 1))


def upsampled_conv(
    maps: Sequence[Tensor], weight: Tensor, size: Sequence[int], align_corners: bool
) -> Tensor:
    """A padded convolution of small maps, as if they were resized bilinearly and concatenated.

    Both steps are linear, so each of the kernel's taps can be applied to the small maps first.

    Args:
        maps: Each [B, C_i, h_i, w_i].
        weight: [O, the sum of C_i, k, k], with k odd.
        size: (H, W).
        align_corners: As in ``torch.nn.functional.interpolate``.

    Returns:
        [B, O, H, W].
    """
    taps = weight.shape[2]

    def shifted(before: int, after: int) -> Tensor:
        """What each tap of each pixel reads from a small axis: [after, taps, before]."""
        matrix = interpolation_matrix(before, after, align_corners, weight)
        padded = F.pad(matrix, (0, 0, taps // 2, taps // 2))
        return torch.stack([padded[tap : tap + after] for tap in range(taps)], 1)

    rows, wide = [], []
    for x, kernel in zip(maps, split_inputs(weight, [x.shape[1] for x in maps]), strict=True):
        tapped = F.linear(x.permute(0, 2, 3, 1), kernel.permute(0, 2, 3, 1).flatten(0, 2))
        tapped = tapped.unflatten(3, (-1, taps, taps))
        wide.append(
            torch.einsum("xvq,bpqouv->bupxo", shifted(x.shape[3], size[1]), tapped)
            .flatten(3)
            .flatten(1, 2)
        )
        rows.append(shifted(x.shape[2], size[0]).flatten(1))
    pixels = torch.cat(rows, 1).unsqueeze(0) @ torch.cat(wide, 1)
    return pixels.unflatten(2, (size[1], -1)).permute(0, 3, 1, 2)
