"""Every shipped model's gradients as it trains, against float64 on the CPU."""

import copy

import pytest
import torch
from shipped_models import DISTINCT, batch, build, loss_of
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from mmtex.apis import load_config
from mmtex.engine.acceleration import lay_channels_last
from mmtex.layers import DSR
from mmtex.models import CLASSNeck, CLASSPooling
from mmtex.ops.window_mean import window_mean

QUICK = ["pspnet_tiny_dsr_mosaics", "classnet_r18_dsr_fmd"]
MODELS = [x if x in QUICK else pytest.param(x, marks=pytest.mark.slow) for x in DISTINCT]


def smooth_model(cfg):
    """The model in training mode, with its blocks open and without its kinks or its dropout.

    Rounding flips ReLUs and maxima, and that alone moves a bfloat16 gradient by a third.
    """
    model = build(cfg).train()
    for part in list(model.modules()):
        if isinstance(part, nn.modules.batchnorm._BatchNorm) and not part.weight.any():
            part.weight.data.fill_(0.5)
        if isinstance(part, DSR):
            part.dlm.sharpness = 49  # Or the attention's gradients are below the rounding.
        if isinstance(part, CLASSPooling):
            part.gain.fill_(1)  # It would magnify the maxima that box counting cannot do without.
        for name, child in part.named_children():
            if isinstance(child, nn.ReLU):
                setattr(part, name, nn.Softplus())
            elif isinstance(child, nn.MaxPool2d):
                setattr(part, name, nn.AvgPool2d(2))
            elif isinstance(child, nn.Dropout2d):
                setattr(part, name, nn.Identity())
    return model


def gradients(model, images, samples, device, dtype):
    model = copy.deepcopy(model).to(device, torch.promote_types(dtype, torch.float32))
    if dtype != torch.float64:
        lay_channels_last(model)
    images = images.to(next(model.parameters()))
    with torch.autocast(device, torch.bfloat16, enabled=dtype == torch.bfloat16):
        loss = loss_of(model, images, [sample.to(device) for sample in samples])
    loss.backward()
    return {name: x.grad.cpu().double() for name, x in model.named_parameters()}


# The largest relative error, and the share of the whole gradient below which a parameter's own is
# not the measure: some are sums that nearly cancel.
LIMITS = {torch.float32: (2e-3, 1e-4), torch.bfloat16: (0.4, 0.1)}


def wrong_gradients(found, expected, dtype):
    tolerance, floor = LIMITS[dtype]
    least = floor * torch.stack([x.norm() for x in expected.values()]).norm()
    errors = {
        name: (found[name] - x).norm() / x.norm().maximum(least) for name, x in expected.items()
    }
    return {name: float(error) for name, error in errors.items() if not error < tolerance}


def model_and_batch(name):
    cfg = load_config(name)
    images, samples = batch(cfg, count=4, side=64)
    return smooth_model(cfg), images + torch.randn(4, 3, 1, 1), samples


@pytest.mark.parametrize("name", MODELS)
def test_gradients_are_those_of_float64(device, name):
    given = model_and_batch(name)
    expected = gradients(*given, "cpu", torch.float64)
    assert all(x.any() for key, x in expected.items() if key.startswith("neck"))
    for dtype in [torch.float32] if device == "mps" else LIMITS:
        wrong = wrong_gradients(gradients(*given, device, dtype), expected, dtype)
        if "classnet" in name:  # Box counting keeps its maxima, of which rounding flips a few.
            wrong = {key: error for key, error in wrong.items() if error > 0.05}
        assert wrong == {}


def test_a_shifted_gradient_of_the_window_mean_would_be_noticed(monkeypatch):
    def shifted(maps, size):
        moved = window_mean(maps, size).roll((size // 2, size // 2), (2, 3))
        return window_mean(maps, size).detach() + (moved - moved.detach())

    given = model_and_batch("pspnet_tiny_dsr_mosaics")
    expected = gradients(*given, "cpu", torch.float64)
    monkeypatch.setattr("mmtex.layers.dependence_learning.window_mean", shifted)
    assert wrong_gradients(gradients(*given, "cpu", torch.float32), expected, torch.float32)


class Calls(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **(kwargs or {}))
        self.calls.append((op, args, result))
        return result


@pytest.mark.parametrize("module", [DSR(8), CLASSNeck([8, 8])], ids=["DSR", "CLASSNeck"])
def test_no_average_pooling_pads(module):
    """Before torch 2.14, CUDA's gradient of such a call is wrong for channels-last inputs."""
    maps = torch.randn(2, 8, 9, 9)
    with Calls() as seen:
        module(maps if isinstance(module, DSR) else [maps, maps])
    pools = [args for op, args, _ in seen.calls if op == torch.ops.aten.avg_pool2d.default]
    assert pools and not any(any(args[3]) for args in pools if len(args) > 3)


@pytest.mark.parametrize(
    "name", ["pspnet_r50_dsr_ade20k", "encnet_r50_dsr_ade20k", "dsrnet_r18_fmd"]
)
def test_a_channels_last_model_makes_no_channels_first_map(name):
    cfg = load_config(name)
    lay_channels_last(model := build(cfg))
    data = batch(cfg, side=72 if "ade20k" in name else 144)
    with Calls() as seen:
        loss_of(model, *data).backward()
    maps = [
        (op, x)
        for op, _, result in seen.calls
        for x in (result if isinstance(result, list | tuple) else [result])
        if torch.is_tensor(x) and x.ndim == 4 and x.shape[1] > 8 and x.shape[2:] == (9, 9)
    ]
    assert len(maps) > 50 and [op for op, x in maps if x.stride(1) != 1] == []
