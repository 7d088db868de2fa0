"""The transforms that read an image and its labels."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from mmtex.datasets.io.images import UNSCALED, read_bands, turn
from mmtex.datasets.io.legend import MaskReader
from mmtex.datasets.io.masks import needs_turning, read_mask
from mmtex.datasets.io.scaling import to_8_bit_rgb
from mmtex.datasets.io.shapes import rasterise


class LoadImageFromFile(BaseTransform):
    """Gives what mmcv's transform does, BGR included, but decodes as all of mmtex does.

    An image that is already there, as upstream's inferencers pass it, is kept. It takes no
    arguments: the data set says how deep pixels are scaled.
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if "img" not in results:
            path, scaling = results["img_path"], results.get("image_scaling") or UNSCALED
            bands, results["exif_orientation"] = read_bands(path)
            results["img"] = cv2.cvtColor(to_8_bit_rgb(bands, scaling, path), cv2.COLOR_RGB2BGR)
        results["img_shape"] = results["ori_shape"] = results["img"].shape[:2]
        return results


class LoadAnnotations(BaseTransform):
    """Gives what mmseg's transform does, from any kind of mask or from shapes, or names the fault.

    It passes over a sample that has no labels. It takes no arguments: ``reduce_zero_label`` and the
    meaning of the masks come from the data set.
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if results.get("seg_map_path") is not None:
            results["gt_seg_map"] = _upright_labels(results)
            results.setdefault("seg_fields", []).append("gt_seg_map")
        return results


def _upright_labels(sample: dict[str, Any]) -> np.ndarray:
    path, size = sample["seg_map_path"], sample["ori_shape"]
    orientation = sample.get("exif_orientation", 1)
    if "drawing" in sample:
        labels = rasterise(sample["drawing"], size, sample["shape_labels"], sample["background"])
    else:
        mask = read_mask(path)
        labels, orientation = (
            MaskReader(sample).labels(mask, path),
            1 if mask.turned else orientation,
        )
    if needs_turning(path, labels.shape, size, orientation, sample.get("mask_orientation")):
        return turn(labels, orientation)
    return labels
