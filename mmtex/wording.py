"""Counts and lists as messages state them."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """Such as "1 image" or "3 classes"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count} {noun}es" if noun.endswith("s") else f"{count} {noun}s"


def some_of(items: Sequence[object], most: int = 4) -> str:
    """The first few, and how many more there are."""
    shown = ", ".join(map(str, items[:most]))
    return f"{shown} and {len(items) - most} more" if len(items) > most else shown


def never_recognised(classes: Sequence[str]) -> str:
    return f"Not learnt: no held-out image of {some_of(classes)} was recognised."
