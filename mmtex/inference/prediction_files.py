"""Writing predictions into a folder."""

import csv
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmtex.atomic import replacing
from mmtex.datasets.io.folders import IMAGE_SUFFIXES
from mmtex.datasets.overlays import overlay_with_legend
from mmtex.errors import UserError
from mmtex.inference.stored_model import StoredModel
from mmtex.outputs import is_inside

TABLE, UNFINISHED = "predictions.csv", "predictions.unfinished.csv"
_HEADERS = {False: ("path", "label", "score"), True: ("path", "mask", "overlay")}


@contextmanager
def prediction_writer(
    model: StoredModel, out: Path, inputs: Sequence[Path], overwrite: bool
) -> Iterator[Callable[[Any, np.ndarray | None], None]]:
    """Give a function that writes one prediction. The table gets its name when it is whole."""
    _require_own_folder(out, model, inputs, overwrite)
    folders = [os.path.abspath(x if x.is_dir() else x.parent) for x in inputs]  # noqa: PTH100
    root = os.path.commonpath(folders) if folders else ""
    _names_in.cache_clear()

    def write(prediction: Any, image: np.ndarray | None) -> None:
        source = prediction.source
        path = f"./{source}" if _is_formula(str(source)) else source
        if image is None:
            table.writerow([path, _as_text(prediction.label), f"{prediction.score:.4f}"])
            return
        name = _output_name(source, root) if isinstance(source, Path) else Path(f"image {source}")
        files = Path("masks", f"{name}.png"), Path("overlays", f"{name}.jpg")
        with replacing(out / files[0]) as partial:
            _mask_image(prediction.mask, model.colours).save(partial, "PNG")
        with replacing(out / files[1]) as partial:
            picture = overlay_with_legend(image, prediction.mask, model.classes, model.colours)
            picture.save(partial, "JPEG", quality=92)
        table.writerow([path, *files])

    out.mkdir(parents=True, exist_ok=True)
    with (out / UNFINISHED).open("w", 1, "utf-8", "surrogateescape", newline="") as file:
        table = csv.writer(file)
        table.writerow(_HEADERS[model.segments])
        if model.segments:
            (out / "masks").mkdir(exist_ok=True)
            (out / "masks" / "classes.txt").write_text(_class_list(model), "utf-8")
        yield write
    (out / UNFINISHED).replace(out / TABLE)


def _class_list(model: StoredModel) -> str:
    return "\n".join([*model.classes, ""])


def _require_own_folder(
    out: Path, model: StoredModel, inputs: Sequence[Path], overwrite: bool
) -> None:
    """Earlier predictions are replaced on request. Anything else, such as true masks, never is."""
    table, classes = out / TABLE, out / "masks" / "classes.txt"
    folders = [out / name for name in ("masks", "overlays") if model.segments]
    for given in inputs:
        if any(is_inside(given, folder) for folder in folders):
            raise UserError(
                f"{given} is an input, and lies where predictions go. Choose another --out."
            )
    foreign = [] if classes.exists() else [folder for folder in folders if folder.exists()]
    if table.is_file():
        with table.open(errors="replace") as file:
            if tuple(file.readline().strip().split(",")) not in _HEADERS.values():
                foreign.append(table)
    elif classes.exists() and not (out / UNFINISHED).exists():
        foreign.append(classes.parent)  # True masks may have a list of classes beside them too.
    if foreign:
        raise UserError(f"{foreign[0]} was not written by mmtex predict. Choose another --out.")
    if not overwrite and (table.exists() or (out / UNFINISHED).exists() or classes.exists()):
        raise UserError(f"{out} holds predictions. Choose another --out, or pass --overwrite.")
    if model.segments and classes.exists() and classes.read_text("utf-8") != _class_list(model):
        raise UserError(f"{classes.parent} holds masks of other classes. Choose another --out.")


def _output_name(source: Path, root: str) -> Path:
    """Its path below the inputs' common folder, without its suffix unless that tells it apart."""
    name = Path(os.path.relpath(source, root))
    is_alone = _names_in(source.parent)[source.stem.casefold()] == 1
    return name.with_suffix("") if is_alone and name.suffix.lower() in IMAGE_SUFFIXES else name


@lru_cache(maxsize=8)
def _names_in(folder: Path) -> Counter[str]:
    names = (Path(name.casefold()) for name in os.listdir(folder))  # noqa: PTH208
    return Counter(key for x in names if x.suffix in IMAGE_SUFFIXES for key in (x.stem, x.name))


def _mask_image(mask: np.ndarray, colours: Sequence[Sequence[int]]) -> Image.Image:
    if mask.dtype != np.uint8:
        return Image.fromarray(mask.astype(np.uint16))
    image = Image.fromarray(mask)
    image.putpalette(np.asarray(colours, np.uint8).tobytes())  # Its values stay the labels.
    return image


def _is_formula(text: str) -> bool:
    """Whether a spreadsheet would evaluate it."""
    return text.startswith(tuple("=+-@\t\r")) and not re.fullmatch(r"[+-]\d+(\.\d+)?", text)


def _as_text(text: str) -> str:
    return f"'{text}" if _is_formula(text) else text
