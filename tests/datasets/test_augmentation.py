import numpy as np
import pytest
from mmseg.datasets import transforms as stock

from mmtex import datasets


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
