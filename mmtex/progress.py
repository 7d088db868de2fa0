"""What long work shows: progress bars on a terminal, and none of its libraries' chatter."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

SECONDS_BETWEEN_LINES = 10


def progress_bars() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[..., None]]:
    """Give a function that advances a bar or, where output is redirected, prints now and then."""
    done, last_line = 0.0, time.monotonic()

    def advance(amount: float = 1) -> None:
        nonlocal done, last_line
        bars.update(task, completed=(done := min(done + amount, total)))
        if bars.disable and time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            print(f"{description}: {done / total:.0%}", file=sys.stderr, flush=True)
            last_line = time.monotonic()

    with progress_bars() as bars:
        task = bars.add_task(description, total=total)
        if bars.disable:
            print(description, file=sys.stderr, flush=True)
        yield advance


@contextmanager
def quiet_loggers(*loggers: str | logging.Logger | logging.Handler) -> Iterator[None]:
    """Let these pass errors alone, for as long as the block runs."""
    found = [logging.getLogger(x) if isinstance(x, str) else x for x in loggers]
    levels = {logger: logger.level for logger in found}
    for logger in found:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
