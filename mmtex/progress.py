"""Progress bars, on a terminal only."""

from rich.console import Console
from rich.progress import Progress


def progress_bars() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)
