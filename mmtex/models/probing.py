"""Finding what a module gives by running it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


@torch.no_grad()
def outputs_of(module: nn.Module, inputs: Tensor | Sequence[Tensor]) -> tuple[Tensor, ...]:
    """Its outputs in evaluation mode, which leaves its norms' statistics as they are."""
    modes = {part: part.training for part in module.modules()}
    module.eval()
    outputs = module(inputs)
    for part, mode in modes.items():
        part.training = mode
    return (outputs,) if isinstance(outputs, Tensor) else tuple(outputs)
