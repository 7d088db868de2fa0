"""Writing predictions into a folder."""

import csv
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from mmtex.atomic import replacing
from mmtex.datasets.io.folders import IMAGE_SUFFIXES
from mmtex.datasets.overlays import captioned, overlay_with_legend
from mmtex.errors import UserError
from mmtex.inference.measuring import class_columns, region_columns
from mmtex.inference.predictions import Prediction, Wanted
from mmtex.inference.stored_model import StoredModel
from mmtex.outputs import SIGNATURE, is_inside

TABLE, UNFINISHED = "predictions.csv", "predictions.unfinished.csv"
MEASUREMENTS, REGIONS = "measurements.csv", "regions.csv"
FOLDERS = ("masks", "overlays", "confidence")
_HEADERS = {False: ("path", "label", "score"), True: ("path", "mask", "overlay")}
# How the tables that mmtex writes begin, which tells them from a user's own.
_OPENINGS = {
    TABLE: tuple(",".join(header) for header in _HEADERS.values()),
    MEASUREMENTS: ("path,class,area_fraction,area_",),
    REGIONS: ("path,class,region,area_",),
}


@contextmanager
def prediction_writer(
    model: StoredModel, out: Path, inputs: Sequence[Path], wanted: Wanted, overwrite: bool
) -> Iterator[Callable[[Prediction, np.ndarray | None], None]]:
    """Give a function that writes one prediction. The tables get their names when whole."""
    _require_own_folder(out, model, inputs, wanted, overwrite)
    folders = [os.path.abspath(x if x.is_dir() else x.parent) for x in inputs]  # noqa: PTH100
    root = os.path.commonpath(folders) if folders else ""
    _names_in.cache_clear()
    headers = {TABLE: list(_HEADERS[model.segments])}
    if model.segments:
        headers[MEASUREMENTS] = ["path", *class_columns(wanted.pixel)]
    if wanted.regions:
        headers[REGIONS] = ["path", *region_columns(wanted.pixel)]
    if model.familiarity is not None:  # In every table, since one may be handed on alone.
        headers = {name: [*header, "unfamiliar"] for name, header in headers.items()}

    def write(prediction: Prediction, picture: np.ndarray | None) -> None:
        source = prediction.source
        path = f"./{source}" if _is_formula(str(source)) else str(source)
        if picture is None:
            cells = [_as_text(str(prediction.label)), f"{prediction.score:.4f}"]
        else:
            name = _output_name(source, root) if isinstance(source, Path) else f"image {source}"
            cells = _write_pictures(model, prediction, picture, out, str(name))
        mark = {None: [], True: ["yes"], False: ["no"]}[prediction.unfamiliar]
        for table, rows in {MEASUREMENTS: prediction.areas, REGIONS: prediction.regions}.items():
            for row in rows:
                tables[table].writerow([path, *_cells(row.values()), *mark])
        tables[TABLE].writerow([path, *cells, *mark])

    out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as files:
        tables = {}
        for name, header in headers.items():
            file = _unfinished(out / name).open("w", 1, "utf-8", "surrogateescape", newline="")
            tables[name] = csv.writer(files.enter_context(file))
            tables[name].writerow(header)
        if model.segments:
            (out / "masks").mkdir(exist_ok=True)
            (out / "masks" / "classes.txt").write_text(_class_list(model), "utf-8")
        yield write
    for name in _OPENINGS:
        if name in headers:
            _unfinished(out / name).replace(out / name)
        elif model.segments and _is_our_table(
            out / name
        ):  # It describes the predictions that were just replaced.
            (out / name).unlink()


def _write_pictures(
    model: StoredModel, prediction: Prediction, picture: np.ndarray, out: Path, name: str
) -> list[str]:
    assert prediction.mask is not None
    mask, overlay = Path("masks", f"{name}.png"), Path("overlays", f"{name}.jpg")
    with replacing(out / mask) as partial:
        _mask_image(prediction.mask, model.colours).save(partial, "PNG")
    with replacing(out / overlay) as partial:
        drawn = overlay_with_legend(picture, prediction.mask, model.classes, model.colours)
        if prediction.unfamiliar:  # A picture may be handed on without its table.
            drawn = captioned({"Unlike the images that the model was fitted on": drawn})
        drawn.save(partial, "JPEG", quality=92)
    if prediction.confidence is not None:
        with replacing(out / "confidence" / f"{name}.png") as partial:
            Image.fromarray(prediction.confidence).save(partial, "PNG", compress_level=1)
        (out / "confidence" / SIGNATURE).touch()
    elif (out / "confidence" / SIGNATURE).exists():  # It was of the mask that has been replaced.
        (out / "confidence" / f"{name}.png").unlink(missing_ok=True)
    return [str(mask), str(overlay)]


def _unfinished(table: Path) -> Path:
    return table.with_suffix(".unfinished.csv")


def _cells(values: Iterable[object]) -> Iterator[object]:
    for value in values:
        if isinstance(value, float):
            yield f"{value:.9g}"
        else:
            yield _as_text(value) if isinstance(value, str) else value


def _is_our_table(table: Path) -> bool:
    if not table.is_file():
        return False
    with table.open(errors="replace") as file:
        header = file.readline().strip().removesuffix(",unfamiliar")
    openings = _OPENINGS[table.name]
    return header in openings if table.name == TABLE else header.startswith(openings)


def _class_list(model: StoredModel) -> str:
    return "\n".join([*model.classes, ""])


def _require_own_folder(
    out: Path, model: StoredModel, inputs: Sequence[Path], wanted: Wanted, overwrite: bool
) -> None:
    """Earlier predictions are replaced on request. Anything else, such as true masks, never is."""
    table, classes = out / TABLE, out / "masks" / "classes.txt"
    folders = [out / name for name in ("masks", "overlays") if model.segments]
    maps = [out / "confidence"] if wanted.confidence else []
    for given in inputs:
        if any(is_inside(given, folder) for folder in folders + maps):
            raise UserError(
                f"{given} is an input, and lies where predictions go. Choose another --out."
            )
    foreign = [] if classes.exists() else [folder for folder in folders if folder.exists()]
    foreign += [folder for folder in maps if folder.exists() and not (folder / SIGNATURE).exists()]
    written = {TABLE: True, MEASUREMENTS: model.segments, REGIONS: wanted.regions}
    tables = [out / name for name, is_written in written.items() if is_written]
    foreign += [x for x in tables if x.exists() and not _is_our_table(x)]
    if not table.exists() and classes.exists() and not (out / UNFINISHED).exists():
        foreign.append(classes.parent)  # True masks may have a list of classes beside them too.
    if foreign:
        raise UserError(f"{foreign[0]} was not written by mmtex predict. Choose another --out.")
    has_tables = any(_is_our_table(out / name) for name in _OPENINGS)
    if not overwrite and (has_tables or (out / UNFINISHED).exists() or classes.exists()):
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
