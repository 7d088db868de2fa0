"""Mixed precision on any device."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine.optim import AmpOptimWrapper, OptimWrapper
from torch import nn

from mmtex.devices import has_bfloat16
from mmtex.errors import UserError


class BFloat16OptimWrapper(OptimWrapper):
    """Runs the forward pass under bfloat16 autocast, which needs no loss scaler.

    Unlike ``AmpOptimWrapper`` it runs on a CPU, and does not wait for the GPU at every step. It
    takes the arguments of ``OptimWrapper``.
    """

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        device = next(model.parameters()).device
        with super().optim_context(model), torch.autocast(device.type, torch.bfloat16):
            yield


def half_dtype(device: torch.device) -> torch.dtype:
    """What ``--amp`` means: bfloat16, or float16 on GPUs from before Ampere."""
    return torch.float16 if device.type == "cuda" and not has_bfloat16(device) else torch.bfloat16


def with_mixed_precision(wrapper: dict[str, Any], device: torch.device) -> dict[str, Any]:
    """An ``optim_wrapper`` config, changed to train in `half_dtype`."""
    kind = wrapper.get("type", "OptimWrapper")
    if kind in ("AmpOptimWrapper", "mmtex.BFloat16OptimWrapper"):
        return wrapper
    if kind != "OptimWrapper":
        raise UserError(f"--amp replaces OptimWrapper, but optim_wrapper.type is {kind}.")
    if half_dtype(device) == torch.float16:
        return {**wrapper, "type": "AmpOptimWrapper", "loss_scale": "dynamic"}
    return {**wrapper, "type": "mmtex.BFloat16OptimWrapper"}


def training_dtype(wrapper: OptimWrapper) -> torch.dtype:
    if isinstance(wrapper, BFloat16OptimWrapper):
        return torch.bfloat16
    if isinstance(wrapper, AmpOptimWrapper):
        return wrapper.cast_dtype or torch.float16
    return torch.float32


def divergence_advice(wrapper: OptimWrapper) -> str:
    advice = "Lower the learning rate (optim_wrapper.optimizer.lr)"
    if training_dtype(wrapper) == torch.float32:
        return f"{advice}."
    return f"{advice}, or train in float32: --cfg-options accelerate=False, without --amp."
