"""A segmenter that trains and predicts without full-size logits."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from mmengine.structures import PixelData
from mmseg.models import EncHead, segmentors
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.registry import MODELS
from torch import Tensor

from mmtex.models.fused_loss import fused_losses
from mmtex.ops.resampling import interpolation_matrix
from mmtex.ops.resized_argmax import Resized, resized_argmax


class EncoderDecoder(segmentors.EncoderDecoder):
    """mmseg's segmenter, with its arguments, keys, losses and predictions.

    Every head that leaves its loss to mmseg's base class gets the fused one. A prediction holds
    ``pred_sem_seg`` alone, unless ``test_cfg.keep_logits`` asks for ``seg_logits`` too.

    Args:
        data_preprocessor: A config, which is built in mmseg's scope, or a module.
        **options: Those of mmseg's ``EncoderDecoder``.
    """

    def __init__(self, data_preprocessor: Any = None, **options: Any) -> None:
        if isinstance(data_preprocessor, dict):  # In mmseg's scope, whoever builds this.
            data_preprocessor = MODELS.build(data_preprocessor)
        super().__init__(data_preprocessor=data_preprocessor, **options)
        for head in self.modules():
            if getattr(type(head), "loss_by_feat", None) is BaseDecodeHead.loss_by_feat:
                head.loss_by_feat = partial(fused_losses, head)

    @property
    def predicts_in_tiles(self) -> bool:
        head, settings = type(self.decode_head), self.test_cfg or {}
        return (
            head.predict in (BaseDecodeHead.predict, EncHead.predict)
            and head.predict_by_feat is BaseDecodeHead.predict_by_feat
            and self.out_channels > 1
            and settings.get("mode", "whole") == "whole"
            and not settings.get("keep_logits")
        )

    def predict(self, inputs: Tensor, data_samples: Sequence[Any] | None = None) -> Any:
        if data_samples is None or not self.predicts_in_tiles:
            return super().predict(inputs, data_samples)
        for sample, view in zip(data_samples, self.views(inputs, data_samples), strict=True):
            sample.pred_sem_seg = PixelData(data=resized_argmax([view]).unsqueeze(0))
        return data_samples

    def views(self, inputs: Tensor, data_samples: Sequence[Any]) -> list[Resized]:
        """Each image's coarse logits, and the way from them back to its own pixels."""
        outputs = self._forward(inputs)
        batch = outputs[0] if isinstance(outputs, tuple) else outputs
        views = []
        for logits, sample in zip(batch, data_samples, strict=True):
            meta = sample.metainfo
            padding = meta.get("img_padding_size", meta.get("padding_size", [0] * 4))
            flipped = meta.get("flip") and meta["flip_direction"]
            matrices = []
            for axis, name in enumerate(("vertical", "horizontal")):
                before, after = padding[2 - 2 * axis : 4 - 2 * axis]
                matrix = self._resizing(logits.shape[axis + 1], inputs.shape[axis + 2])
                matrix = matrix[before : len(matrix) - after]
                matrix = matrix.flip(0) if flipped in (name, "diagonal") else matrix
                matrices.append(self._resized_rows(matrix, meta["ori_shape"][axis]))
            views.append(Resized(logits, *matrices))
        return views

    def _resizing(self, before: int, after: int) -> Tensor:
        return interpolation_matrix(before, after, self.align_corners, torch.empty(0))

    def _resized_rows(self, matrix: Tensor, rows: int) -> Tensor:
        resize = partial(
            torch.nn.functional.interpolate, mode="linear", align_corners=self.align_corners
        )
        return resize(matrix.T.unsqueeze(0), rows)[0].T
