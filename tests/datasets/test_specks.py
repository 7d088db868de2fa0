from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from toy_runs import write_pores

from mmtex.datasets import SegmentationFolder
from mmtex.datasets.specks import find_speck_limits, speck_limits


def bars(sizes, ground=0):
    """A mask with one region of class 1 for each size."""
    mask = np.full((2 * len(sizes) + 40, 1000), ground, np.uint8)
    for number, size in enumerate(sizes):
        mask[2 * number, :size] = 1
    return mask


@pytest.mark.parametrize(
    ("sizes", "limit"),
    [
        pytest.param([200, 300, 400, 500, 900], 40, id="a tenth of the median"),
        pytest.param([1] + [500] * 20, 50, id="one stray pixel"),
        pytest.param([12] * 4 + [900] * 6, 12, id="small particles among large ones"),
        pytest.param([900] * 4, 0, id="too few to tell"),
    ],
)
def test_the_limit_follows_the_labelled_regions(sizes, limit):
    assert speck_limits([bars(sizes[:2]), bars(sizes[2:])], 3)[1:] == [limit, 0]


def test_strokes_set_no_limit():
    assert speck_limits([bars([500] * 9, ground=255)], 2) == [0, 0]


def test_held_out_masks_have_no_say():
    write_pores(Path("set"), 2, size=(50, 1000))
    for number, size in enumerate((100, 900)):
        Image.fromarray(bars([size] * 5)).save(f"set/masks/{number}.png")
    dataset = SegmentationFolder("set", "train", hold_out=False)
    assert [find_speck_limits(dataset, held)[1] for held in ([], [0], [1])] == [50, 90, 10]
