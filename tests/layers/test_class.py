import pytest
import torch
import torch.nn.functional as F
from comparing import autocast
from torch.testing import assert_close

from mmtex.layers import CLASS, SoftHistogram
from mmtex.ops import literal

WIDTHS = (3, 4, 6)


def taps(size=(9, 7), batch=2):
    sizes = [[-(-side // stride) for side in size] for stride in (1, 2, 4)]
    return [torch.randn(batch, width, *size) for width, size in zip(WIDTHS, sizes, strict=True)]


def histogram_by_the_equation(histogram, maps):
    height, width = maps.shape[2:]
    rows = slice(0, -(-height // 2)), slice(height // 2, None)
    columns = slice(0, -(-width // 2)), slice(width // 2, None)
    regions = [(slice(None), slice(None))] + [(r, c) for r in rows for c in columns]
    counts = []
    for y, centres, sharpness in zip(
        maps.unbind(1), histogram.centres, histogram.sharpness, strict=True
    ):
        bumps = [(-(s**2) * (y - c) ** 2).exp() for c, s in zip(centres, sharpness, strict=True)]
        counts += [(x / sum(bumps))[:, r, c].mean((1, 2)) for x in bumps for r, c in regions]
    return torch.stack(counts, 1)


def by_the_equations(layer, maps):
    reduced = [conv(x) for conv, x in zip(layer.reduce, maps, strict=True)]
    stack = torch.stack([F.interpolate(x, maps[0].shape[2:], mode="bilinear") for x in reduced], 2)
    if layer.statistic == "mean":
        padded = F.pad(stack.flatten(1, 2), [3] * 4, mode="replicate").unflatten(
            1, stack.shape[1:3]
        )
        local = F.avg_pool3d(padded, (len(maps), 7, 7), stride=1).squeeze(2)
    else:
        local = (literal.box_counting_dimension(stack, integer=layer.integer) - 2.5) * 10
    return histogram_by_the_equation(layer.histogram, layer.norm(layer.refine(local)))


@pytest.mark.parametrize("options", [{}, dict(integer=True), dict(statistic="mean")], ids=str)
@pytest.mark.parametrize("size", [(3, 1), (9, 7), (8, 12)])
def test_equals_the_equations(options, size):
    layer, maps = CLASS(WIDTHS, 4, 2, **options).double(), [x.double() for x in taps(size)]
    outputs = layer(maps), by_the_equations(layer, maps)
    assert outputs[0].shape == (2, 80)
    assert_close(*outputs)
    pull = torch.randn_like(outputs[0])
    assert_close(*(torch.autograd.grad(out, list(layer.parameters()), pull) for out in outputs))


@pytest.mark.parametrize("level", [0.0, 0.5, 1e4])
@pytest.mark.parametrize("integer", [False, True])
def test_flat_black_and_saturated_maps_give_finite_gradients(device, level, integer):
    layer = CLASS(WIDTHS, integer=integer).to(device)
    maps = [torch.full_like(x, level, device=device).requires_grad_() for x in taps()]
    layer(maps).square().sum().backward()
    assert all(x.grad.isfinite().all() for x in (*maps, *layer.parameters()))


def test_new_bins_are_all_in_use_and_each_histogram_sums_to_one():
    histograms = CLASS(WIDTHS)(taps((40, 40))).view(2, 8, 5)
    assert_close(histograms.sum(1), torch.ones(2, 5))
    assert histograms[..., 0].min() > 0.02


def test_a_histogram_does_not_depend_on_the_size():
    histogram, maps = SoftHistogram(2), torch.randn(1, 2, 6, 4)
    assert_close(histogram(F.interpolate(maps, scale_factor=3)), histogram(maps))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_stays_near_float32(device, dtype):
    layer, maps = CLASS(WIDTHS).to(device), [x.to(device) for x in taps((20, 20))]
    with autocast(device, dtype):
        found = layer(maps)
    assert_close(found, layer(maps), rtol=0, atol=0.005)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="two taps or more"):
        CLASS([8])
    with pytest.raises(ValueError, match=r"in_channels=\[3, 4, 6\].*got \[\[2, 4, 5, 4\]"):
        CLASS(WIDTHS)(taps()[1:])
