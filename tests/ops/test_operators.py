"""The ops under torch's transformations."""

import pytest
import torch
from comparing import outputs_and_gradients
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

from mmtex import ops


def everything(query, key, value, bias):
    primitives = ops.capture_primitives(query, key, value, bias)
    related = ops.dependence(query, key, primitives.flatten(1, 2), 3)
    dimensions = ops.box_counting_dimension(related.unflatten(1, (4, 2)))
    target = torch.arange(13, device=query.device).remainder(4).expand(query.shape[0], 9, 13)
    return dimensions + ops.upsampled_cross_entropy(related, target).loss / 100


def inputs(device, size=(5, 6)):
    maps = [torch.randn(2, width, *size) for width in (2, 2, 4)]
    return [x.to(device) for x in (*maps, torch.randn(2, 2, 3, 3))]


@pytest.mark.skipif(torch.__version__ < "2.4", reason="an older compiler cannot trace the ops")
@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.slow)])
def test_they_compile_as_one_graph_at_changing_sizes(device, backend, monkeypatch):
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    compiled = torch.compile(everything, fullgraph=True, backend=backend)
    for size in ((5, 6), (7, 4)):
        given = inputs(device, size)
        found, expected = (outputs_and_gradients(f, given) for f in (compiled, everything))
        assert_close(found, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("reentrant", [False, True])
def test_they_can_be_checkpointed(device, reentrant):
    given = inputs(device)
    expected = outputs_and_gradients(lambda *x: everything(*x).sum(), given)
    leaves = [x.requires_grad_() for x in given]
    total = checkpoint(everything, *leaves, use_reentrant=reentrant).sum()
    total.backward(
        torch.randint(-8, 9, (), generator=torch.Generator().manual_seed(1)).to(total) / 4
    )
    assert_close([total, *(x.grad for x in leaves)], expected, rtol=1e-4, atol=1e-4)
