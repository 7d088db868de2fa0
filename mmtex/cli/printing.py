"""Printing results."""

import os

_NAMES = {"aAcc": "pixel accuracy", "mAcc": "mean class accuracy", "accuracy/top1": "accuracy"}


def print_once(text: str) -> None:
    """Print from the first of a job's processes."""
    if os.environ.get("RANK", "0") == "0":
        print(text)


def format_scores(metrics: dict[str, float]) -> str:
    return ", ".join(f"{_NAMES.get(name, name)} {value:.2f}" for name, value in metrics.items())
