"""Draw what a trained model does on its test images, or compare two, as one HTML page."""

import argparse
from typing import Any

from mmtex.cli.arguments import add_device_argument, add_overwrite_argument
from mmtex.cli.printing import format_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("work_dir", help="a work folder, or a model file")
    parser.add_argument("other", nargs="?", help="another, to compare it with")
    parser.add_argument("--out", metavar="DIR", help="by default, report/ in the work folder")
    parser.add_argument("--data-root", metavar="DIR", help="if the data has moved since training")
    parser.add_argument("--limit", type=int, metavar="N", help="test on a sample of N images")
    add_device_argument(parser)
    add_overwrite_argument(parser)


def run(**options: Any) -> None:
    from mmtex.apis import report

    result = report(**options)
    for name, scores in result.scores.items():
        print(f"{name}: {format_scores(scores)}")
    print(f"Report: {result.page}")
