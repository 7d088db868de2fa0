"""Score a checkpoint on a config's test data."""

import argparse
from typing import Any

from mmtex.cli.arguments import (
    add_device_argument,
    add_overwrite_argument,
    add_run_arguments,
    api_arguments,
)
from mmtex.cli.printing import format_scores, print_once


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument("checkpoint", help="a file, a URL, or a work folder for its latest")
    add_device_argument(parser)
    parser.add_argument("--tta", action="store_true", help="average over scales and flips")
    parser.add_argument("--show-dir", metavar="DIR", help="draw each prediction beside its truth")
    parser.add_argument("--out", metavar="DIR", help="write a segmenter's predicted masks")
    add_overwrite_argument(parser)


def run(**options: Any) -> None:
    from mmtex.apis import test

    print_once(f"Test: {format_scores(test(**api_arguments(options)))}")
