import numpy as np
import pytest
import torch
from scipy.ndimage import distance_transform_cdt
from skimage.transform import resize

from mmtex.evaluation import BoundaryIoU


def test_it_is_the_iou_of_the_pixels_near_another_class():
    rng = np.random.default_rng(0)
    truth, guess = (resize(rng.integers(3, size=(4, 5)), (n, 70), order=0)[:50] for n in (50, 55))
    truth[10:20, 5:40] = 255
    scored, ious = truth != 255, []
    for label in range(3):
        rims = [
            (x == label) & scored & (distance_transform_cdt((x == label) | ~scored) <= 3)
            for x in (truth, guess)
        ]
        ious.append(100 * (rims[0] & rims[1]).sum() / (rims[0] | rims[1]).sum())
    metric = BoundaryIoU()
    metric.dataset_meta = dict(classes="abc")
    masks = {"gt_sem_seg": truth, "pred_sem_seg": guess}
    metric.process(None, [{key: {"data": torch.tensor(x[None])} for key, x in masks.items()}])
    assert metric.evaluate(1)["bIoU"] == pytest.approx(np.mean(ious), abs=0.01)
