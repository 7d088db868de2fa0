"""Mixed-precision training on any device."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from mmengine.config import Config
from mmengine.device import get_device
from mmengine.optim import OptimWrapper
from torch import nn

from mmtex.errors import UserError


class BFloat16OptimWrapper(OptimWrapper):
    """Runs the forward pass under bfloat16 autocast, which needs no loss scaler.

    Unlike ``AmpOptimWrapper`` it runs on a CPU, and does not wait for the GPU at every step.
    """

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        with super().optim_context(model), torch.autocast(get_device(), torch.bfloat16):
            yield


def use_mixed_precision(cfg: Config) -> None:
    """Choose bfloat16, or scaled float16 on GPUs from before Ampere, which only emulate it."""
    wrapper = cfg.optim_wrapper
    kind = wrapper.get("type", "OptimWrapper")
    if kind in ("AmpOptimWrapper", "mmtex.BFloat16OptimWrapper"):
        return
    if kind != "OptimWrapper":
        raise UserError(f"--amp replaces OptimWrapper, but optim_wrapper.type is {kind}.")
    if get_device() == "cuda" and torch.cuda.get_device_capability() < (8, 0):
        wrapper.update(type="AmpOptimWrapper", loss_scale="dynamic")
    else:
        wrapper.type = "mmtex.BFloat16OptimWrapper"
