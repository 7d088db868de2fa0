"""Classify or segment files and folders with a trained model."""

import argparse
import sys
from typing import Any

from mmtex.cli.arguments import add_device_argument, add_overwrite_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a checkpoint, or a work folder for its latest")
    parser.add_argument("inputs", nargs="+", metavar="path", help="images, or folders of them")
    parser.add_argument(
        "--out", required=True, metavar="DIR", help="for the CSV, masks and overlays"
    )
    parser.add_argument("--batch-size", type=int, default=16, metavar="N", help="for a classifier")
    parser.add_argument(
        "--scale",
        type=float,
        metavar="F",
        help="what a segmenter resizes images by: 1 keeps every pixel; by default as in testing",
    )
    add_device_argument(parser)
    add_overwrite_argument(parser)


def run(**options: Any) -> int:
    from mmtex.apis import predict

    result = predict(**options)
    for failure in result.failures:
        print(f"error: {failure}", file=sys.stderr)
    unread = f", and {len(result.failures)} could not be read" if result.failures else ""
    print(f"Predicted {result.count} images{unread}: {result.table}")
    return int(bool(result.failures))
