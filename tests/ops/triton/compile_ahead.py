"""Compile each launch that the ops make, in each of its settings, for an absent GPU.

It runs in a process of its own, since Triton cannot both interpret and compile in one.
"""

import re
import subprocess
import sys
from pathlib import Path

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime import Autotuner

from mmtex.ops.triton import LAUNCHERS

ARCHITECTURE = int(sys.argv[1])
SHARED_MEMORY = {80: 163 * 1024, 90: 227 * 1024}  # The most that one block may ask for.
CUOBJDUMP = Path(triton.__file__).parent / "backends/nvidia/bin/cuobjdump"
TYPES = {
    torch.float32: "*fp32",
    torch.bfloat16: "*bf16",
    torch.float16: "*fp16",
    torch.int64: "*i64",
}
TYPES |= {int: "i32", float: "fp32"}


def compile_instead(kernel, *arguments, grid, warmup, **options):
    arguments = [*arguments, *(options.pop(x.name) for x in kernel.params[len(arguments) :])]
    signature, constants, hints = {}, {}, {}
    for place, (parameter, value) in enumerate(zip(kernel.params, arguments, strict=True)):
        if parameter.is_constexpr or value is None or (type(value) is int and value == 1):
            signature[parameter.name], constants[parameter.name] = "constexpr", value
            continue
        signature[parameter.name] = TYPES[value.dtype if torch.is_tensor(value) else type(value)]
        if torch.is_tensor(value) or (type(value) is int and value % 16 == 0):  # As a launch does.
            hints[place,] = [["tt.divisibility", 16]]
    source = ASTSource(kernel, signature, constants, hints)
    built = triton.compile(source, GPUTarget("cuda", ARCHITECTURE, 32), options)
    label = f"{kernel.fn.__module__}.{kernel.__name__} {list(constants.values())} {options}"
    assert built.metadata.shared <= SHARED_MEMORY[ARCHITECTURE], label
    offsets = re.findall(r"tt\.addptr .*?(i32|i64)>? loc", built.asm["ttir"])
    assert set(offsets) == {"i64"}, f"{label} forms an offset in 32 bits"

    Path("kernel.cubin").write_bytes(built.asm["cubin"])
    usage = subprocess.check_output([CUOBJDUMP, "-res-usage", "kernel.cubin"], text=True)
    registers, spilled = map(int, re.search(r"REG:(\d+) STACK:(\d+)", usage).groups())
    dots = set(re.findall(r"tt\.dot .*?: tensor<\d+x\d+x(\w+)>", built.asm["ttir"]))
    print(f"{case}: {registers} registers, {spilled} bytes spilled, dots {sorted(dots)}: {label}")


def try_each_setting(tuner, *arguments, **options):
    for config in tuner.configs if case.startswith("shipped") else tuner.configs[:1]:
        tuner.fn.run(*arguments, **options, **config.all_kwargs())


def both_passes(name, *inputs):
    (out,) = LAUNCHERS[name](*inputs)
    LAUNCHERS[f"{name}_backward"](out, *inputs)


triton.JITFunction.run, Autotuner.run = compile_instead, try_each_setting
# Training, validation, another dtype, and the largest that each kernel takes on a map of one pixel.
for case, dtype, side, window, directions, classes, scales in (
    ("shipped bfloat16", torch.bfloat16, 64, 7, 8, 150, [1, 2, 3, 4]),
    ("shipped float32", torch.float32, 14, 7, 8, 150, [4]),
    ("float16", torch.float16, 8, 5, 2, 3, [2]),
    ("largest", torch.float32, 1, 9, 16, 2048, [3]),
):
    layout = torch.contiguous_format if case == "float16" else torch.channels_last
    query, gates, value, logits = (
        torch.zeros(2, c, side, side, dtype=dtype).contiguous(memory_format=layout)
        for c in (64, 32, 256, classes)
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
