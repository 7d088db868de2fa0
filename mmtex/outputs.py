"""No command writes over one of its inputs, nor over an earlier result unless it is told to."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from mmtex.errors import UserError

SIGNATURE = ".mmtex-output"  # An empty file, in a folder whose files mmtex wrote.


def require_writable(out: Path, overwrite: bool, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse a single file as a command's output, if writing it would lose something."""
    if not os.path.lexists(out):
        return
    for given in inputs:
        if given and out.exists() and Path(given).exists() and out.samefile(given):
            raise UserError(f"{out} is an input of this command. Choose another file for --out.")
    if out.is_dir():
        raise UserError(f"{out} is a folder. Give --out the name of a file.")
    if not overwrite:
        raise UserError(f"{out} exists. Choose another file for --out, or pass --overwrite.")


def claim_folder(folder: Path, files: Sequence[Path], overwrite: bool, option: str) -> None:
    """Make sure that writing these files in a folder replaces nothing but mmtex's own results."""
    existing = next((file for file in files if os.path.lexists(file)), None)
    if existing and not (folder / SIGNATURE).exists():
        raise UserError(
            f"{existing} exists, and is not mmtex's to replace. Choose another {option}."
        )
    if existing and not overwrite:
        raise UserError(f"{existing} exists. Choose another {option}, or pass --overwrite.")
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.iterdir()):  # Among someone's own files, mmtex's could not be told apart.
        (folder / SIGNATURE).touch()


def is_inside(path: str | Path, folder: str | Path) -> bool:
    return Path(path).resolve().is_relative_to(Path(folder).resolve())


def mirrored_names(sources: Sequence[str]) -> dict[str, Path]:
    """Each file's path below their common folder, without its suffix unless that tells it apart."""
    root = os.path.commonpath([Path(os.path.abspath(x)).parent for x in sources])  # noqa: PTH100
    names = {source: Path(os.path.relpath(source, root)) for source in sources}
    uses = Counter(
        str(form).casefold()
        for name in set(names.values())
        for form in {name, name.with_suffix("")}
    )
    return {
        source: name.with_suffix("") if uses[str(name.with_suffix("")).casefold()] == 1 else name
        for source, name in names.items()
    }
