"""A segmenter's loss, without its logits ever existing at the size of the image."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from mmtex.ops import backends
from mmtex.ops.arguments import check_floating, working_dtype
from mmtex.ops.operators import operator
from mmtex.ops.resampling import bands, interpolation_matrix


class PixelSums(NamedTuple):
    """Over the pixels that are not ignored: their weighted losses, and how many are right."""

    loss: Tensor
    correct: Tensor


def upsampled_cross_entropy(
    logits: Tensor,
    target: Tensor,
    class_weight: Tensor | None = None,
    ignore_index: int = 255,
    align_corners: bool = False,
) -> PixelSums:
    """Cross-entropy of logits resized bilinearly to the target.

    A few rows are resized at a time, and give their loss, accuracy and gradient in that pass.

    Args:
        logits: [B, K, h, w].
        target: [B, H, W], integers from 0 to K - 1 or ``ignore_index``. Any other is an error, or
            in the GPU kernel a NaN loss.
        class_weight: [K]. It gets no gradient.
        ignore_index: The label of pixels that are not scored.
        align_corners: As in ``torch.nn.functional.interpolate``.

    Returns:
        Two scalars in float32 or float64. A pixel is right if no class scores above its own.
    """
    check_floating(logits=logits)
    if logits.ndim != 4 or target.ndim != 3 or len(logits) != len(target):
        raise ValueError(
            f"Expected logits [B, K, h, w] and target [B, H, W], got {tuple(logits.shape)} and "
            f"{tuple(target.shape)}."
        )
    if target.is_floating_point():
        raise TypeError(f"target must hold integer labels, got {target.dtype}.")
    if class_weight is None:
        class_weight = logits.new_ones(logits.shape[1])
    elif class_weight.shape != logits.shape[1:2]:
        raise ValueError(f"{logits.shape[1]} classes got class_weight {tuple(class_weight.shape)}.")
    weights = class_weight.detach().to(working_dtype(logits))
    with_grad = logits.requires_grad and torch.is_grad_enabled()
    options = ignore_index, align_corners, with_grad, backends.requested()
    return PixelSums(*_Loss.apply(logits, target, weights, options))


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, logits: Tensor, target: Tensor, weights: Tensor, options: tuple[Any, ...]
    ) -> tuple[Tensor, Tensor]:
        loss, correct, *grad = _run(logits, target, weights, *options)
        ctx.save_for_backward(*grad)
        ctx.mark_non_differentiable(correct)
        return loss, correct

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_loss: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        return ctx.saved_tensors[0] * grad_loss, None, None, None


def _forward(
    logits: Tensor,
    target: Tensor,
    class_weight: Tensor,
    ignore_index: int,
    align_corners: bool,
    with_grad: bool,
) -> list[Tensor]:
    """Columns are resized for a whole image, and rows in tiles of [row, class, column]."""
    (_, classes, height, width), (full_height, full_width) = logits.shape, target.shape[1:]
    labels, scored = target.long(), target.long() != ignore_index
    labels = labels.where(scored, 0).unsqueeze(2)
    if (strays := labels[(labels < 0) | (labels >= classes)]).numel():
        raise ValueError(
            f"target holds the label {int(strays[0])}, but there are {classes} classes."
        )
    weights = class_weight[labels] * scored.unsqueeze(2)

    down = interpolation_matrix(height, full_height, align_corners, class_weight.cpu())
    across = interpolation_matrix(width, full_width, align_corners, class_weight)
    parts = list(bands(down, 2 * classes * full_width, logits.device))
    down = down.to(logits.device)
    margins, totals = torch.empty_like(weights), torch.empty_like(weights)
    grad = torch.empty_like(logits, dtype=weights.dtype)
    for image in range(len(logits)):
        # In bits, since torch's exp2 is three times as fast as its exp on AMD processors.
        bits = logits[image].transpose(0, 1).to(across.dtype).contiguous() / math.log(2)
        wide = (bits @ across.T).flatten(1)
        grad_wide = torch.zeros_like(wide)
        for rows, sources in parts:
            scores = (down[rows, sources] @ wide[sources]).view(-1, classes, full_width)
            scores -= scores.amax(1, keepdim=True)
            truth, weight = labels[image, rows], weights[image, rows]
            torch.gather(scores, 1, truth, out=margins[image, rows])
            total = torch.sum(scores.exp2_(), 1, keepdim=True, out=totals[image, rows])
            if with_grad:
                scores.mul_(weight / total).scatter_add_(1, truth, -weight)
                grad_wide[sources].addmm_(down[rows, sources].T, scores.flatten(1))
        if with_grad:
            grad[image] = (grad_wide.view(height, classes, -1) @ across).transpose(0, 1)
    loss = ((totals.log_() - margins * math.log(2)) * weights).sum()
    correct = ((margins == 0) & scored.unsqueeze(2)).sum().to(loss.dtype)
    return [loss, correct, grad][: 2 + with_grad]


def _allocate(logits: Tensor, target: Tensor, weights: Tensor, *options: Any) -> list[Tensor]:
    grad = torch.empty_like(logits, dtype=weights.dtype)
    return [weights.new_empty(()), weights.new_empty(()), grad][: 2 + options[-1]]


_run = operator(
    "upsampled_cross_entropy",
    "Tensor logits, Tensor target, Tensor class_weight, int ignore_index, bool align_corners, "
    "bool with_grad",
    _forward,
    _allocate,
)
