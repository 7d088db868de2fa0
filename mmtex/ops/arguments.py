"""The rules that all ops apply to their arguments: shapes, windows, precision and layout."""

from functools import reduce

import torch
from torch import Tensor


def check_attention_maps(query: Tensor, key: Tensor, value: Tensor) -> None:
    """Require floating-point maps of one batch and size, with as many queries as keys."""
    shapes = f"query {tuple(query.shape)}, key {tuple(key.shape)}, value {tuple(value.shape)}"
    if query.ndim != 4 or value.ndim != 4:
        raise ValueError(f"Expected maps of shape [B, channels, H, W], got {shapes}.")
    if query.shape != key.shape:
        raise ValueError(f"query and key must have one shape, got {shapes}.")
    if (query.shape[0], *query.shape[2:]) != (value.shape[0], *value.shape[2:]):
        raise ValueError(f"value must have the batch, height and width of query, got {shapes}.")
    if 0 in (*query.shape[1:], value.shape[1]):
        raise ValueError(f"Only the batch may be empty, got {shapes}.")
    check_floating(query=query, key=key, value=value)


def check_floating(**tensors: Tensor) -> None:
    for name, tensor in tensors.items():
        if not tensor.is_floating_point():
            raise TypeError(f"{name} must be a floating-point tensor, got {tensor.dtype}.")


def check_window(name: str, size: int) -> None:
    if size < 1 or size % 2 != 1:
        raise ValueError(f"{name} must be odd and positive to have a centre, got {size}.")


def working_dtype(*tensors: Tensor) -> torch.dtype:
    """float32, or float64 if any tensor has it: sums over a window are too coarse in 16 bits."""
    return reduce(torch.promote_types, (tensor.dtype for tensor in tensors), torch.float32)


def layout_of(maps: Tensor) -> torch.memory_format:
    channels_last = not maps.is_contiguous() and maps.stride(1) == 1
    return torch.channels_last if channels_last else torch.contiguous_format


def laid_out_like(result: Tensor, model: Tensor) -> Tensor:
    """Give a map the memory layout of another, as torch's own ops do."""
    return result.contiguous(memory_format=layout_of(model))
