"""The transforms that read an image and its mask."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from mmtex.datasets.io import masks
from mmtex.datasets.io.images import read_oriented


class LoadImageFromFile(BaseTransform):
    """Gives what mmcv's transform does, BGR included, but decodes as all of mmtex does.

    An image that is already there, as upstream's inferencers pass it, is kept.
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if "img" not in results:
            pixels, results["exif_orientation"] = read_oriented(results["img_path"])
            results["img"] = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        results["img_shape"] = results["ori_shape"] = results["img"].shape[:2]
        return results


class LoadAnnotations(BaseTransform):
    """Gives what mmseg's transform does, from any kind of mask, or names what is wrong with it.

    It takes ``reduce_zero_label`` from the data set, and passes over a sample that has no mask.
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if (path := results.get("seg_map_path")) is None:
            return results
        classes = results.get("class_count")
        values, _, turned = masks.read_mask(path, classes, results.get("mask_palette"))
        orientation = 1 if turned else results.get("exif_orientation", 1)
        setting = results.get("mask_orientation")
        if masks.needs_turning(path, values.shape, results["ori_shape"], orientation, setting):
            values = masks.turn(values, orientation)
        table = masks.label_table(results.get("reduce_zero_label", False), results.get("label_map"))
        if values.dtype != np.uint8 or (classes and values.max() >= classes):
            masks.check_labels(path, list(masks.value_areas(values)), table, classes or 255)
        results["gt_seg_map"] = cv2.LUT(values, table)
        results.setdefault("seg_fields", []).append("gt_seg_map")
        return results
