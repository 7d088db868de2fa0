"""Train a model from a config."""

import argparse
from typing import Any

from mmtex.cli.arguments import add_groups_argument, add_run_arguments, api_arguments
from mmtex.cli.printing import format_scores, print_once


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    add_groups_argument(parser)
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--iters", type=int, metavar="N", help="rescale the schedule to N steps")
    length.add_argument("--epochs", type=int, metavar="N", help="rescale the schedule to N epochs")
    parser.add_argument("--batch-size", type=int, metavar="N", help="images for each process")
    parser.add_argument(
        "--crop-size", type=int, metavar="N", help="the side of a segmenter's crops"
    )
    parser.add_argument("--backbone", metavar="TIMM_NAME", help="for a config with a timm backbone")
    parser.add_argument(
        "--backbone-weights", metavar="SOURCE", help="a file, a URL, hf://owner/name, or none"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    add_training_arguments(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="for weights and data order")
    parser.add_argument(
        "--resume",
        nargs="?",
        const=True,
        default=False,
        type=lambda source: source == "auto" or source,
        metavar="CHECKPOINT",
        help="continue from the work folder's latest checkpoint, or from this one",
    )
    parser.add_argument("--load-from", metavar="CHECKPOINT", help="fine-tune a trained model")
    parser.add_argument(
        "--no-validate", dest="validate", action="store_false", help="do not score the model"
    )


def run(**options: Any) -> None:
    from mmtex.apis import train

    result = train(**api_arguments(options))
    if result.metrics:
        print_once(f"Validation: {format_scores(result.metrics)}")
    print_once(f"Checkpoint: {result.checkpoint or 'none was saved'}")
