"""Classify or segment files and folders with a trained model."""

import argparse
import sys
from typing import Any

from mmtex.cli.arguments import add_device_argument, add_overwrite_argument
from mmtex.wording import counted, some_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a checkpoint, or a work folder for its latest")
    parser.add_argument("inputs", nargs="+", metavar="path", help="images, or folders of them")
    parser.add_argument(
        "--out", required=True, metavar="DIR", help="for the tables, masks and overlays"
    )
    parser.add_argument("--batch-size", type=int, default=16, metavar="N", help="for a classifier")
    parser.add_argument(
        "--scale",
        type=float,
        metavar="F",
        help="what a segmenter resizes images by: 1 keeps every pixel; by default as in testing",
    )
    parser.add_argument(
        "--pixel-size", metavar="LENGTH", help="the side of a pixel, such as 0.02um, to measure in"
    )
    parser.add_argument("--regions", action="store_true", help="also measure each region")
    parser.add_argument(
        "--confidence", action="store_true", help="also write how sure each pixel's label is"
    )
    parser.add_argument(
        "--min-pixels",
        type=int,
        metavar="N",
        help="smaller specks are not regions; by default as learnt from the masks",
    )
    parser.add_argument(
        "--crop-bottom", type=int, default=0, metavar="ROWS", help="cut off a microscope's data bar"
    )
    add_device_argument(parser)
    add_overwrite_argument(parser)


def run(**options: Any) -> int:
    from mmtex.apis import predict
    from mmtex.inference.prediction_files import REGIONS

    result = predict(**options)
    for failure in result.failures:
        print(f"error: {failure}", file=sys.stderr)
    unread = f", and {len(result.failures)} could not be read" if result.failures else ""
    print(f"Predicted {counted(result.count, 'image')}{unread}: {result.table}")
    if result.measurements:
        print(f"Areas and regions: {result.measurements}")
        if options["regions"]:
            print(f"Each region: {result.measurements.with_name(REGIONS)}")
        print(f"Pictures to check by eye: {result.measurements.with_name('overlays')}")
        if result.specks:
            print(
                f"Counted in the areas but not as regions: {counted(result.specks, 'speck')}. "
                "--min-pixels 0 counts them too."
            )
    if result.unfamiliar:
        print(
            f"Check the answers for {counted(len(result.unfamiliar), 'image')} unlike any that the "
            f"model was fitted on: {some_of(result.unfamiliar)}. Up to "
            f"{result.false_alarms:.1%} of ordinary images are marked by mistake."
        )
    return int(bool(result.failures))
