"""`depthwise_convolution` against torch's own convolution."""

import pytest
import torch
import torch.nn.functional as F

from mmtex.ops.depthwise_convolution import depthwise_convolution

# Batch, channels, height and width; the window; the padding.
CASES = [
    ((3, 20, 12, 9), (7, 7), (3, 3)),
    ((2, 16, 2, 3), (7, 7), (3, 3)),
    ((2, 8, 1, 1), (7, 7), (3, 3)),
    ((1, 1, 11, 14), (5, 9), (0, 4)),
    ((2, 5, 9, 8), (6, 5), (1, 3)),
    ((1, 16, 150, 260), (7, 7), (3, 3)),
]


def stock(maps, weight, bias, padding):
    return F.conv2d(maps, weight, bias, padding=padding, groups=len(weight))


def output_and_gradients(op, tensors, padding, dtype=torch.float64, autocast=False):
    tensors = [x.to(dtype, copy=True).requires_grad_() for x in tensors]
    with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
        out = op(*tensors, padding)
    pull = torch.randn(out.shape, generator=torch.Generator().manual_seed(1))
    return out, *torch.autograd.grad(out, tensors, pull.to(out.dtype))


@pytest.mark.parametrize("shape, window, padding", CASES)
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("autocast, tolerance", [(False, 1e-4), (True, 2e-2)])
def test_it_gives_torchs_output_and_gradients(shape, window, padding, layout, autocast, tolerance):
    torch.manual_seed(0)
    maps = torch.randn(shape).contiguous(memory_format=layout)
    tensors = maps, torch.randn(shape[1], 1, *window), torch.randn(shape[1])
    found = output_and_gradients(depthwise_convolution, tensors, padding, torch.float32, autocast)
    assert found[0].dtype == (torch.bfloat16 if autocast else torch.float32)
    for ours, exact in zip(found, output_and_gradients(stock, tensors, padding), strict=True):
        assert ours.shape == exact.shape
        assert (ours - exact).norm() <= tolerance * exact.norm()


def test_it_has_second_derivatives_and_needs_no_bias():
    torch.manual_seed(0)
    maps, weight = (
        torch.randn(shape, dtype=torch.float64, requires_grad=True)
        for shape in ((2, 2, 3, 4), (2, 1, 5, 5))
    )
    assert torch.autograd.gradgradcheck(depthwise_convolution, (maps, weight, None, (2, 2)))
