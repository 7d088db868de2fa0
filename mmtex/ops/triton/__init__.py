"""GPU kernels. Each launcher has the arguments and results of the portable pass of its name.

They read float32, bfloat16 and float16, compute in float32, and form every offset in 64 bits.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from mmtex.ops.triton import capture_primitives, cell_ranges, dependence, upsampled_cross_entropy

LAUNCHERS: dict[str, Callable[..., list[Tensor]]] = {
    "capture_primitives": capture_primitives.forward,
    "capture_primitives_backward": capture_primitives.backward,
    "dependence": dependence.forward,
    "dependence_backward": dependence.backward,
    "range_sums": cell_ranges.forward,
    "range_sums_backward": cell_ranges.backward,
    "upsampled_cross_entropy": upsampled_cross_entropy.forward,
}
_WITHOUT_ATOMICS = ("capture_primitives", "dependence", "range_sums")


def obstacle(name: str, inputs: Sequence[Any]) -> str | None:
    """Why a kernel cannot take these inputs, if it cannot."""
    tensors = [item for item in inputs if torch.is_tensor(item)]
    device = tensors[0].device
    if device.type == "cuda" and (
        torch.version.hip or torch.cuda.get_device_capability(device) < (8, 0)
    ):
        return "the kernels need an NVIDIA GPU from Ampere on"
    if any(tensor.device != device for tensor in tensors):
        return "the tensors are on different devices"
    if any(tensor.dtype == torch.float64 for tensor in tensors):
        return "the kernels take no float64"
    if any(tensor.numel() == 0 for tensor in tensors):
        return "the batch is empty"
    if torch.are_deterministic_algorithms_enabled() and name not in _WITHOUT_ATOMICS:
        return "the kernel adds atomically, and torch is in deterministic mode"
    # Each of these sizes must fit in one program's registers.
    if name.startswith("dependence") and inputs[-3] > 9:
        return "the kernel takes windows up to 9"
    if name.startswith("capture_primitives") and len(inputs[-1]) > 16:
        return "the kernel takes up to 16 directions"
    if name == "upsampled_cross_entropy" and inputs[0].shape[1] > 2048:
        return "the kernel takes up to 2048 classes"
    return None
