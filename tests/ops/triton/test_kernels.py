"""Each kernel against the literal equations, with no help from its check at first use."""

import os
from pathlib import Path

import pytest
import torch
from comparing import (
    LAYOUTS,
    assert_loss_matches_literal,
    assert_matches_literal,
    labelled_logits,
)
from torch.testing import assert_close
from toy_runs import run

from mmtex import ops
from mmtex.ops import backends, literal

DTYPES = [torch.float32, torch.bfloat16, torch.float16]


@pytest.fixture
def device(kernel_device, monkeypatch):
    def unchecked(name, portable, inputs):
        return backends._kernels().LAUNCHERS[name](*inputs)

    monkeypatch.setattr(backends, "_run_checked", unchecked)
    with ops.use_backend("triton"):
        yield kernel_device


def matches(name, inputs, device, dtype=torch.float32, **options):
    assert_matches_literal(
        getattr(ops, name), getattr(literal, name), inputs, device, dtype, **options
    )


@pytest.mark.parametrize(
    "shape, queries, options",
    [
        ((2, 5, 3, 5), 3, dict(kernel_size=3, sharpness=9)),
        ((1, 37, 2, 9), 33, dict(sharpness=49)),
        ((1, 2, 8, 1), 4, dict(kernel_size=9, two_way=False)),
        ((1, 1, 1, 2), 1, dict(kernel_size=5)),
    ],
)
def test_dependence(device, shape, queries, options):
    query, key = torch.randn(2, shape[0], queries, *shape[2:])
    matches("dependence", [query / queries**0.5, key, torch.randn(shape)], device, **options)


@pytest.mark.parametrize(
    "shape, gates, directions, size",
    [((2, 6, 5, 3), 2, 8, 3), ((1, 11, 9, 13), 1, 3, 3), ((1, 3, 1, 2), 3, 1, 5)],
)
def test_capture_primitives(device, shape, gates, directions, size):
    query, key = torch.randn(2, shape[0], gates, *shape[2:])
    inputs = [query, key, torch.randn(shape), torch.randn(directions, gates, size, size)]
    matches("capture_primitives", inputs, device)


@pytest.mark.parametrize(
    "shape, options",
    [
        ((2, 3, 5, 5, 9), {}),
        ((1, 1, 2, 1, 3), dict(window=5, scales=(2, 5))),
        ((1, 2, 3, 4, 3), dict(integer=True)),
    ],
)
@pytest.mark.parametrize("ties", [False, True])
def test_box_counting_dimension(device, shape, options, ties):
    stack = (torch.randn(shape) * 2).round() if ties else torch.randn(shape)
    matches("box_counting_dimension", [stack], device, eps=0.013, **options)


@pytest.mark.parametrize(
    "coarse, fine, classes", [((2, 3), (7, 29), 5), ((1, 1), (3, 2), 2), ((5, 4), (3, 4), 300)]
)
@pytest.mark.parametrize("align_corners", [False, True])
def test_upsampled_cross_entropy(device, coarse, fine, classes, align_corners):
    options = dict(class_weight=torch.rand(classes), align_corners=align_corners)
    assert_loss_matches_literal(*labelled_logits(coarse, fine, classes), device, **options)


def test_a_label_past_the_classes_makes_the_loss_nan(device):
    logits, target = labelled_logits((1, 2), (2, 4))
    target[1, 1, 3] = 6
    assert ops.upsampled_cross_entropy(logits.to(device), target.to(device)).loss.isnan()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("layout", ["channels_last", "strided"])
def test_every_dtype_and_layout(device, dtype, layout):
    query, key, value = (LAYOUTS[layout](torch.randn(1, width, 2, 3)) for width in (2, 2, 4))
    matches("dependence", [query, key, value], device, dtype, kernel_size=3)
    matches("capture_primitives", [query, key, value, torch.randn(2, 2, 3, 3)], device, dtype)
    stack = LAYOUTS[layout](torch.randn(1, 2, 2, 2, 3))
    options = dict(window=3, scales=(1, 2), out_dtype=torch.float32)
    matches("box_counting_dimension", [stack], device, dtype, **options)
    assert_loss_matches_literal(
        value, torch.randint(4, (1, 4, 5), dtype=torch.uint8), device, dtype
    )


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs 40 GB of GPU memory")
@pytest.mark.parametrize("name", ["dependence", "capture_primitives"])
def test_the_last_image_is_right_past_two_billion_elements(device, name):
    if torch.cuda.mem_get_info()[0] < 40e9:
        pytest.skip("needs 40 GB of GPU memory")
    width = 8192 if name == "dependence" else 1024
    inputs = [
        torch.randn(65, c, 64, 64, device=device, dtype=torch.bfloat16) for c in (16, 16, width)
    ]
    shared = [] if name == "dependence" else [torch.randn(8, 16, 3, 3, device=device)]
    results = []
    for maps in (inputs, [x[-1:] for x in inputs]):
        maps = [x.detach().requires_grad_() for x in maps]
        out = getattr(ops, name)(*maps, *shared)
        results.append(
            [x[-1].float() for x in (out, *torch.autograd.grad(out, maps, out.detach()))]
        )
        assert len(out) == 1 or out.numel() > 2**31
    for got, want in zip(*results, strict=True):
        assert_close(got, want, rtol=0, atol=0.02 * float(want.abs().max()))


@pytest.mark.slow
@pytest.mark.parametrize("architecture", [80, 90])
def test_every_kernel_compiles_and_none_spills_at_the_shipped_shapes(architecture):
    pytest.importorskip("triton", "3.4")
    env = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    report = run(Path(__file__).with_name("compile_ahead.py"), architecture, env=env).stdout
    shipped = [line for line in report.splitlines() if line.startswith("shipped")]
    assert len(shipped) > 30
    assert [line for line in shipped if " 0 bytes spilled" not in line] == []
    with_dots = [line for line in shipped if "bfloat16:" in line and "dots []" not in line]
    assert with_dots and all("dots ['bf16']" in line for line in with_dots)
