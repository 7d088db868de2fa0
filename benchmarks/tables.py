"""Printing results as Markdown, each ratio beside its target."""

import platform
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import torch

Row = dict[str, object]


@dataclass(frozen=True)
class Ratio:
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least or 0) <= self.value <= (self.at_most or self.value)

    def __str__(self) -> str:
        target = self.at_least or self.at_most
        verdict = f" (target {target:g}{'' if self.met else ', **missed**'})" if target else ""
        return f"{self.value:.3g}{verdict}"


def megabytes(*sizes: int) -> str:
    return " / ".join(f"{size / 1e6:.{0 if size >= 1e7 else 1}f}" for size in sizes) + " MB"


def print_table(rows: Iterable[Row]) -> bool:
    """Print rows as they are measured, and return whether all their targets were met."""
    met, columns = True, list[str]()
    for row in rows:
        if list(row) != columns:
            print("\n" * bool(columns) + f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
            columns = list(row)
        print(f"| {' | '.join(map(str, row.values()))} |", flush=True)
        met &= all(cell.met for cell in row.values() if isinstance(cell, Ratio))
    return met


def describe_hardware(device: torch.device) -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    cpu = f"{model[1] if model else platform.processor()}, {torch.get_num_threads()} threads"
    gpu = f"{torch.cuda.get_device_name(device)}; " if device.type == "cuda" else ""
    return f"{gpu}{cpu}; Python {platform.python_version()}, torch {torch.__version__}"
