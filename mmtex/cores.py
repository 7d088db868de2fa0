"""How much can be done at once."""

import os


def usable_cores() -> int:
    """Those that this process may run on, which a cluster's scheduler may have limited."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
