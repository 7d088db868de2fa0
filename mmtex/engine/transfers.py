"""Moving data between the host and a GPU without making the host wait."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from mmengine.structures import BaseDataElement
from torch import Tensor


@dataclass
class PinnableBatch:
    """A batch whose data samples get pinned too. torch's loader passes over them by itself."""

    content: Any

    def pin_memory(self) -> "PinnableBatch":
        return PinnableBatch(map_tensors(Tensor.pin_memory, self.content))

    def uploaded(self, device: torch.device) -> Any:
        return map_tensors(lambda tensor: tensor.to(device, non_blocking=True), self.content)


def map_tensors(function: Callable[[Tensor], Tensor], data: Any) -> Any:
    """A copy of nested containers and data samples, with the function applied to each tensor."""
    if isinstance(data, Tensor):
        return function(data)
    if isinstance(data, BaseDataElement):
        fields = {name: map_tensors(function, value) for name, value in data.items()}
        copy = type(data)(metainfo=data.metainfo)
        copy.set_data(fields)
        return copy
    if isinstance(data, dict):
        return {name: map_tensors(function, value) for name, value in data.items()}
    if type(data) in (list, tuple):
        return type(data)(map_tensors(function, item) for item in data)
    return data


def reading_stalls(device: torch.device) -> bool:
    """To read a GPU's result the host must wait, and the GPU's queue of work then runs dry."""
    return device.type != "cpu"


class Download:
    """A number on its way to the host. Read some steps later, it has long since arrived."""

    def __init__(self, number: Tensor) -> None:
        self._copy, self._arrival = number.to("cpu", non_blocking=number.is_cuda), None
        if number.is_cuda:
            self._arrival = torch.cuda.current_stream().record_event()

    def read(self) -> int:
        if self._arrival is not None:
            self._arrival.synchronize()
        return int(self._copy.numpy())
