"""Measuring time and memory."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.profiler import ProfilerActivity, profile

Work = Callable[[], object]


@dataclass(frozen=True)
class Timing:
    """The quartiles of some runs, in seconds."""

    low: float
    median: float
    high: float

    def __truediv__(self, count: int) -> "Timing":
        return Timing(self.low / count, self.median / count, self.high / count)

    def __str__(self) -> str:
        scale, unit = (1, "s") if self.median >= 1 else (1000, "ms")
        median, low, high = (
            f"{float(f'{scale * x:.3g}'):g}" for x in (self.median, self.low, self.high)
        )
        return f"{median} {unit} ({low} to {high})"


def time_in_turns(
    works: Sequence[Work], device: torch.device, seconds: float = 2.0, rounds: int = 3
) -> list[Timing]:
    """Time alternatives one after another, round after round, so that noise falls on all alike.

    After one round to warm up, it runs for at least ``rounds`` rounds and ``seconds`` seconds.
    """

    def once(work: Work) -> float:
        start = time.perf_counter()
        work()
        if device.type != "cpu":
            getattr(torch, device.type).synchronize()
        return time.perf_counter() - start

    for work in works:
        once(work)
    times: list[list[float]] = []
    deadline = time.perf_counter() + seconds
    while len(times) < rounds or time.perf_counter() < deadline:
        times.append([once(work) for work in works])
    return [Timing(*column) for column in np.quantile(times, [0.25, 0.5, 0.75], axis=0).T]


def peak_bytes(work: Work, device: torch.device) -> int:
    """The most that torch's allocator holds during the work, beyond what it held before."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        work()
        return torch.cuda.max_memory_allocated() - before
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as recording:
        work()
    events = recording.profiler.kineto_results.events()
    changes = sorted((e.start_ns(), e.nbytes()) for e in events if e.name() == "[memory]")
    return int(np.cumsum([size for _, size in changes]).max(initial=0))


def kept_bytes(forward: Work) -> int:
    """What autograd keeps for the backward pass, inputs included."""
    storages = {}

    def note(tensor: Tensor) -> Tensor:
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        forward()
    return sum(storages.values())
