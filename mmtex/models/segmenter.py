"""A segmenter that trains and predicts without full-size logits."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from mmengine.structures import PixelData
from mmseg.models import segmentors
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.registry import MODELS
from mmseg.utils import add_prefix
from torch import Tensor

from mmtex.models.fused_loss import fused_losses
from mmtex.models.probing import outputs_of
from mmtex.models.refining import build_refiner, finest_map, predicts_by_resizing, probe_image
from mmtex.ops.resampling import interpolation_matrix
from mmtex.ops.resized_argmax import Resized, resized_argmax
from mmtex.ops.windows import Cut, windows


class EncoderDecoder(segmentors.EncoderDecoder):
    """mmseg's segmenter, with its arguments, keys, losses and predictions.

    Every head that leaves its loss to mmseg's base class gets the fused one. A prediction holds
    ``pred_sem_seg`` alone, unless ``test_cfg.keep_logits`` asks for ``seg_logits`` too. With
    ``test_cfg.window``, an image with a longer side is predicted in overlapping windows.

    Args:
        data_preprocessor: A config or a module. With ``mean="backbone"``, the mean and deviation
            are those of a `TimmBackbone`'s weights.
        refiner: The config of a module that sharpens the decode head's logits, such as
            ``dict(type="mmtex.DetailRefiner")``.
        scribble_loss: The config of a `ScribbleLoss`, for batches that are mostly unlabelled.
        **options: Those of mmseg's ``EncoderDecoder``.
    """

    def __init__(
        self,
        data_preprocessor: Any = None,
        refiner: dict[str, Any] | None = None,
        scribble_loss: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        is_config = isinstance(data_preprocessor, dict)
        super().__init__(data_preprocessor=None if is_config else data_preprocessor, **options)
        if is_config:  # It is built in mmseg's scope, whoever builds this.
            settings = dict(data_preprocessor)
            if settings.get("mean") == "backbone":
                settings.update(mean=self.backbone.mean, std=self.backbone.std)
            self.data_preprocessor = MODELS.build(settings)
        for head in self.modules():
            if getattr(type(head), "loss_by_feat", None) is BaseDecodeHead.loss_by_feat:
                head.loss_by_feat = partial(fused_losses, head)
        self.scribble_loss: Any = None
        if scribble_loss is not None:
            labels = {
                key: getattr(self.decode_head, key) for key in ("num_classes", "ignore_index")
            }
            self.scribble_loss = MODELS.build({**labels, **scribble_loss})
        self.refiner = None
        if refiner is not None:
            self.refiner, self._tap = build_refiner(self, refiner)

    def _init_decode_head(self, decode_head: dict[str, Any]) -> None:
        if decode_head.get("in_channels", 0) is None:
            image = probe_image(self.backbone)
            maps = outputs_of(self.backbone, image)
            maps = outputs_of(self.neck, maps) if self.with_neck else maps
            found = {"in_channels": [x.shape[1] for x in maps]}
            if decode_head.get("strides", 0) is None:
                found["strides"] = [round(image.shape[3] / x.shape[3]) for x in maps]
            decode_head = {**decode_head, **found}
        super()._init_decode_head(decode_head)

    def loss(self, inputs: Tensor, data_samples: Sequence[Any]) -> dict[str, Tensor]:
        scribbles = None
        if self.scribble_loss is not None:
            scribbles = self.scribble_loss.find_scribbles(data_samples)
        if "backbone_maps" in data_samples[0]:  # A frozen backbone has been run already.
            levels = zip(*(sample.backbone_maps for sample in data_samples), strict=True)
            maps = [_stacked_channels_last(level) for level in levels]
        elif self.refiner is not None or scribbles is not None:
            maps = self.backbone(inputs)
        else:
            return super().loss(inputs, data_samples)
        if scribbles is not None:
            maps = [self.scribble_loss.dropout(x) for x in maps]
        features, outputs = self._decode(inputs, maps)
        losses = add_prefix(self.decode_head.loss_by_feat(outputs, data_samples), "decode")
        if scribbles is not None:
            logits = outputs[0] if isinstance(outputs, tuple) else outputs
            losses |= add_prefix(self.scribble_loss(logits, inputs, scribbles), "scribbles")
        if self.with_auxiliary_head:
            losses |= self._auxiliary_head_forward_train(features, data_samples)
        return losses

    def encode_decode(self, inputs: Tensor, batch_img_metas: list[dict[str, Any]]) -> Tensor:
        if self.refiner is None:
            return super().encode_decode(inputs, batch_img_metas)
        return self.decode_head.predict_by_feat(self._logits(inputs), batch_img_metas)

    @property
    def window(self) -> int | None:
        return (self.test_cfg or {}).get("window")

    def whole_inference(self, inputs: Tensor, batch_img_metas: list[dict[str, Any]]) -> Tensor:
        if self.window is None:
            return super().whole_inference(inputs, batch_img_metas)
        logits = inputs.new_empty(len(inputs), self.out_channels, *inputs.shape[2:])
        for read, kept in windows(inputs.shape[2:], [Cut.at_most(self.window)] * 2):
            part = inputs[(..., *read)]
            own = self.encode_decode(part, [{"img_shape": part.shape[2:]}])
            logits[(..., *read)][(..., *kept)] = own[(..., *kept)]
        return logits

    def _forward(self, inputs: Tensor, data_samples: Sequence[Any] | None = None) -> Any:
        return self._decode(inputs, self.backbone(inputs))[1]

    def _logits(self, inputs: Tensor) -> Tensor:
        outputs = self._forward(inputs)
        return outputs[0] if isinstance(outputs, tuple) else outputs

    def _decode(self, inputs: Tensor, maps: Any) -> tuple[Any, Any]:
        """From the backbone's maps: what the heads take, and the decode head's refined outputs."""
        features = self.neck(maps) if self.with_neck else maps
        outputs = self.decode_head.forward(features)
        if self.refiner is None:
            return features, outputs
        guides = self._tap.take(), finest_map(maps), inputs
        if isinstance(outputs, tuple):  # EncNet also says which classes are present.
            return features, (self.refiner(outputs[0], *guides), *outputs[1:])
        return features, self.refiner(outputs, *guides)

    @property
    def predicts_in_tiles(self) -> bool:
        settings = self.test_cfg or {}
        return (
            predicts_by_resizing(self.decode_head)
            and self.out_channels > 1
            and settings.get("mode", "whole") == "whole"
            and not settings.get("keep_logits")
        )

    def predict(self, inputs: Tensor, data_samples: Sequence[Any] | None = None) -> Any:
        if data_samples is None or not self.predicts_in_tiles or self.is_cut(inputs):
            return super().predict(inputs, data_samples)
        for sample, view in zip(data_samples, self.views(inputs, data_samples), strict=True):
            sample.pred_sem_seg = PixelData(data=resized_argmax([view]).unsqueeze(0))
        return data_samples

    def is_cut(self, inputs: Tensor) -> bool:
        """Whether images [..., H, W] are predicted window by window."""
        return self.window is not None and max(inputs.shape[-2:]) > Cut.at_most(self.window).size

    def views(self, inputs: Tensor, data_samples: Sequence[Any]) -> list[Resized]:
        """Each image's coarse logits, and the way from them back to its own pixels."""
        views = []
        for logits, sample in zip(self._logits(inputs), data_samples, strict=True):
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


def _stacked_channels_last(maps: Sequence[Tensor]) -> Tensor:
    return torch.stack([x.permute(1, 2, 0) for x in maps]).permute(0, 3, 1, 2)
