"""Make a new image of a photograph's texture, from noise."""

import argparse
from typing import Any

from mmtex.cli.arguments import add_overwrite_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", help="the photograph")
    parser.add_argument("--out", required=True, metavar="FILE", help="the image to write")
    network = parser.add_mutually_exclusive_group()
    network.add_argument("--model", help="a trained classifier, such as a DSRNet, to look through")
    network.add_argument(
        "--backbone", default="vgg19.tv_in1k", metavar="TIMM_NAME", help="default: %(default)s"
    )
    parser.add_argument("--backbone-weights", metavar="SOURCE", help="a file or URL to use instead")
    parser.add_argument(
        "--size", type=int, default=256, metavar="N", help="the longer side, at most"
    )
    parser.add_argument("--iters", type=int, default=512, metavar="N", help="steps of L-BFGS")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for the noise")
    add_overwrite_argument(parser)


def run(**options: Any) -> None:
    from mmtex.apis import synthesize

    result = synthesize(**options)
    print(
        f"Wrote {result.image}. The error fell from {result.first_error:.2g} to {result.error:.2g}."
    )
