"""Printing results."""

import os
from collections.abc import Iterable, Sequence

_NAMES = {"aAcc": "pixel accuracy", "mAcc": "mean class accuracy", "accuracy/top1": "accuracy"}


def _is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def print_once(text: str) -> None:
    """Print from the first of a job's processes."""
    if _is_first_process():
        print(text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    if _is_first_process():  # Names are the user's text, and are never cut short.
        Console(markup=False, emoji=False, highlight=False, width=1000).print(table)


def score_name(metric: str) -> str:
    return _NAMES.get(metric, metric)


def format_scores(metrics: dict[str, float]) -> str:
    return ", ".join(f"{score_name(name)} {value:.2f}" for name, value in metrics.items())
