"""Test-time augmentation of a segmenter."""

from typing import Any

from mmengine.structures import PixelData
from mmseg.models import segmentors

from mmtex.ops.resized_argmax import resized_argmax


class SegTTAModel(segmentors.SegTTAModel):
    """mmseg's average over views. That keeps each view's full-size logits, and this its coarse."""

    def test_step(self, data: dict[str, list[Any]]) -> Any:
        if not getattr(self.module, "predicts_in_tiles", False):
            return super().test_step(data)
        if any(self.module.is_cut(image) for view in data["inputs"] for image in view):
            self.module.test_cfg["keep_logits"] = True  # For the views that are not cut.
            try:
                return super().test_step(data)
            finally:
                self.module.test_cfg["keep_logits"] = False
        views = []
        for inputs, samples in zip(data["inputs"], data["data_samples"], strict=True):
            batch = self.module.data_preprocessor({"inputs": inputs, "data_samples": samples})
            views.append(self.module.views(**batch))
        for sample, *own in zip(batch["data_samples"], *views, strict=True):
            sample.pred_sem_seg = PixelData(data=resized_argmax(own).unsqueeze(0))
        return batch["data_samples"]

    def merge_preds(self, data_samples_list: list[Any]) -> Any:
        merged = super().merge_preds(data_samples_list)
        if self.module.out_channels == 1:
            # Such a head's "logits" are already probabilities, and mmseg takes their sigmoid again.
            for sample, views in zip(merged, data_samples_list, strict=True):
                mean = sum(view.seg_logits.data for view in views) / len(views)
                is_foreground = mean > self.module.decode_head.threshold
                sample.pred_sem_seg = PixelData(data=is_foreground.to(mean))
        return merged
