from functools import partial

import pytest
import torch
from comparing import LAYOUTS, SIZES, assert_matches_literal, autocast, outputs_and_gradients
from torch.testing import assert_close

from mmtex.ops import box_counting_dimension, literal, tiling

matches_literal = partial(
    assert_matches_literal, box_counting_dimension, literal.box_counting_dimension
)


def stack(size=(5, 6), batch=2, depth=3):
    return torch.randn(batch, 2, depth, *size)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("integer", [False, True])
def test_equals_the_equations_at_any_size(device, size, integer):
    if size == (1, 1):  # Every cell has the same range, which cancels: the gradient is rounding.
        x = stack(size).double()
        expected = literal.box_counting_dimension(x, integer=integer)
        assert_close(box_counting_dimension(x, integer=integer), expected)
    else:
        matches_literal([stack(size)], device, integer=integer)


@pytest.mark.parametrize(
    "window, scales, depth", [(3, (1, 3), 2), (5, (4, 2), 1), (9, (1, 2, 5, 9), 5), (7, (3, 4), 2)]
)
@pytest.mark.parametrize("integer", [False, True])
def test_equals_the_equations_with_any_option(device, window, scales, depth, integer):
    options = dict(window=window, scales=scales, eps=0.01, integer=integer)
    matches_literal([stack((8, 9), depth=depth)], device, **options)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_equals_the_equations_in_any_dtype_and_layout(device, dtype, layout):
    matches_literal([LAYOUTS[layout](stack())], device, dtype, out_dtype=torch.float32)


def test_ties_send_the_gradient_to_the_first(device):
    matches_literal([stack((9, 8)).round().relu()], device, eps=0.1)


def test_tiles_join_without_seams(monkeypatch):
    monkeypatch.setattr(tiling, "CPU_TILE_ELEMENTS", 2500)
    matches_literal([stack(batch=5)])


def test_autocast_does_not_lower_its_precision(device):
    x = stack()
    with autocast(device, torch.bfloat16):
        found = box_counting_dimension(x.to(device))
    assert_close(found.cpu(), literal.box_counting_dimension(x))


def test_gradcheck():
    assert torch.autograd.gradcheck(
        box_counting_dimension, stack((3, 4), 1).double().requires_grad_()
    )


@pytest.mark.parametrize("level", [0.0, 1.0, 255.0])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_a_flat_stack_has_a_known_dimension_and_no_gradient(device, level, dtype):
    flat = torch.full((1, 2, 5, 9, 9), level, device=device, dtype=dtype)
    out, grad = outputs_and_gradients(box_counting_dimension, [flat])
    assert_close(out, torch.full_like(out, 2.738), atol=5e-4, rtol=0)
    assert not grad.any()
    assert outputs_and_gradients(box_counting_dimension, [flat], integer=True)[1].isfinite().all()


def fractional_brownian_field(hurst, side=64):
    """By spectral synthesis: in three dimensions the power falls as f ** -(2 H + 3)."""
    axis = torch.fft.fftfreq(side)
    frequency = torch.stack(torch.meshgrid(axis, axis, axis, indexing="ij")).norm(dim=0)
    frequency[0, 0, 0] = torch.inf
    noise = torch.randn(side, side, side, generator=torch.Generator().manual_seed(0))
    return torch.fft.ifftn(torch.fft.fftn(noise) * frequency ** -(hurst + 1.5)).real


def test_a_smoother_brownian_field_has_a_lower_dimension():
    fields = [fractional_brownian_field(hurst)[:60] for hurst in (0.1, 0.3, 0.5, 0.7, 0.9)]
    found = box_counting_dimension(torch.stack(fields).unflatten(1, (12, 5))).mean((1, 2, 3))
    assert (found.diff() < -0.005).all() and 2 < found[-1] < found[0] < 3


def test_an_empty_batch_gives_an_empty_result():
    assert box_counting_dimension(stack(batch=0)).shape == (0, 2, 5, 6)


@pytest.mark.parametrize(
    "x, options, message",
    [
        (stack(depth=1), {}, "two maps or more"),
        (stack()[0], {}, r"\[B, Z, T, H, W\], got \(2, 3, 5, 6\)"),
        (stack(), dict(window=6), "odd"),
        (stack(), dict(scales=(2, 2)), "two or more sides"),
        (stack(), dict(scales=(1, 8)), "from 1 to 7"),
        (stack(), dict(eps=0), "positive"),
    ],
)
def test_bad_arguments_are_named(x, options, message):
    with pytest.raises(ValueError, match=message):
        box_counting_dimension(x, **options)
