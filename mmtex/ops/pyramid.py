"""PSPNet's pyramid at pooled resolution."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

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
    for x, kernel in zip(maps, weight.split([x.shape[1] for x in maps], 1), strict=True):
        tapped = torch.einsum("bipq,oiuv->bupvqo", x, kernel)
        wide.append(
            torch.einsum("xvq,bupvqo->bupxo", shifted(x.shape[3], size[1]), tapped).flatten(1, 2)
        )
        rows.append(shifted(x.shape[2], size[0]).flatten(1))
    return torch.einsum("yr,brxo->boyx", torch.cat(rows, 1), torch.cat(wide, 1))
