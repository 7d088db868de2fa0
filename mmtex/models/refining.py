"""Joining a refiner to an ordinary decode head."""

from typing import Any

import torch
from mmseg.models import EncHead
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmtex.errors import UserError
from mmtex.models.fused_loss import fused_losses
from mmtex.models.probing import outputs_of


def predicts_by_resizing(head: nn.Module) -> bool:
    """Whether the head's prediction is its ``forward``'s first output, resized."""
    kind: Any = type(head)
    return (
        getattr(kind, "predict", None) in (BaseDecodeHead.predict, EncHead.predict)
        and kind.predict_by_feat is BaseDecodeHead.predict_by_feat
    )


class FeatureTap:
    """A hook on a head's classifier that keeps its input, which no head returns."""

    def __init__(self, head: Any) -> None:
        self.features: Tensor | None = None
        head.conv_seg.register_forward_pre_hook(self)

    def __call__(self, classifier: nn.Module, inputs: tuple[Tensor]) -> None:
        self.features = inputs[0]

    def take(self) -> Tensor | None:
        features, self.features = self.features, None
        return features


def build_refiner(segmenter: Any, refiner: dict[str, Any]) -> tuple[nn.Module, FeatureTap]:
    """Run the segmenter once to find the widths and the stride that its refiner needs."""
    head = segmenter.decode_head
    refusal = UserError(
        f"A refiner needs a decode head that predicts by one 1 x 1 classifier, and "
        f"{type(head).__name__} works in another way. Remove model.refiner."
    )
    if not _is_ordinary(head):
        raise refusal
    tap = FeatureTap(head)
    image = probe_image(segmenter.backbone, segmenter.data_preprocessor)
    maps = outputs_of(segmenter.backbone, image)
    logits = outputs_of(head, outputs_of(segmenter.neck, maps) if segmenter.with_neck else maps)[0]
    features = tap.take()
    if features is None or features.shape[2:] != logits.shape[2:]:
        raise refusal
    found = {
        "stride": round(image.shape[3] / logits.shape[3]),
        "out_channels": logits.shape[1],
        "head_channels": features.shape[1],
        "fine_channels": finest_map(maps).shape[1],
        "image_channels": image.shape[1],
        "align_corners": head.align_corners,
        "norm_cfg": head.norm_cfg if "BN" in str((head.norm_cfg or {}).get("type")) else None,
    }
    return MODELS.build({**found, **refiner}), tap


def _is_ordinary(head: Any) -> bool:
    """A head with a loss of its own may give other outputs in training, and in another order."""
    known_losses = BaseDecodeHead.loss_by_feat, EncHead.loss_by_feat, fused_losses
    return (
        predicts_by_resizing(head)
        and type(head).loss is BaseDecodeHead.loss
        and type(head).loss_by_feat in known_losses
        and isinstance(getattr(head, "conv_seg", None), nn.Conv2d)
    )


def probe_image(backbone: nn.Module, preprocessor: nn.Module | None = None) -> Tensor:
    """Some of mmseg's models take nothing smaller than their training crop, or nothing else."""
    size = [max(side, 224) for side in getattr(preprocessor, "size", None) or (224, 224)]
    if side := getattr(backbone, "image_size", None):
        size = [side, side]
    return torch.zeros(1, len(getattr(preprocessor, "mean", "RGB")), *size)


def finest_map(maps: Any) -> Tensor:
    """A backbone lists its maps from fine to coarse, or else, as a U-Net, from coarse to fine."""
    if isinstance(maps, Tensor):
        return maps
    # A ViT may give each map together with its class token.
    first, last = (x if isinstance(x, Tensor) else x[0] for x in (maps[0], maps[-1]))
    return last if last.shape[3] > first.shape[3] else first
