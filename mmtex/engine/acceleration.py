"""Settings that make a step faster and leave the model's mathematics alone."""

from collections.abc import Callable
from typing import Any

import torch
from mmengine.config import Config
from mmengine.device import get_device
from torch import nn

from mmtex.engine.precision import use_mixed_precision

_COMPILED_PARTS = ("backbone", "neck", "decode_head", "auxiliary_head")


def accelerates(cfg: Config) -> bool:
    """``accelerate = True`` acts on GPUs from Ampere on, whose bfloat16 needs no loss scaler."""
    wanted = cfg.get("accelerate", False) and get_device() == "cuda"
    return wanted and torch.cuda.get_device_capability() >= (8, 0)


def accelerate_training(cfg: Config) -> None:
    if accelerates(cfg):
        if cfg.optim_wrapper.get("type", "OptimWrapper") == "OptimWrapper":
            use_mixed_precision(cfg)
        cfg.train_dataloader.setdefault("pin_memory", True)


def accelerate_model(model: nn.Module, cfg: Config) -> nn.Module:
    """Tensor cores read channels last, and activations follow the weights' layout."""
    return model.to(memory_format=torch.channels_last) if accelerates(cfg) else model


def compile_for_training(model: nn.Module, **options: Any) -> None:
    """Compile the parts that take and give tensors.

    mmengine compiles the whole step, whose data samples defeat it. Evaluation stays eager, since
    its images come in many sizes.
    """
    for name, part in model.named_children():
        if name in _COMPILED_PARTS:
            for module in part if isinstance(part, nn.ModuleList) else [part]:
                module.forward = _when_training(module, torch.compile(module.forward, **options))


def _when_training(module: nn.Module, compiled: Callable[..., Any]) -> Callable[..., Any]:
    eager = module.forward
    return lambda *inputs: (compiled if module.training else eager)(*inputs)
