"""Bringing a segmenter's batch to its device."""

from typing import Any

from mmseg import models


class SegDataPreProcessor(models.SegDataPreProcessor):
    """mmseg's, but it widens 8-bit masks, and never indexes by a list, which waits for the GPU.

    Args:
        bgr_to_rgb: Whether to reverse the channels, as images are loaded in BGR.
        rgb_to_bgr: The same, for the other direction.
        **options: Those of mmseg's ``SegDataPreProcessor``.
    """

    def __init__(self, bgr_to_rgb: bool = False, rgb_to_bgr: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self._swaps_colours = bgr_to_rgb or rgb_to_bgr
        self._non_blocking = True

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        images = self.cast_data(data["inputs"])
        if self._swaps_colours:
            images = [image.flip(0) if len(image) == 3 else image for image in images]
        batch = super().forward({**data, "inputs": images}, training)
        for sample in batch["data_samples"] or ():
            if "gt_sem_seg" in sample:
                sample.gt_sem_seg.data = sample.gt_sem_seg.data.long()
        # Otherwise the layout of the images, and not of the weights, would decide the model's.
        return {**batch, "inputs": batch["inputs"].contiguous()}
