"""Boundary IoU: Cheng et al., "Boundary IoU", CVPR 2021."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from mmengine.evaluator import BaseMetric


class BoundaryIoU(BaseMetric):
    """``bIoU``: the class mean of the IoU between the rims of true and predicted regions.

    Areas are pooled over the images, as for mIoU. Unlike in the paper, neither the image's border
    nor an unlabelled pixel makes a rim, since a class does not end there.

    Args:
        width: The rim's, in pixels.
        ignore_index: The label of pixels that are not scored.
        **options: Those of any mmengine metric.
    """

    default_prefix = ""

    def __init__(self, width: int = 3, ignore_index: int = 255, **options: Any) -> None:
        super().__init__(**options)
        self.width, self.ignore_index = width, ignore_index

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        classes = len(self.dataset_meta["classes"])
        for sample in data_samples:
            truth, guess = (
                sample[key]["data"][0].cpu().numpy().astype(np.int16)
                for key in ("gt_sem_seg", "pred_sem_seg")
            )
            scored = truth != self.ignore_index
            true_rim, guessed_rim = self._rims(truth, scored), self._rims(guess, scored)
            both = true_rim & guessed_rim & (truth == guess)
            parts = truth[both], truth[true_rim], guess[guessed_rim]
            self.results.append(np.stack([np.bincount(x, minlength=classes) for x in parts]))

    def compute_metrics(self, results: list[np.ndarray]) -> dict[str, float]:
        both, true, guessed = np.sum(results, 0)
        union = true + guessed - both
        shares = both[union > 0] / union[union > 0]
        return {"bIoU": round(100 * float(shares.mean()), 2) if len(shares) else float("nan")}

    def _rims(self, labels: np.ndarray, scored: np.ndarray) -> np.ndarray:
        """The scored pixels that have another class within `width`."""
        window, limits = np.ones((2 * self.width + 1,) * 2, np.uint8), np.iinfo(np.int16)
        highest = cv2.dilate(np.where(scored, labels, np.int16(limits.min)), window)
        lowest = cv2.erode(np.where(scored, labels, np.int16(limits.max)), window)
        return scored & (highest != lowest)
