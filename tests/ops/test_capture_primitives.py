from functools import partial

import pytest
import torch
from comparing import (
    LAYOUTS,
    SIZES,
    TOLERANCES,
    assert_matches_literal,
    autocast,
    bytes_kept_for_backward,
)
from torch.testing import assert_close

from mmtex.ops import capture_primitives, literal, tiling

matches_literal = partial(assert_matches_literal, capture_primitives, literal.capture_primitives)


def arguments(size=(5, 6), batch=2, gates=3, channels=6, directions=4, window=3):
    maps = [torch.randn(batch, width, *size) for width in (gates, gates, channels)]
    return [*maps, torch.randn(directions, gates, window, window)]


@pytest.mark.parametrize("size", SIZES)
def test_equals_the_equations_at_any_size(device, size):
    matches_literal(arguments(size), device)


@pytest.mark.parametrize("gates, channels", [(1, 1), (1, 5), (4, 4), (2, 16)])
@pytest.mark.parametrize("directions, window", [(1, 1), (2, 5), (8, 3)])
def test_equals_the_equations_with_any_grouping(device, gates, channels, directions, window):
    matches_literal(arguments((3, 4), 2, gates, channels, directions, window), device)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_equals_the_equations_in_any_dtype_and_layout(device, dtype, layout):
    matches_literal([LAYOUTS[layout](x) for x in arguments()], device, dtype)


@pytest.mark.parametrize("pixels", [1, 13, 61, 185])  # Splits rows, gates, then images.
def test_tiles_join_without_seams(monkeypatch, pixels):
    monkeypatch.setattr(tiling, "CPU_TILE_ELEMENTS", 36 * pixels)
    matches_literal(arguments(batch=3))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_does_not_lower_its_precision(device, dtype):
    inputs = arguments()
    with autocast(device, dtype):
        found = capture_primitives(*(x.to(device) for x in inputs))
    assert_close(found.cpu(), literal.capture_primitives(*inputs))


def test_gradcheck():
    inputs = [x.double().requires_grad_() for x in arguments((3, 2), 1, 2, 4, 2)]
    assert torch.autograd.gradcheck(capture_primitives, inputs)


def test_an_empty_batch_gives_an_empty_result():
    assert capture_primitives(*arguments(batch=0)).shape == (0, 4, 6, 5, 6)


def test_keeps_its_inputs_and_nothing_else():
    inputs = arguments()
    assert bytes_kept_for_backward(capture_primitives, *inputs) == sum(x.nbytes for x in inputs)


@pytest.mark.parametrize(
    "options, message",
    [(dict(channels=7), "3 gates must divide the 7 channels"), (dict(window=2), "odd.*got 2")],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        capture_primitives(*arguments(**options))


def test_a_bias_for_other_gates_is_refused():
    with pytest.raises(ValueError, match=r"\[D, 3, k, k\], got \(4, 1, 3, 3\)"):
        capture_primitives(*arguments()[:3], torch.randn(4, 1, 3, 3))
