"""Fit a classifier to a folder of images in minutes, on a frozen backbone."""

import argparse
from typing import Any

from mmtex.cli.arguments import add_device_argument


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
    parser.add_argument(
        "--groups",
        metavar="REGEX",
        help="its match in a path names the object shown, whose images stay in one fold; by "
        "default a subfolder of a class is one object; 'none' turns that off",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace MODEL if it exists")
    add_device_argument(parser)


def run(**options: Any) -> None:
    from mmtex.apis import fit

    result = fit(**options)
    together = f", with {result.grouping} kept together" * bool(result.grouping)
    print(f"Fitted {len(result.classes)} classes on {result.images} images.")
    if result.caveat:
        print(f"{result.caveat}.")
    print(f"Held-out accuracy: {result.accuracy} over {result.folds} folds{together}")
    print(f"Mean class accuracy: {result.class_accuracy:.2f}")
    if result.test_accuracy is not None:
        print(f"Accuracy on the folder's own held-out images: {result.test_accuracy:.2f}")
    if result.confusions:
        print("Most confused:")
    for truth, guess, count in result.confusions:
        print(f"  {truth} taken for {guess}: {count}")
    print(f"Model: {result.model}")
