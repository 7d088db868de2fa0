"""Comparing an op with its literal form."""

import pytest
import torch
from torch.testing import assert_close

from mmtex import ops
from mmtex.ops import literal as literal_forms

SIZES = [(1, 1), (1, 9), (6, 1), (2, 3), (7, 7), (9, 13)]
LAYOUTS = {
    "contiguous": lambda x: x,
    "channels_last": lambda x: x.movedim(1, -1).contiguous().movedim(-1, 1),
    "transposed": lambda x: x.mT.contiguous().mT,
    "strided": lambda x: torch.stack([x, x], -1)[..., 0],
}
# Allowed error, as a share of the largest reference value: a few roundings of the dtype.
TOLERANCES = {torch.float64: 1e-12, torch.float32: 1e-5, torch.float16: 2e-3, torch.bfloat16: 2e-2}


def outputs_and_gradients(op, inputs, **options):
    inputs = [x.detach().requires_grad_() for x in inputs]
    out = op(*inputs, **options)
    # Quarters are exact in every dtype, so all forms get the same gradient.
    pull = torch.randint(-8, 9, out.shape, generator=torch.Generator().manual_seed(1)) / 4
    return [out, *torch.autograd.grad(out, inputs, pull.to(out))]


def assert_matches_literal(
    op, literal, inputs, device="cpu", dtype=torch.float64, out_dtype=None, **options
):
    if device == "mps" and dtype == torch.float64:
        dtype = torch.float32
    inputs = [x.to(dtype) for x in inputs]
    found = outputs_and_gradients(op, [x.to(device) for x in inputs], **options)
    expected = outputs_and_gradients(literal, [x.double() for x in inputs], **options)
    assert [x.dtype for x in found] == [out_dtype or dtype] + [dtype] * len(inputs)
    for got, want in zip(found, expected, strict=True):
        slack = TOLERANCES[dtype] * max(float(want.detach().abs().max()), 1e-3)
        assert_close(got.cpu().double(), want, rtol=0, atol=slack)


def autocast(device, dtype):
    if device == "cpu" and dtype == torch.float16 and torch.__version__ < "2.2":
        pytest.skip("this torch has no float16 autocast on the CPU")
    return torch.autocast(device, dtype)


def bytes_kept_for_backward(function, *inputs):
    storages = {}

    def note(tensor):
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        function(*(x.requires_grad_() for x in inputs))
    return sum(storages.values())


def labelled_logits(coarse=(3, 4), fine=(17, 23), classes=5):
    target = torch.randint(classes, (2, *fine))
    return torch.randn(2, classes, *coarse), target.masked_fill(torch.rand(2, *fine) < 0.2, 255)


def assert_loss_matches_literal(logits, target, device="cpu", dtype=torch.float32, **options):
    hits = []

    def loss_of(op):
        def loss(x):
            placed = {k: v.to(x.device) if torch.is_tensor(v) else v for k, v in options.items()}
            total, correct = op(x, target.to(x.device), **placed)
            hits.append(int(correct))
            return total * 3

        return loss

    forms = loss_of(ops.upsampled_cross_entropy), loss_of(literal_forms.upsampled_cross_entropy)
    assert_matches_literal(
        *forms, [logits], device, dtype, torch.promote_types(dtype, torch.float32)
    )
    assert hits[0] == hits[1]
