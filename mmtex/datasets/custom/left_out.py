"""``leave_out.txt``: the images of a folder that are not to be used, one on each line."""

from collections.abc import Sequence
from pathlib import Path

from mmtex.datasets.io.text_files import portable_path, read_lines
from mmtex.errors import UserError

LEAVE_OUT = "leave_out.txt"


def left_out(root: Path, images: Sequence[Path]) -> set[Path]:
    """The listed images. A line is a path from the data set's folder."""
    if not (file := root / LEAVE_OUT).exists():
        return set()
    listed = {root / portable_path(line) for line in read_lines(file)}
    if strangers := listed - set(images):
        raise UserError(
            f"{file} lists {min(strangers)}, which is not among the labelled images. Give each "
            "line as a path from that file's folder."
        )
    return listed
