"""mmseg's cross-entropy and logged accuracy, from logits that are never upsampled whole."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.models.losses import CrossEntropyLoss
from torch import Tensor, nn

from mmtex.models.balanced_loss import BalancedLoss
from mmtex.ops import upsampled_cross_entropy
from mmtex.ops.resampling import interpolation_matrix

_EPS = torch.finfo(torch.float32).eps  # What mmseg adds to its denominators.


def fused_losses(head: Any, logits: Tensor, samples: Sequence[Any]) -> dict[str, Tensor]:
    """A head's ``loss_by_feat``. A sampler, or a loss that is not known here, gets mmseg's."""
    given = head.loss_decode
    listed: Any = given if isinstance(given, nn.ModuleList) else [given]
    if head.sampler is None and isinstance(given, BalancedLoss):
        return _balanced_losses(head, logits, head._stack_batch_gt(samples).squeeze(1))
    if head.sampler is not None or not all(map(_is_plain, listed)):
        return BaseDecodeHead.loss_by_feat(head, logits, samples)
    target = head._stack_batch_gt(samples).squeeze(1)
    scored = target != head.ignore_index
    count, losses = scored.sum(), dict[str, Tensor]()
    for loss in listed:
        weights, divisor = None, count if loss.avg_non_ignore else target.numel()
        if loss.class_weight is not None:
            weights = _class_weights(tuple(map(float, loss.class_weight)), target.device)
            divisor = (weights[target.clamp(0, len(weights) - 1)] * scored).sum()
        sums = upsampled_cross_entropy(
            logits, target, weights, head.ignore_index, head.align_corners
        )
        value = sums.loss / (divisor + _EPS) if loss.reduction == "mean" else sums.loss
        losses[loss.loss_name] = losses.get(loss.loss_name, 0) + loss.loss_weight * value
    return {**losses, "acc_seg": (100 * (sums.correct + _EPS) / (count + _EPS)).unsqueeze(0)}


def _balanced_losses(head: Any, logits: Tensor, target: Tensor) -> dict[str, Tensor]:
    """As mmseg would. Its resizing and its logged accuracy cost a light model a fifth of a step."""
    with torch.autocast(logits.device.type, enabled=False):
        logits = logits.float().contiguous()
        down, across = (
            interpolation_matrix(*sides, head.align_corners, logits)
            for sides in zip(logits.shape[2:], target.shape[1:], strict=True)
        )
        full = down @ (logits @ across.T)
    loss = head.loss_decode(full, target, ignore_index=head.ignore_index)
    scored, full = target != head.ignore_index, full.detach()
    if full.shape[1] == 1:
        right = (full[:, 0].sigmoid() > head.threshold) == target
    else:
        right = full.gather(1, target.where(scored, 0).unsqueeze(1))[:, 0] == full.amax(1)
    accuracy = 100 * ((right & scored).sum() + _EPS) / (scored.sum() + _EPS)
    return {head.loss_decode.loss_name: loss, "acc_seg": accuracy.unsqueeze(0)}


@cache
def _class_weights(weights: tuple[float, ...], device: torch.device) -> Tensor:
    """Uploaded once, since an upload from ordinary memory waits for the GPU."""
    return torch.tensor(weights, device=device)


def _is_plain(loss: nn.Module) -> bool:
    return (
        type(loss) is CrossEntropyLoss
        and not (loss.use_sigmoid or loss.use_mask)
        and loss.reduction in ("mean", "sum")
    )


class FusedLossHead(BaseDecodeHead):
    """List it after a stock head among a class's bases, and that head's loss is fused."""

    loss_by_feat = fused_losses
