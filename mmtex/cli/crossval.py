"""Train and test configs over their splits and seeds, and compare them in pairs."""

import argparse
from typing import Any

from mmtex.cli.arguments import add_config_arguments, api_arguments
from mmtex.cli.printing import print_once, print_table, score_name
from mmtex.cli.train import add_training_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("configs", nargs="+", metavar="config", help="the first is the baseline")
    add_config_arguments(parser)
    add_training_arguments(parser)
    parser.add_argument("--splits", type=int, nargs="+", metavar="K", help="by default, all")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], metavar="N", help="default 0")
    parser.add_argument(
        "--work-dir", default="work_dirs/crossval", metavar="DIR", help="finished runs are reused"
    )
    parser.add_argument("--amp", action="store_true", help="train in mixed precision")


def run(configs: list[str], **options: Any) -> None:
    from mmtex.apis import crossval

    result = crossval(*configs, **api_arguments(options))
    header = ["config", "runs", score_name(result.metric)]
    runs = len(result.splits) * len(result.seeds)
    rows = [[name, runs, summary] for name, summary in result.summaries.items()]
    if result.differences:
        header.append("difference (95% interval)")
        rows = [[*row, result.differences.get(str(row[0]), "")] for row in rows]
    print_table(header, rows)
    print_once(f"Every score is in {result.path}")
