"""Read every file of a config's data, say how it was read, draw some and list what is wrong."""

import argparse
from typing import Any

from mmtex.cli.arguments import add_config_arguments, add_groups_argument, api_arguments
from mmtex.cli.printing import print_table
from mmtex.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or the name of a shipped config")
    add_config_arguments(parser)
    add_groups_argument(parser)
    parser.add_argument("--split", type=int, metavar="K", help="which of the data's splits, from 1")
    parser.add_argument(
        "--work-dir", default="work_dirs/data_check", metavar="DIR", help="for its picture"
    )


def run(**options: Any) -> int:
    from mmtex.apis import check_data

    report = check_data(**api_arguments(options))
    if not report.counts:
        raise UserError("This config reads no local files through LoadImageFromFile to check.")
    if report.reading:
        print("How the folder was read:", *(f"  {note}" for note in report.reading), sep="\n")
    header = ["class", *(f"{name} images" for name in report.counts)]
    print_table(header, zip(report.classes, *report.counts.values(), strict=True))
    if report.picture:
        print(f"A few images with their labels: {report.picture}")
    problems = report.faults + report.warnings
    for problem in problems:
        print(problem)
    if report.copies_file:
        print(f"To train without those copies, put {report.copies_file} in the data's folder.")
    if not problems:
        print("No faults.")
    else:
        print(f"Faults: {len(problems)}. Of those, {len(report.faults)} would stop training.")
    return int(bool(problems))
