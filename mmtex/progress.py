"""What long work shows: progress bars on a terminal, and none of its libraries' chatter."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress


def progress_bars() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)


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
