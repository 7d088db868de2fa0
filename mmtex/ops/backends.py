"""Choosing between an op's portable code and its Triton kernel."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any, Literal, NamedTuple, get_args

import torch
from torch import Tensor

Backend = Literal["auto", "portable", "triton", "literal"]


class Choice(NamedTuple):
    backend: Literal["portable", "triton"]
    reason: str


_setting = SimpleNamespace(backend=os.environ.get("MMTEX_BACKEND") or "auto")
_choices: dict[str, Choice] = {}
_passed: set[tuple[Any, ...]] = set()
_failures: dict[str, str] = {}


@contextmanager
def use_backend(backend: Backend) -> Iterator[None]:
    """Force the ops called inside, and their backward passes, onto one back end.

    ``MMTEX_BACKEND`` sets the same for a whole process. A forced kernel raises if it cannot run.
    ``literal`` runs the texture ops as their equations read: slowly, but in operations that any
    exporter knows.
    """
    previous, _setting.backend = _setting.backend, backend
    try:
        yield
    finally:
        _setting.backend = previous


def last_backends() -> dict[str, Choice]:
    """Which back end each pass of each op last ran on, and why."""
    return dict(_choices)


def requested() -> str:
    return _setting.backend


def run(
    name: str, portable: Callable[..., Sequence[Tensor]], inputs: Sequence[Any], backend: str
) -> Sequence[Tensor]:
    if backend not in get_args(Backend):
        raise ValueError(f"The back end must be one of {get_args(Backend)}, got {backend!r}.")
    wants_kernel = backend in ("auto", "triton")
    obstacle = _obstacle(name, inputs, backend) if wants_kernel else "it was asked for"
    if obstacle is None:
        with torch.cuda.device_of(inputs[0]):  # Triton launches on the current GPU.
            results = _run_checked(name, portable, inputs)
        if (obstacle := _failures.get(name)) is None:
            why = "it was asked for" if backend == "triton" else "the tensors are on a CUDA GPU"
            _choices[name] = Choice("triton", why)
            return results
    if backend == "triton":
        raise RuntimeError(f"The Triton kernel of {name} cannot run: {obstacle}.")
    _choices[name] = Choice("portable", obstacle)
    return portable(*inputs)


@cache
def _kernels() -> ModuleType | str:
    try:
        return import_module("mmtex.ops.triton")
    except ImportError as error:
        return str(error)


def _takes_kernels(device: torch.device) -> bool:
    return device.type == "cuda"


def _obstacle(name: str, inputs: Sequence[Any], backend: str) -> str | None:
    device = inputs[0].device
    interpreted = backend == "triton" and os.environ.get("TRITON_INTERPRET") == "1"
    if not (_takes_kernels(device) or interpreted):
        return f"the tensors are on {device.type}, not on a CUDA GPU"
    if isinstance(kernels := _kernels(), str):
        return f"Triton cannot be used ({kernels})"
    return _failures.get(name) or kernels.obstacle(name, inputs)


def _run_checked(
    name: str, portable: Callable[..., Sequence[Tensor]], inputs: Sequence[Any]
) -> Sequence[Tensor]:
    """Run a kernel, and hold it to the portable code on each kind of input that it first meets.

    No kernel has passed its tests on real hardware yet. One that fails is not used again.
    """
    launch = _kernels().LAUNCHERS[name]  # type: ignore[union-attr]
    kind = (name, *(_describe(item) for item in inputs))
    if kind in _passed:
        return launch(*inputs)
    expected = portable(*inputs)
    try:
        found = launch(*inputs)
    except torch.cuda.OutOfMemoryError:
        raise
    except Exception as error:  # Triton compiles on first use, and can fail in many ways.
        return _give_up(name, f"it failed with {type(error).__name__}: {error}")
    if not all(bool(tensor.isfinite().all()) for tensor in expected):
        return expected  # An overflow proves nothing, and must reach the loss scaler as it is.
    for got, want in zip(found, expected, strict=True):
        # A few roundings of the coarser result, or those of a long float32 sum.
        coarse = max(torch.finfo(got.dtype), torch.finfo(want.dtype), key=lambda dtype: dtype.eps)
        slack = max(1e-3, 4 * coarse.eps) * (want.abs().max() + coarse.tiny)
        if not (gap := (got - want).abs().max()) <= slack:
            return _give_up(name, f"it differed from the portable code by {float(gap):.3g}")
    if any(bool(tensor.any()) for tensor in expected):  # A new block's first gradients are zero.
        _passed.add(kind)
    return found


def _describe(item: Any) -> Any:
    return (
        (item.shape, item.stride(), item.dtype, item.device) if torch.is_tensor(item) else str(item)
    )


def _give_up(name: str, reason: str) -> Sequence[Tensor]:
    _failures[name] = reason
    warnings.warn(f"The Triton kernel of {name} is not used: {reason}.", stacklevel=2)
    return ()
