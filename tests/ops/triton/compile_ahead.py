"""Compile each launch that the ops make, for GPUs that need not be present.

It runs in a process of its own, since Triton cannot both interpret and compile in one.
"""

import re

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from mmtex.ops.triton import LAUNCHERS

SHARED_MEMORY = {80: 163 * 1024, 90: 227 * 1024}  # The most that one block may ask for.
TYPES = {
    torch.float32: "*fp32",
    torch.bfloat16: "*bf16",
    torch.float16: "*fp16",
    torch.int64: "*i64",
}
TYPES |= {int: "i32", float: "fp32"}


def compile_instead(kernel, *arguments, grid, warmup, **options):
    signature, constants = {}, {}
    for parameter, value in zip(kernel.params, arguments, strict=True):
        if parameter.is_constexpr or value is None or (type(value) is int and value == 1):
            signature[parameter.name], constants[parameter.name] = "constexpr", value
        else:
            signature[parameter.name] = TYPES[
                value.dtype if torch.is_tensor(value) else type(value)
            ]
    for architecture, limit in SHARED_MEMORY.items():
        target = GPUTarget("cuda", architecture, 32)
        built = triton.compile(ASTSource(kernel, signature, constants), target, options)
        label = f"{kernel.fn.__module__}.{kernel.__name__} for sm_{architecture}"
        assert built.asm["cubin"] and built.metadata.shared <= limit, (label, built.metadata.shared)
        offsets = re.findall(r"tt\.addptr .*?(i32|i64)>? loc", built.asm["ttir"])
        assert set(offsets) == {"i64"}, f"{label} forms an offset in 32 bits"
        print(f"compiled {label}: {built.metadata.shared} bytes of shared memory", flush=True)


def both_passes(name, *inputs):
    (out,) = LAUNCHERS[name](*inputs)
    LAUNCHERS[f"{name}_backward"](out, *inputs)


triton.JITFunction.run = compile_instead
# The shipped sizes in each dtype, then the largest that each kernel takes on a map of one pixel.
for dtype, side, window, directions, classes, scales in (
    (torch.bfloat16, 8, 7, 8, 150, [1, 4]),
    (torch.float16, 8, 5, 2, 3, [2]),
    (torch.float32, 1, 9, 16, 2048, [3]),
):
    query, gates, value, logits = (
        torch.zeros(2, c, side, side, dtype=dtype) for c in (64, 32, 256, classes)
    )
    both_passes("dependence", query, query, value, window, window != 5, 1.0)
    both_passes(
        "capture_primitives", gates, gates, value, torch.zeros(directions, 32, 3, 3, dtype=dtype)
    )
    both_passes("range_sums", torch.zeros(2, 16, 5, side, side, dtype=dtype), 7, scales)
    target = torch.zeros(2, 8 * side, 8 * side, dtype=torch.long)
    LAUNCHERS["upsampled_cross_entropy"](
        logits, target, torch.ones(classes), 255, False, classes > 3
    )
