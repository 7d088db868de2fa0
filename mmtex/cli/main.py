"""The ``mmtex`` command. Its subcommands import torch only when they run."""

import argparse
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from mmtex import __version__
from mmtex.cli import (
    configs,
    crossval,
    data_check,
    data_fetch,
    export,
    fit,
    plug,
    predict,
    report,
    synthesize,
    test,
    train,
)
from mmtex.cli.allocator import keep_freed_memory
from mmtex.cli.failures import explain
from mmtex.errors import Stopped

COMMANDS = {
    "fit": fit,
    "train": train,
    "test": test,
    "crossval": crossval,
    "predict": predict,
    "report": report,
    "export": export,
    "plug": plug,
    "synthesize": synthesize,
    "data": {"check": data_check, "fetch": data_fetch},
    "configs": configs,
}

# Upstream's remarks about features that these commands do not use.
_NOISE = (
    "Fail to import ``MultiScaleDeformableAttention``",
    "Default ``avg_non_ignore`` is False",
    "``build_loss`` would be deprecated",
    "`reduce_zero_label` will be deprecated",
    "The draw is False",
    "For binary segmentation, we suggest",
    "This DataLoader will create",
    "'pin_memory' argument is set as true but no accelerator",
    "`broadcast_buffers` is deprecated",
    "Setting (OMP|MKL)_NUM_THREADS",
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mmtex", description="Train and use texture models.")
    parser.add_argument("--version", action="version", version=f"mmtex {__version__}")
    _add_commands(parser, COMMANDS)
    return parser


def _add_commands(parser: argparse.ArgumentParser, modules: dict[str, Any]) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in modules.items():
        if isinstance(module, dict):
            summary = f"{' or '.join(module).capitalize()} {name}."
            _add_commands(commands.add_parser(name, help=summary), module)
            continue
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument("--traceback", action="store_true", help="show an error's traceback")
        command.set_defaults(run=module.run)


def run_as_program(*command: str) -> int:
    """`main`, in a process that is mmtex's own, whose allocator and ranks it may manage."""
    words = [*command, *sys.argv[1:]]
    if words[:1] != ["predict"]:  # It would keep all that decoding a large image had used.
        keep_freed_memory()
    status = main(words)
    if status == 0 and "RANK" in os.environ:
        from mmtex.engine.distributed import leave_process_group

        leave_process_group()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status, which is 0 only on success."""
    options = vars(build_parser().parse_args(argv))
    run, show_traceback = options.pop("run"), options.pop("traceback")
    for message in _NOISE:
        warnings.filterwarnings("ignore", message)
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # Files that it cannot read are named.
    try:
        return run(**options) or 0
    except Stopped as stop:
        print(stop, file=sys.stderr)
        return stop.exit_status
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    except Exception as error:
        if show_traceback:
            raise
        print(f"error: {explain(error)}", file=sys.stderr)
        return 1
