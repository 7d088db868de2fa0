import pytest
import torch
import torch.nn.functional as F
from comparing import autocast
from torch.testing import assert_close
from toy_runs import run

from mmtex.layers import DSR, DependenceLearning
from mmtex.layers.primitive_capturing import direction_maps
from mmtex.ops import literal

ABLATIONS = [
    {},
    dict(pcm=False),
    dict(dlm=False),
    dict(two_way=False),
    dict(directions=2),
    dict(directions=4),
    *(dict(kernel_size=size) for size in (3, 5, 9, None)),
]


def trained_block(**options):
    block = DSR(12, gates=8, query_channels=4, **options)
    torch.nn.init.normal_(block.expand.norm.weight)
    return block


def by_the_equations(block, x):
    inner = block.reduce(x)
    if pcm := block.pcm:
        bias = pcm.embed(pcm.maps)
        primitives = literal.capture_primitives(pcm.query(inner), pcm.key(inner), inner, bias)
        inner = block.fuse(torch.cat(primitives.unbind(1), 1))
    if dlm := block.dlm:
        size = dlm.kernel_size or 2 * max(x.shape[2:]) - 1
        projected = dlm.query(inner) / 4**0.5, dlm.key(inner), dlm.value(inner)
        related = literal.dependence(*projected, size, dlm.two_way)
        sums, n = (
            F.unfold(maps, size, padding=size // 2).view(2, 16, -1, *x.shape[2:]).sum(2)
            for maps in (inner, torch.ones_like(inner))
        )
        inner = related / (n / 2 if dlm.two_way else 1) + sums / n
    return x + block.expand(inner)


@pytest.mark.parametrize("options", ABLATIONS, ids=str)
@pytest.mark.parametrize("size", [(1, 2), (4, 5)])
def test_equals_the_equations_with_a_gradient_for_every_parameter(options, size):
    block, x = trained_block(**options).double(), torch.randn(2, 12, *size).double()
    outputs = block(x), by_the_equations(block, x)
    assert_close(*outputs)
    gradients = [torch.autograd.grad(out.sin().sum(), list(block.parameters())) for out in outputs]
    assert_close(*gradients)
    if size[0] > 1:  # One row has no vertical neighbours for the first directions to learn from.
        assert all(gradient.abs().max() > 1e-12 for gradient in gradients[0])


@pytest.mark.parametrize("training", [True, False])
def test_a_new_block_is_the_identity(device, training):
    x = torch.randn(2, 12, 5, 6, device=device)
    assert torch.equal(DSR(12).to(device).train(training)(x), x)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("kernel_size", [7, None])
def test_autocast_stays_near_float32(device, dtype, kernel_size):
    block = trained_block(kernel_size=kernel_size).to(device).eval()
    x = torch.randn(2, 12, 8, 9, device=device)
    with autocast(device, dtype):
        out = block(x)
    assert_close(out, block(x), rtol=0, atol=0.02)
    out.square().mean().backward()
    assert all(parameter.grad.isfinite().all() for parameter in block.parameters())


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_keeps_the_memory_layout(layout):
    block, x = trained_block(), torch.randn(2, 12, 5, 6)
    out = block(x.contiguous(memory_format=layout))
    assert out.is_contiguous(memory_format=layout)
    assert_close(out, block(x), rtol=1e-4, atol=1e-4)


def test_a_flat_map_stays_flat_up_to_its_corners():
    out = DependenceLearning(4)(torch.randn(1, 4, 1, 1).expand(1, 4, 14, 14))
    assert_close(out, out[..., 7:8, 7:8].expand_as(out))


def test_direction_maps_are_in_the_order_of_the_ablation():
    v = torch.tensor([[-1.0] * 3, [0.0] * 3, [1.0] * 3])
    u = v.T
    expected = [v, -v, u, -u, (u + v) / 2, -(u + v) / 2, (u - v) / 2, (v - u) / 2]
    for count in (2, 4, 8):
        assert_close(direction_maps(count, 3)[:, 0], torch.stack(expected[:count]))


def test_the_wrong_width_is_named():
    with pytest.raises(ValueError, match=r"in_channels=12.*got \[1, 8, 4, 4\]"):
        DSR(12)(torch.randn(1, 8, 4, 4))


def test_layers_import_with_torch_alone():
    script = "import sys, torch; old = set(sys.modules); import mmtex.layers; "
    script += "print(*{m.split('.')[0] for m in set(sys.modules) - old} - sys.stdlib_module_names)"
    assert set(run("-c", script).stdout.split()) <= {"mmtex", "torch"}
