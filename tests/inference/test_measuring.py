import math

import numpy as np
import pytest
from skimage.draw import disk

from mmtex.errors import UserError
from mmtex.inference.measuring import PixelSize, measure_classes


def test_known_shapes_have_their_known_sizes():
    mask = np.zeros((100, 200), np.uint8)
    mask[:4, 150:190] = mask[4, 190] = 1  # A bar at the border, with a pixel on its corner.
    mask[disk((50, 60), 20)] = 1
    found = measure_classes(mask, ["steel", "pore", "crack"], PixelSize(0.5, "um"), [0] * 3, True)
    (steel, _), (pores, (bar, circle)), (cracks, none) = found
    assert pores["regions"] == 2 and pores["area_um2"] == (mask == 1).sum() / 4
    assert steel["area_fraction"] + pores["area_fraction"] == pytest.approx(1)
    assert (cracks["area_fraction"], cracks["mean_area_um2"], none) == (0, None, [])
    assert (bar["area_um2"], bar["touches_border"], circle["touches_border"]) == (161 / 4, 1, 0)
    expected = dict(x_px=60, y_px=50, diameter_um=20, length_um=20, width_um=20)
    expected |= dict(area_um2=100 * math.pi, perimeter_um=20 * math.pi)
    assert {key: circle[key] for key in expected} == pytest.approx(expected, rel=0.02)
    assert pores["largest_area_um2"] == circle["area_um2"]


def test_specks_count_as_area_but_not_as_regions():
    mask = np.zeros((9, 9), np.uint8)
    mask[0, 0] = mask[4:7, 4:6] = 1
    _, (summary, (region,)) = measure_classes(mask, "ab", PixelSize(), [0, 2], True)
    assert (summary["area_px2"], summary["regions"], summary["mean_area_px2"]) == (7, 1, 6)
    assert (summary["specks"], summary["speck_limit_px2"]) == (1, 2)
    assert (region["region"], region["area_px2"], region["x_px"], region["y_px"]) == (1, 6, 4.5, 5)


@pytest.mark.parametrize("text", ["0.02um", " .02 µm", "2e-2μm"])
def test_spellings_of_a_pixel_size(text):
    assert PixelSize.parse(text) == (0.02, "um")


@pytest.mark.parametrize("text", ["0.02", "0um", "-1nm", "0,02um", "3 Mm", "1e999m", "um"])
def test_a_pixel_size_that_is_not_one(text):
    with pytest.raises(UserError, match="as in 0.02um"):
        PixelSize.parse(text)
