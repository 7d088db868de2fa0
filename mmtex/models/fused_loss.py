"""mmseg's cross-entropy and logged accuracy, from logits that are never upsampled whole."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.models.losses import CrossEntropyLoss
from torch import Tensor, nn

from mmtex.ops import upsampled_cross_entropy

_EPS = torch.finfo(torch.float32).eps  # What mmseg adds to its denominators.


def fused_losses(head: Any, logits: Tensor, samples: Sequence[Any]) -> dict[str, Tensor]:
    """A head's ``loss_by_feat``. A sampler, or any loss but softmax cross-entropy, gets mmseg's."""
    given = head.loss_decode
    listed: Any = given if isinstance(given, nn.ModuleList) else [given]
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
