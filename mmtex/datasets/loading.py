"""The transform that reads an image."""

from typing import Any

import cv2
from mmcv.transforms import BaseTransform

from mmtex.datasets.images import read_image


class LoadImageFromFile(BaseTransform):
    """Gives what mmcv's transform does, BGR included, but decodes as all of mmtex does.

    An image that is already there, as upstream's inferencers pass it, is kept.
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        if "img" not in results:
            results["img"] = cv2.cvtColor(read_image(results["img_path"]), cv2.COLOR_RGB2BGR)
        results["img_shape"] = results["ori_shape"] = results["img"].shape[:2]
        return results
