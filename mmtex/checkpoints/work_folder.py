"""Finding the checkpoints in a work folder. They are found by name, so a folder can be moved."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

from mmtex.checkpoints.checkpoint import Checkpoint, DamagedFile
from mmtex.errors import UserError

TEMPLATES = ("iter_{}.pth", "epoch_{}.pth")
RUN_CONFIG_HEADER = (
    "# The config of the run in this folder. mmtex writes it again when the run resumes.\n"
)


def numbered_checkpoints(folder: Path, template: str) -> list[Path]:
    """The files named like ``iter_{}.pth``, earliest first."""
    pattern = re.compile(r"(\d+)".join(map(re.escape, re.split(r"\{.*?\}", template))))
    matches = (pattern.fullmatch(path.name) for path in folder.glob("*"))
    return [folder / m[0] for m in sorted(filter(None, matches), key=lambda m: int(m[1]))]


def latest_checkpoint(folder: Path, templates: Iterable[str] = TEMPLATES) -> Path | None:
    """The most advanced. A damaged one that may be is not passed over in silence."""
    newest = [path for name in set(templates) for path in numbered_checkpoints(folder, name)[-1:]]
    if len(newest) < 2:
        return newest[0] if newest else None
    return max(newest, key=lambda path: _progress(path) or (math.inf, 0))


def best_checkpoint(folder: Path) -> Path:
    """The one that ``save_best`` kept."""
    found = sorted(folder.glob("best_*.pth"))
    if not found:
        raise UserError(
            f"{folder} holds no best checkpoint. To keep one, train with --cfg-options "
            "default_hooks.checkpoint.save_best=auto."
        )
    if len(found) > 1:
        raise UserError(f"{folder} holds several: {', '.join(x.name for x in found)}. Name one.")
    return found[0]


def latest_sound_checkpoint(folder: Path, templates: Iterable[str] = TEMPLATES) -> Path | None:
    """The most advanced that is not damaged."""
    sound = {}
    for template in set(templates):
        for path in reversed(numbered_checkpoints(folder, template)):
            if progress := _progress(path):
                sound[progress] = path
                break
    return sound[max(sound)] if sound else None


def _progress(path: Path) -> tuple[float, float] | None:
    try:
        checkpoint = Checkpoint.read(path)
    except DamagedFile:
        return None
    return checkpoint.step, checkpoint.epoch
