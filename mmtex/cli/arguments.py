"""The arguments that several commands share."""

import argparse
from typing import Any


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data-root", metavar="DIR", help="the data set's own folder")
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="edit the config, as in model.neck.kernel_size=5; +KEY=VALUE adds an unknown key",
    )


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or the name of a shipped config")
    add_config_arguments(parser)
    parser.add_argument("--split", type=int, metavar="K", help="which of the data's splits, from 1")
    parser.add_argument("--work-dir", metavar="DIR", help="for logs and checkpoints")
    parser.add_argument("--amp", action="store_true", help="use mixed precision")
    parser.add_argument(
        "--launcher",
        choices=["none", "pytorch", "slurm", "mpi"],
        default="none",
        help="what started the processes; torchrun is recognised without it",
    )
    # torch.distributed.launch passes this, and sets LOCAL_RANK as well.
    parser.add_argument(
        "--local-rank", "--local_rank", default=argparse.SUPPRESS, help=argparse.SUPPRESS
    )


def api_arguments(options: dict[str, Any]) -> dict[str, Any]:
    """The parsed arguments, as the functions of `mmtex.apis` take them."""
    from mmtex.config.overrides import parse_overrides

    options = {name: value for name, value in options.items() if name != "local_rank"}
    return {**options, "cfg_options": parse_overrides(options["cfg_options"])}


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="such as cpu or cuda:1; by default a GPU if there is one")


def add_groups_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--groups",
        metavar="REGEX",
        help="its capture groups, or else its match, name the object in each path, whose images "
        "stay in one fold; by default a subfolder of a class is one object; 'none' turns that off",
    )


def add_overwrite_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result")
