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

from mmtex.ops import dependence, literal, tiling

matches_literal = partial(assert_matches_literal, dependence, literal.dependence)


def maps(size=(5, 6), batch=2, queries=3, channels=4):
    return [torch.randn(batch, width, *size) for width in (queries, queries, channels)]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("two_way", [True, False])
def test_equals_the_equations_at_any_size(device, size, two_way):
    matches_literal(maps(size), device, two_way=two_way)


@pytest.mark.parametrize("kernel_size", [1, 3, 5, 9, None])
@pytest.mark.parametrize("two_way, sharpness", [(True, 1), (True, 49), (True, -2), (False, 49)])
def test_equals_the_equations_with_any_option(device, kernel_size, two_way, sharpness):
    options = dict(kernel_size=kernel_size, two_way=two_way, sharpness=sharpness)
    matches_literal(maps((4, 5)), device, **options)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_equals_the_equations_in_any_dtype_and_layout(device, dtype, layout):
    matches_literal([LAYOUTS[layout](x) for x in maps()], device, dtype, sharpness=20)


def test_large_logits_neither_overflow_nor_underflow(device):
    query, key, value = maps((9, 9))
    matches_literal([query * 30, key * 30, value], device)


def test_tiles_join_without_seams(monkeypatch):
    monkeypatch.setattr(tiling, "CPU_TILE_ELEMENTS", 7**4 * 11)
    matches_literal(maps((9, 13)))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("kernel_size", [7, None])
def test_autocast_does_not_lower_its_precision(device, dtype, kernel_size):
    with autocast(device, dtype):
        inputs = maps()
        found = dependence(*(x.to(device) for x in inputs), kernel_size)
    assert_close(found.cpu(), literal.dependence(*inputs, kernel_size), rtol=1e-4, atol=1e-4)


def test_gradcheck():
    inputs = [x.double().requires_grad_() for x in maps((3, 4), 1, 2, 2)]
    assert torch.autograd.gradcheck(partial(dependence, kernel_size=3, sharpness=9), inputs)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_keeps_the_layout_of_value_and_allows_in_place_edits(layout):
    inputs = [x.contiguous(memory_format=layout).requires_grad_() for x in maps()]
    out = dependence(*inputs).relu_()
    assert out.is_contiguous(memory_format=layout)
    assert all(grad.any() for grad in torch.autograd.grad(out.sum(), inputs))


def test_an_empty_batch_gives_an_empty_result():
    assert dependence(*maps(batch=0)).shape == (0, 4, 5, 6)


def test_keeps_a_tenth_of_the_literal_memory():
    inputs = maps((16, 16), 1, 64, 128)
    kept, literally = (
        bytes_kept_for_backward(f, *inputs) for f in (dependence, literal.dependence)
    )
    assert kept < literally / 10


@pytest.mark.parametrize(
    "edit, message",
    [
        (lambda q, k, v: (q, k, v, 4), "odd and positive.*got 4"),
        (lambda q, k, v: (q, k[:, :2], v), r"one shape.*key \(2, 2, 5, 6\)"),
        (lambda q, k, v: (q, k, v[..., :3]), "height and width"),
        (lambda q, k, v: (q[0], k[0], v[0]), r"\[B, channels, H, W\]"),
        (lambda q, k, v: (q, k, v.long()), "value must be a floating-point"),
    ],
)
def test_bad_arguments_are_named(edit, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dependence(*edit(*maps()))
