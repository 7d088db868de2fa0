"""Running a model that is not being trained."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from mmtex.devices import has_bfloat16

_MOST_KEYS = 4096  # Beyond this, the scores of plain attention take too much memory.


@contextmanager
def inferring(model: nn.Module, bfloat16: bool = False) -> Iterator[None]:
    """Run without gradients: in float32, or if asked in bfloat16 on a device that has it."""
    device = next(model.parameters()).device
    with torch.no_grad(), ExitStack() as modes:
        if bfloat16 and has_bfloat16(device):
            modes.enter_context(torch.autocast(device.type, torch.bfloat16))
            if device.type == "cpu":
                modes.enter_context(_AttentionAsProducts())
        elif device.type == "cpu":
            modes.enter_context(_LinearAsConvolution())
        yield


class _LinearAsConvolution(TorchFunctionMode):
    """torch gives linear layers to MKL and convolutions to oneDNN. Only the second uses all of an
    AMD processor, where it more than doubles the speed of a ConvNeXt or a ViT."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is F.linear and not kwargs and args[0].ndim > 2:
            return _by_convolution(*args)
        return func(*args, **(kwargs or {}))


def _by_convolution(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    pixels = x.reshape(len(x), -1, 1, x.shape[-1]).permute(0, 3, 1, 2)
    out = F.conv2d(pixels, weight[..., None, None], bias)
    return out.permute(0, 2, 3, 1).reshape(*x.shape[:-1], -1).contiguous()


class _AttentionAsProducts(TorchFunctionMode):
    """torch's fused attention does not use an AMD processor's bfloat16 instructions. Two plain
    products do, and take half the time."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is not F.scaled_dot_product_attention or len(args) != 3:
            return func(*args, **kwargs)
        query, key, value = args
        if key.shape[-2] > _MOST_KEYS or any(torch.is_tensor(x) or x for x in kwargs.values()):
            return func(*args, **kwargs)
        scores = (query * query.shape[-1] ** -0.5) @ key.contiguous().mT
        return scores.softmax(-1) @ value.contiguous()
