"""Resizing and pooling as matrices, which can be composed, transposed and applied in parts."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from mmtex.ops.tiling import tiles


def interpolation_matrix(before: int, after: int, align_corners: bool, like: Tensor) -> Tensor:
    """[after, before]: one axis of torch's bilinear resize, in the dtype and place of ``like``."""
    basis = torch.eye(before, dtype=like.dtype, device=like.device).unsqueeze(0)
    return F.interpolate(basis, after, mode="linear", align_corners=align_corners)[0].T


def pooling_matrix(before: int, after: int, like: Tensor) -> Tensor:
    """[after, before]: one axis of torch's adaptive average pooling."""
    source = torch.arange(before, device=like.device)
    cell = torch.arange(after, device=like.device).unsqueeze(1)
    inside = ((source + 1) * after > cell * before) & (source * after < (cell + 1) * before)
    return inside.to(like.dtype) / inside.sum(1, keepdim=True)


def bands(matrix: Tensor, cost: int, device: torch.device) -> Iterator[tuple[slice, slice]]:
    """Cut a resizing matrix on the CPU into runs of rows, each with the columns that it reads."""
    for (rows,) in tiles([len(matrix)], cost, device):
        read = matrix[rows].any(0).nonzero()
        yield rows, slice(int(read[0]), int(read[-1]) + 1)
