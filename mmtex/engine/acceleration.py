"""Settings that make a step faster and leave the model's mathematics alone."""

from collections.abc import Callable
from typing import Any

import torch
from mmengine.config import Config
from torch import nn

from mmtex.devices import has_bfloat16
from mmtex.engine.distributed import run_device
from mmtex.engine.precision import with_mixed_precision

_COMPILED_PARTS = ("backbone", "neck", "decode_head", "auxiliary_head")


def accelerates(cfg: Config) -> bool:
    """``accelerate = True`` acts on devices that have bfloat16, which needs no loss scaler."""
    return bool(cfg.get("accelerate")) and has_bfloat16(run_device(cfg))


def accelerated_wrapper(wrapper: dict[str, Any], cfg: Config) -> dict[str, Any]:
    """The ``optim_wrapper`` for this machine. The config keeps its own, for the next machine."""
    is_plain = wrapper.get("type", "OptimWrapper") == "OptimWrapper" and "optimizer" in wrapper
    if is_plain and accelerates(cfg):
        return with_mixed_precision(wrapper, run_device(cfg))
    return wrapper


def accelerated_loader(loader: Any, cfg: Config) -> Any:
    """A loader's config, set to keep its workers between passes and to pin what a GPU reads.

    That has nothing to do with precision, so ``accelerate = False`` keeps it.
    """
    if not isinstance(loader, dict) or cfg.get("accelerate") is None:
        return loader
    has_workers, on_gpu = loader.get("num_workers", 0) > 0, run_device(cfg).type == "cuda"
    return {"persistent_workers": has_workers, "pin_memory": on_gpu, **loader}


def lay_channels_last(model: nn.Module) -> None:
    """bfloat16 convolutions read channels last, and activations follow the weights' layout."""
    for module in model.modules():
        if isinstance(module, nn.Conv2d):
            module.to(memory_format=torch.channels_last)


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
