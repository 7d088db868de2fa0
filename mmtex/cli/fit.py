"""Fit a segmenter or a classifier to a folder of labelled images, in minutes."""

import argparse
from typing import TYPE_CHECKING, Any

from mmtex.cli.arguments import add_device_argument, add_groups_argument, add_overwrite_argument
from mmtex.cli.printing import print_table
from mmtex.wording import counted, never_recognised

if TYPE_CHECKING:
    from mmtex.fitting.classifier import FitResult
    from mmtex.fitting.segmenter import SegmenterFit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", help="holds images with masks, shapes or scribbles, or <class>/*")
    parser.add_argument("--out", required=True, metavar="MODEL", help="the model file to write")
    parser.add_argument(
        "--task",
        choices=["segmentation", "classification"],
        help="by default, segmentation if the folder has masks or shapes",
    )
    parser.add_argument("--backbone", metavar="TIMM_NAME", help="default: ConvNeXt-T and DINOv2-S")
    parser.add_argument("--backbone-weights", metavar="SOURCE", help="a file or URL to use instead")
    parser.add_argument(
        "--quick", action="store_true", help="use ConvNeXt-T alone, and look at less"
    )
    parser.add_argument(
        "--pooling", choices=["stages", "radam"], default="stages", help="for a classifier"
    )
    add_groups_argument(parser)
    add_device_argument(parser)
    add_overwrite_argument(parser)


def run(**options: Any) -> None:
    from mmtex.apis import fit
    from mmtex.fitting.classifier import FitResult

    result = fit(**options)
    if isinstance(result, FitResult):
        _print_classifier(result)
    else:
        _print_segmenter(result)
    if result.false_alarms is None:
        print("With under three separate images, predict cannot mark those that are unlike them.")
    if result.caveat:
        print(f"How the folder was read: {result.caveat}.")
    print(f"Model: {result.model}")


def _print_segmenter(result: "SegmenterFit") -> None:
    print("\n".join(result.scores.verdict()))
    if result.scores.is_held_out:
        header, *rows = result.scores.table()
        print_table(header, rows)
        print(f"The scores are of {result.method}.")
    images = counted(result.images_in_folder, "image")
    if result.images < result.images_in_folder:
        images = f"{result.images} of the {images}. `mmtex train segmentation` would use them all"
    print(f"Fitted a segmenter of {len(result.classes)} classes on {images}.")


def _print_classifier(result: "FitResult") -> None:
    if result.unlearnt:
        print(never_recognised(result.unlearnt))
    print(f"Fitted {len(result.classes)} classes on {result.images} images.")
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
