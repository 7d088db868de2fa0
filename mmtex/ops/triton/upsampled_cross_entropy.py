"""One program holds the logits at the four corners of a coarse cell, and walks its fine pixels."""

from functools import lru_cache

import torch
import triton
import triton.language as tl
from torch import Tensor

from mmtex.ops.resampling import interpolation_matrix
from mmtex.ops.triton.tuning import autotuned


@autotuned(
    [
        triton.Config({"BLOCK_X": columns}, num_warps=warps)
        for columns, warps in ((4, 4), (2, 2), (1, 1))
    ],
    key=["K", "WITH_GRAD"],
    accumulated=["grad"],
)
@triton.jit
def _forward(
    logits, target, class_weight, row_starts, row_shares, column_starts, column_shares, sums, grad,
    height, width, full_height, full_width, ignore_index,
    WITH_GRAD: tl.constexpr, K: tl.constexpr, BLOCK_K: tl.constexpr, BLOCK_X: tl.constexpr,
):  # fmt: skip
    cell = tl.program_id(0).to(tl.int64)
    image, y, x = cell // width // height, cell // width % height, cell % width
    label = tl.arange(0, BLOCK_K)[None, :]
    is_class = label < K
    near = cell * K + label
    right, down = tl.where(x + 1 < width, K, 0), tl.where(y + 1 < height, width, 0).to(tl.int64) * K
    top_left = tl.load(logits + near, is_class, 0.0).to(tl.float32)
    top_right = tl.load(logits + (near + right), is_class, 0.0).to(tl.float32)
    bottom_left = tl.load(logits + (near + down), is_class, 0.0).to(tl.float32)
    bottom_right = tl.load(logits + (near + down + right), is_class, 0.0).to(tl.float32)
    first_row, end_row = tl.load(row_starts + y), tl.load(row_starts + (y + 1))
    start, end = tl.load(column_starts + x), tl.load(column_starts + (x + 1))
    losses, hits = tl.zeros((BLOCK_X,), tl.float32), tl.zeros((BLOCK_X,), tl.float32)

    while start < end:
        column = start + tl.arange(0, BLOCK_X)
        across = tl.load(column_shares + column, column < end, 0.0)[:, None]
        top = top_left + (top_right - top_left) * across
        bottom = bottom_left + (bottom_right - bottom_left) * across
        grad_top = tl.zeros((BLOCK_X, BLOCK_K), tl.float32)
        grad_bottom = tl.zeros((BLOCK_X, BLOCK_K), tl.float32)
        row = first_row
        while row < end_row:
            below = tl.load(row_shares + row)
            place = (image * full_height + row) * full_width + column
            truth = tl.load(target + place, column < end, 0).to(tl.int64)
            scored = (column < end) & (truth != ignore_index)
            # A label past the classes makes the loss NaN: a kernel cannot raise.
            weight = tl.load(
                class_weight + truth, scored & (truth >= 0) & (truth < K), float("nan")
            )
            weight = tl.where(scored, weight, 0.0)
            scores = tl.where(is_class, top + (bottom - top) * below, -float("inf"))
            scores -= tl.max(scores, 1)[:, None]
            is_truth = is_class & (label == truth[:, None])
            picked = tl.sum(tl.where(is_truth, scores, 0.0), 1)
            powers = tl.exp(scores)
            total = tl.sum(powers, 1)
            losses += weight * (tl.log(total) - picked)
            hits += (scored & (picked == 0)).to(tl.float32)
            if WITH_GRAD:
                pull = (powers / total[:, None] - is_truth.to(tl.float32)) * weight[:, None]
                grad_top += pull * (1 - below)
                grad_bottom += pull * below
            row += 1
        if WITH_GRAD:
            _add(grad, near, grad_top * (1 - across), is_class)
            _add(grad, near + right, grad_top * across, is_class)
            _add(grad, near + down, grad_bottom * (1 - across), is_class)
            _add(grad, near + down + right, grad_bottom * across, is_class)
        start += BLOCK_X

    tl.store(sums + cell * 2, tl.sum(losses, 0))
    tl.store(sums + (cell * 2 + 1), tl.sum(hits, 0))


@triton.jit
def _add(grad, offsets, columns, mask):
    tl.atomic_add(grad + offsets, tl.sum(columns, 0)[None, :], mask, sem="relaxed")


def forward(
    logits: Tensor,
    target: Tensor,
    class_weight: Tensor,
    ignore_index: int,
    align_corners: bool,
    with_grad: bool,
) -> list[Tensor]:
    batch, classes, height, width = logits.shape
    by_cell = logits.permute(0, 2, 3, 1).contiguous()
    sums = logits.new_empty(batch * height * width, 2, dtype=torch.float32)
    grad = logits.new_zeros(by_cell.shape if with_grad else (1,), dtype=torch.float32)
    rows = _cells(height, target.shape[1], align_corners, logits.device)
    columns = _cells(width, target.shape[2], align_corners, logits.device)
    _forward[(len(sums),)](
        by_cell, target.contiguous(), class_weight.contiguous(), *rows, *columns, sums, grad,
        height, width, *target.shape[1:], ignore_index, with_grad, classes,
        triton.next_power_of_2(classes),
    )  # fmt: skip
    loss, correct = sums.sum(0)
    return [loss, correct, grad.permute(0, 3, 1, 2)] if with_grad else [loss, correct]


@lru_cache(maxsize=64)
def _cells(coarse: int, fine: int, align_corners: bool, device: torch.device) -> tuple[Tensor, ...]:
    """Where each coarse cell's fine pixels start, and each one's share of the cell's far corner."""
    matrix = interpolation_matrix(coarse, fine, align_corners, torch.empty(0))
    near = (matrix > 0).int().argmax(1)
    shares = 1 - matrix.gather(1, near.unsqueeze(1)).squeeze(1)
    return torch.searchsorted(near, torch.arange(coarse + 1)).to(device), shares.to(device)
