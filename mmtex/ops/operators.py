"""Registering an op's passes with torch, so that ``torch.compile`` takes each as one call."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from mmtex.ops import backends

Pass = Callable[..., Sequence[Tensor]]

_LIBRARY = torch.library.Library("mmtex", "DEF")


def operator(name: str, arguments: str, portable: Pass, allocate: Pass) -> Pass:
    """Define ``torch.ops.mmtex.NAME(*arguments, backend)``, which returns a list of tensors.

    Args:
        name: Also that of its kernel's launcher in `mmtex.ops.triton`.
        arguments: Its part of torch's schema.
        portable: Computes the results on any device, in any dtype and layout.
        allocate: Makes empty results, and so fixes their dtypes and layouts for every back end.
    """

    def run(*given: Any) -> list[Tensor]:
        *inputs, backend = given
        with torch.no_grad(), torch.autocast(inputs[0].device.type, enabled=False):
            results = backends.run(name, portable, inputs, backend)
        return [
            result if _alike(result, empty) else empty.copy_(result)
            for result, empty in zip(results, allocate(*inputs), strict=True)
        ]

    _LIBRARY.define(f"{name}({arguments}, str backend) -> Tensor[]")
    _LIBRARY.impl(name, run, "CompositeExplicitAutograd")
    _LIBRARY.impl(name, lambda *given: list(allocate(*given[:-1])), "Meta")
    return getattr(torch.ops.mmtex, name).default


def differentiable(
    name: str, arguments: str, forward: Pass, backward: Pass, allocate: Pass
) -> Callable[..., Tensor]:
    """An op with one result that keeps only its inputs; ``backward`` forms the rest again.

    ``arguments`` lists tensors first. ``backward`` takes the result's gradient and then them.
    """
    count = arguments.count("Tensor ")

    def allocate_gradients(grad: Tensor, *inputs: Any) -> list[Tensor]:
        return [torch.empty_like(tensor) for tensor in inputs[:count]]

    run_forward = operator(name, arguments, forward, allocate)
    run_backward = operator(
        f"{name}_backward", f"Tensor grad, {arguments}", backward, allocate_gradients
    )

    class Function(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, options: tuple[Any, ...], *tensors: Tensor) -> Tensor:
            ctx.save_for_backward(*tensors)
            ctx.options = options
            return run_forward(*tensors, *options)[0]

        @staticmethod
        @once_differentiable
        def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
            return None, *run_backward(grad, *ctx.saved_tensors, *ctx.options)

    Function.__name__ = name
    return lambda *inputs: Function.apply((*inputs[count:], backends.requested()), *inputs[:count])


def _alike(result: Tensor, empty: Tensor) -> bool:
    # Autograd forbids in-place edits to a view that a function returns.
    return result._base is None and (result.dtype, result.stride()) == (empty.dtype, empty.stride())
