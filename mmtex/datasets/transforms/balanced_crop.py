"""Crops in which rare classes turn up as often as common ones."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from mmtex.datasets.io.masks import IGNORE, value_areas


class BalancedCrop(BaseTransform):
    """Crops at the image's own scale, around a pixel of a class drawn evenly from its mask.

    A sample may name that class instead, as its ``crop_label``.

    Args:
        crop_size: Its height and width. A smaller image is kept whole.
    """

    def __init__(self, crop_size: tuple[int, int]) -> None:
        self.crop_size = crop_size

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        mask = results["gt_seg_map"]
        labels = [label for label in value_areas(mask) if label != IGNORE] or [IGNORE]
        wanted = results.get("crop_label")
        pixel = draw_pixel(mask, wanted if wanted in labels else np.random.choice(labels))
        box = tuple(map(span_around, pixel, self.crop_size, mask.shape))
        for key in ("img", *results["seg_fields"]):
            results[key] = np.ascontiguousarray(results[key][box])
        results["img_shape"] = results["img"].shape[:2]
        return results


def draw_pixel(mask: np.ndarray, label: int) -> tuple[int, int]:
    """The row and column of one of the label's pixels, each as likely as any other."""
    found = (mask == label).view(np.uint8)
    ends = cv2.reduce(found, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).cumsum()
    row = int(np.searchsorted(ends, np.random.randint(ends[-1]), side="right"))
    return row, int(np.random.choice(np.flatnonzero(found[row])))


def span_around(pixel: int, size: int, length: int, step: int = 1) -> slice:
    """A run of ``size`` that holds the pixel anywhere, and starts at a multiple of ``step``."""
    start = (pixel // step - np.random.randint(size // step)) * step
    start = max(min(start, length - size), 0)
    return slice(start, start + size)
