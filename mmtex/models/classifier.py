"""A classifier whose config lists no widths."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from mmpretrain.models import classifiers
from mmpretrain.registry import MODELS
from torch import Tensor, nn

from mmtex.layers.levels import resized
from mmtex.models.probing import outputs_of


class ImageClassifier(classifiers.ImageClassifier):
    """mmpretrain's classifier, which runs each part once to give the next its ``in_channels``.

    The input's mean and deviation default to those of a `TimmBackbone`'s weights.

    Args:
        views: Pairs of a scale and whether to mirror. The neck's vector is averaged over them.
    """

    def __init__(
        self,
        backbone: dict[str, Any],
        neck: dict[str, Any] | Sequence[dict[str, Any]] | None = None,
        head: dict[str, Any] | None = None,
        data_preprocessor: dict[str, Any] | None = None,
        views: Sequence[tuple[float, bool]] | None = None,
        **options: Any,
    ) -> None:
        trunk = MODELS.build(backbone)
        side = getattr(trunk, "image_size", 224)
        features = outputs_of(trunk, torch.zeros(1, 3, side, side))
        necks = []
        for part in [neck] if isinstance(neck, dict) else neck or []:
            necks.append(_build_for(features, part))
            features = outputs_of(necks[-1], features)
        if hasattr(trunk, "mean"):
            data_preprocessor = {"mean": trunk.mean, "std": trunk.std, "to_rgb": True} | (
                data_preprocessor or {}
            )
        super().__init__(
            trunk,
            necks[0] if isinstance(neck, dict) else nn.Sequential(*necks) if necks else None,
            head and _build_for(features, head),
            data_preprocessor=data_preprocessor,
            **options,
        )
        self.views = views

    def extract_feat(self, inputs: Tensor, stage: str = "neck") -> Any:
        if not self.views or stage == "backbone":
            return super().extract_feat(inputs, stage)
        vectors = []
        for scale, mirrored in self.views:
            view = resized(inputs, [round(int(side) * scale) for side in inputs.shape[2:]])
            vectors.append(super().extract_feat(view.flip(3) if mirrored else view)[-1])
        features = (torch.stack(vectors).mean(0),)
        return features if stage == "neck" else self.head.pre_logits(features)


def _build_for(features: Sequence[Tensor], part: dict[str, Any]) -> nn.Module:
    kind = MODELS.get(part["type"]) if isinstance(part["type"], str) else part["type"]
    if kind is not None and "in_channels" in inspect.signature(kind).parameters:
        widths = [x.shape[1] for x in features]
        takes_all = getattr(kind, "takes_all_widths", False)
        part = {"in_channels": widths if takes_all else widths[-1], **part}
    return MODELS.build(part)
