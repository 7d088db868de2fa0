"""Write a config that inherits yours and adds DSR, or the refiner."""

import argparse
from typing import Any


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, a shipped name, or mmseg::FAMILY/NAME.py")
    parser.add_argument("--out", required=True, metavar="NEW_CONFIG.py")
    parser.add_argument(
        "--refiner", action="store_true", help="add DetailRefiner to a segmenter, in place of DSR"
    )
    parser.add_argument(
        "--size", type=int, nargs=2, metavar=("H", "W"), help="by default, the training crop"
    )


def run(**options: Any) -> None:
    from mmtex.apis import plug

    result = plug(**options)
    part = "the refiner" if options["refiner"] else "DSR"
    print(f"Wrote {result.config}, with {part} {result.place}.")
    print(
        f"It adds {result.added_parameters / 1e6:.2f} M parameters to the model's "
        f"{result.parameters / 1e6:.2f} M, and {result.added_multiply_adds / 1e9:.2f} G FLOPs "
        f"(multiply-adds) at {result.size[0]} x {result.size[1]}."
    )
