import numpy as np
import pytest
from mmseg.datasets import transforms as stock

from mmtex import datasets
from mmtex.datasets import BalancedCrop


@pytest.mark.parametrize(
    "name, options",
    [
        ("RandomCrop", dict(crop_size=(20, 45), cat_max_ratio=0.75)),
        ("RandomCrop", dict(crop_size=9)),
        ("PhotoMetricDistortion", {}),
        ("RandomFlip", dict(prob=0.8, direction=["horizontal", "vertical", "diagonal"])),
    ],
)
def test_the_same_seed_gives_mmsegs_pixels(name, options):
    for seed in range(40):
        rng, results = np.random.default_rng(seed), []
        image = rng.integers(256, size=(60, 40, 3), dtype=np.uint8)
        mask = rng.choice(np.uint8([0, 0, 0, 0, 7, 255]), (6, 2)).repeat(10, 0).repeat(20, 1)
        for library in (datasets, stock):
            np.random.seed(seed)
            sample = dict(img=image.copy(), gt_seg_map=mask.copy(), seg_fields=["gt_seg_map"])
            sample = getattr(library, name)(**options)(sample)
            results.append((sample["img"], sample["gt_seg_map"], np.random.rand()))
        np.testing.assert_equal(*results)


def test_balanced_crops_show_a_speck_half_of_the_time_and_never_resize():
    np.random.seed(0)
    mask = np.zeros((300, 400), np.uint8)
    mask[290, 7], mask[:100] = 1, 255
    found = []
    for _ in range(200):
        sample = dict(img=np.dstack([mask] * 3), gt_seg_map=mask, seg_fields=["gt_seg_map"])
        crop = BalancedCrop((16, 500))(sample)
        assert crop["img_shape"] == (16, 400) and (crop["img"][..., 0] == crop["gt_seg_map"]).all()
        found.append((crop["gt_seg_map"] == 1).any())
    assert 0.45 < np.mean(found) < 0.65
