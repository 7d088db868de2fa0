"""Run benchmarks and print their tables. The exit status is 1 if a target is missed."""

import argparse
import os
import sys
from importlib import import_module

import torch

from benchmarks.tables import describe_hardware, print_table
from mmtex.cli.allocator import keep_freed_memory

NAMES = (
    "dependence",
    "capture_primitives",
    "box_counting_dimension",
    "cross_entropy",
    "gated_upsample",
    "depthwise",
    "modules",
    "pipeline",
    "segmenters",
    "refiner",
    "compiling",
    "classifiers",
    "complexity",
    "startup",
    "fit",
    "few_masks",
    "long_unet",
    "scribbles",
    "large_images",
    "runner",
    "data_check",
)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"no benchmark is called {unknown.pop()}; choose from {', '.join(NAMES)}")
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # Or the profiler announces each use.
    device = torch.device(arguments.device)
    keep_freed_memory()  # As the commands do. The baselines gain from it too.
    torch.backends.cudnn.benchmark = True
    print(describe_hardware(device))
    met = True
    for name in arguments.names or NAMES:
        torch.manual_seed(0)
        benchmark = import_module(f"benchmarks.{name}")
        print(f"\n### {benchmark.__doc__}\n")
        met &= print_table(benchmark.rows(device))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
