import pytest
import torch
import torch.nn.functional as F
from comparing import LAYOUTS, SIZES, assert_matches_literal
from torch.testing import assert_close

from mmtex.ops import gated_upsample, literal
from mmtex.ops.gated_upsample import bilinear_weights


def inputs(height=4, width=5, factor=3, size=3):
    query = torch.randn(2, 4, factor * height, factor * width)
    key, value = (torch.randn(2, channels, height, width) for channels in (4, 6))
    return [query / 2, key / 2, value, *torch.randn(2, factor, factor, size, size)]


@pytest.mark.parametrize("sides", SIZES[1:], ids=str)
@pytest.mark.parametrize("factor, size", [(1, 3), (2, 1), (3, 3), (5, 5)])
def test_it_is_its_literal_form(device, sides, factor, size):
    given = inputs(*sides, factor, size)
    assert_matches_literal(gated_upsample, literal.gated_upsample, given, device)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_every_layout_and_precision(device, layout, dtype):
    given = [LAYOUTS[layout](x) for x in inputs()[:4]]
    assert_matches_literal(gated_upsample, literal.gated_upsample, given, device, dtype)


def test_a_pixel_takes_the_value_of_the_cell_whose_key_is_its_query():
    key = torch.tensor([0.0, 10.0]).view(1, 1, 1, 2)
    query = torch.tensor([0.0, 0, 10, 10, 0, 10]).expand(1, 1, 3, 6)
    out = gated_upsample(query, key, key + 1, torch.zeros(3, 3, 3, 3))
    assert_close(out, query + 1)


@pytest.mark.parametrize("factor, size", [(2, 3), (3, 3), (7, 5)])
def test_the_bilinear_weights_resize_as_torch_does(factor, size):
    query, key, value, bias, _ = (x.double() for x in inputs(factor=factor, size=size))
    correction = bilinear_weights(factor, size) - 1 / size**2
    out = gated_upsample(query, 0 * key, value, 0 * bias, correction)
    assert_close(out, F.interpolate(value, scale_factor=factor, mode="bilinear"))


def test_shapes_that_do_not_fit_are_named():
    query, key, value, bias, _ = inputs()
    with pytest.raises(ValueError, match=r"3 h, 3 w.*\(2, 4, 11, 15\)"):
        gated_upsample(query[:, :, 1:], key, value, bias)
    with pytest.raises(ValueError, match="must be odd"):
        gated_upsample(query, key, value, torch.zeros(3, 3, 2, 2))
