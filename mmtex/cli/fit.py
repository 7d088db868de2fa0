"""Fit a classifier to a folder of images in minutes, on a frozen backbone."""

import argparse
from typing import Any

from mmtex.cli.arguments import add_device_argument, add_groups_argument, add_overwrite_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", help="holds <class>/*, or train/<class>/* and val/<class>/*")
    parser.add_argument("--out", required=True, metavar="MODEL", help="the model file to write")
    parser.add_argument(
        "--backbone",
        default="convnext_tiny.fb_in22k",
        metavar="TIMM_NAME",
        help="default: %(default)s",
    )
    parser.add_argument("--backbone-weights", metavar="SOURCE", help="a file or URL to use instead")
    parser.add_argument("--quick", action="store_true", help="look at one scale, not three")
    parser.add_argument("--pooling", choices=["stages", "radam"], default="stages")
    add_groups_argument(parser)
    add_device_argument(parser)
    add_overwrite_argument(parser)


def run(**options: Any) -> None:
    from mmtex.apis import fit

    result = fit(**options)
    print(f"Fitted {len(result.classes)} classes on {result.images} images.")
    if result.caveat:
        print(f"Note: {result.caveat}.")
    if result.test_accuracy is not None:
        print(f"Accuracy on the folder's own held-out images: {result.test_accuracy:.2f}")
        print(f"Within the training images: {result.accuracy} over {result.folds} folds")
    else:
        print(f"Held-out accuracy: {result.accuracy} over {result.folds} folds")
    if result.grouping:
        print(f"The folds were dealt from {result.grouping}.")
    print(f"Mean class accuracy over the folds: {result.class_accuracy:.2f}")
    if result.confusions:
        print("Most confused:")
    for truth, guess, count in result.confusions:
        print(f"  {truth} taken for {guess}: {count}")
    print(f"Model: {result.model}")
