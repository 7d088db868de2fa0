"""Export a trained model to ONNX, with its labels and preprocessing."""

import argparse
from typing import Any

from mmtex.cli.arguments import add_overwrite_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a checkpoint, or a work folder for its latest")
    parser.add_argument("--out", required=True, metavar="FILE.onnx")
    parser.add_argument(
        "--size",
        type=int,
        nargs=2,
        metavar=("H", "W"),
        help="by default, a classifier's test size, and any size for a segmenter",
    )
    add_overwrite_argument(parser)


def run(**options: Any) -> None:
    from mmtex.apis import export

    print(f"Wrote {export(**options)}. ONNX Runtime gives PyTorch's output.")
