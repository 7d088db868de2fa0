"""Running a model that is not being trained."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode


@contextmanager
def inferring(model: nn.Module) -> Iterator[None]:
    on_cpu = next(model.parameters()).device.type == "cpu"
    with torch.no_grad(), _LinearAsConvolution() if on_cpu else nullcontext():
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
