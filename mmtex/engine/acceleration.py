"""Settings that make a step faster and leave the model's mathematics alone."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from mmengine.config import Config
from torch import Tensor, nn

from mmtex.devices import has_bfloat16
from mmtex.engine.distributed import run_device
from mmtex.engine.precision import with_mixed_precision
from mmtex.ops.depthwise_convolution import depthwise_convolution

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


def quicken_depthwise_gradients(model: nn.Module) -> None:
    """On a CPU, train convolutions like ConvNeXt's by `depthwise_convolution`."""
    for module in model.modules():
        if type(module).forward is nn.Conv2d.forward and _is_wide_and_depthwise(module):
            module.forward = partial(_depthwise_forward, module)


def _is_wide_and_depthwise(conv: Any) -> bool:
    return (
        conv.groups == conv.in_channels == conv.out_channels
        and min(conv.kernel_size) >= 5  # torch is quicker for a window of 3.
        and conv.stride == conv.dilation == (1, 1)
        and conv.padding_mode == "zeros"
        and not isinstance(conv.padding, str)
    )


def _depthwise_forward(conv: Any, maps: Tensor) -> Tensor:
    if maps.is_cpu and conv.training and conv.weight.requires_grad:
        return depthwise_convolution(maps, conv.weight, conv.bias, conv.padding)
    return nn.Conv2d.forward(conv, maps)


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
