"""Writing a file so that a kill or a full disk leaves the old one or the new one, never half."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mmtex.errors import UserError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path to write, and move it to ``path`` once it is on the disk."""
    # Samplers even out the ranks by repeating images, so two ranks may write one result at once.
    rank = os.environ.get("RANK", "0")
    partial = path.with_name(f".{path.name}.partial{'' if rank == '0' else rank}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
        if os.name == "posix":  # The rename must be durable before older files are deleted.
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
    except OSError as error:
        raise UserError(
            f"Could not write {path}: {error.strerror or error}. Earlier files are intact."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()
