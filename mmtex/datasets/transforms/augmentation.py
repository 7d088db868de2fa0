"""mmseg's augmentations, faster, with the same random draws and the same pixels."""

from typing import Any

import cv2
import numpy as np
import torch
from mmcv.transforms.utils import cache_randomness
from mmengine.structures import PixelData
from mmseg.datasets import transforms

from mmtex.datasets.io.masks import value_areas

_LEVELS = np.arange(256, dtype=np.uint8)


class RandomCrop(transforms.RandomCrop):
    """Counts a crop's labels by their runs, where mmseg sorts its pixels."""

    @cache_randomness
    def crop_bbox(self, results: dict[str, Any]) -> tuple[int, ...]:
        def draw() -> tuple[int, ...]:
            margins = np.maximum(np.subtract(results["img"].shape[:2], self.crop_size), 0)
            top, left = (np.random.randint(0, margin + 1) for margin in margins)
            return top, top + self.crop_size[0], left, left + self.crop_size[1]

        box = draw()
        for _ in range(10 if self.cat_max_ratio < 1 else 0):
            areas = value_areas(self.crop(results["gt_seg_map"], box))
            areas.pop(self.ignore_index, None)
            if len(areas) > 1 and max(areas.values()) / sum(areas.values()) < self.cat_max_ratio:
                break
            box = draw()
        return box


class RandomFlip(transforms.RandomFlip):
    """Flips by a copy. mmseg's reversed view slows every later step."""

    def _flip(self, results: dict[str, Any]) -> None:
        if self.swap_seg_labels is not None or "gt_bboxes" in results:
            return super()._flip(results)
        axis = {"horizontal": 1, "vertical": 0, "diagonal": -1}[results["flip_direction"]]
        for key in ("img", *results.get("seg_fields", [])):
            results[key] = cv2.flip(results[key], axis)


class PhotoMetricDistortion(transforms.PhotoMetricDistortion):
    """Works each change out for the 256 levels of an 8-bit image, and looks the pixels up."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if (image := results["img"]).dtype != np.uint8:
            return super().transform(results)
        levels = self.brightness(_LEVELS)
        contrast_first = np.random.randint(2)
        image = _looked_up(image, self.contrast(levels) if contrast_first else levels)
        if np.random.randint(2):
            gain = np.random.uniform(self.saturation_lower, self.saturation_upper)
            image = _in_hsv(image, 1, self.convert(_LEVELS, gain))
        if np.random.randint(2):
            hues = (np.arange(256) + np.random.randint(-self.hue_delta, self.hue_delta)) % 180
            image = _in_hsv(image, 0, hues.astype(np.uint8))
        results["img"] = image if contrast_first else _looked_up(image, self.contrast(_LEVELS))
        return results


def _looked_up(image: np.ndarray, levels: np.ndarray) -> np.ndarray:
    return image if levels is _LEVELS else cv2.LUT(image, levels)


def _in_hsv(image: np.ndarray, channel: int, levels: np.ndarray) -> np.ndarray:
    hsv = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)
    cv2.insertChannel(cv2.LUT(cv2.extractChannel(hsv, channel), levels), hsv, channel)
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)


class PackSegInputs(transforms.PackSegInputs):
    """Leaves the image's channels last and the mask in 8 bits, for `SegDataPreProcessor` to widen
    on the device. A sample is then 1 MB in shared memory, not 2.9."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        rest = {key: value for key, value in results.items() if key not in ("img", "gt_seg_map")}
        packed = super().transform(rest)
        packed["inputs"] = torch.from_numpy(np.ascontiguousarray(results["img"])).permute(2, 0, 1)
        if "gt_seg_map" in results:
            mask = torch.from_numpy(np.ascontiguousarray(results["gt_seg_map"]))
            packed["data_samples"].gt_sem_seg = PixelData(data=mask.unsqueeze(0))
        return packed
