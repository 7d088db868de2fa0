"""Predicting with a trained model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from PIL import Image

from mmtex.apis.prediction_files import TABLE, prediction_writer
from mmtex.apis.segmenting import prepare_for_segmenting, segment
from mmtex.apis.stored_models import StoredModel, load_model
from mmtex.datasets.folders import walk_images
from mmtex.datasets.images import array_to_rgb, read_image, to_rgb
from mmtex.errors import UserError
from mmtex.inference.batching import classify, load_ahead
from mmtex.inference.mode import inferring
from mmtex.progress import progress_bars

Input: TypeAlias = str | Path | np.ndarray | Image.Image
Sources: TypeAlias = Iterable[tuple[Path | int, Any]]


@dataclass(frozen=True)
class Prediction:
    """
    Attributes:
        source: The file, or the place among the inputs of an array or a PIL image.
        label: A classifier's most likely class.
        score: Its probability.
        scores: Every class's, in the order of the model's classes.
        mask: A segmenter's label for each pixel of the upright image.
    """

    source: Path | int
    label: str | None = None
    score: float | None = None
    scores: np.ndarray | None = None
    mask: np.ndarray | None = None


@dataclass
class PredictionResult:
    """
    Attributes:
        classes: Their names, by label.
        predictions: In the order of the inputs. Empty with ``out``, so that memory stays bounded.
        count: How many there were.
        failures: Why each other input could not be read.
        table: With ``out``, the CSV file.
    """

    classes: list[str]
    predictions: list[Prediction] = field(default_factory=list)
    count: int = 0
    failures: list[str] = field(default_factory=list)
    table: Path | None = None


def predict(
    model: str | Path | StoredModel,
    inputs: Input | Sequence[Input],
    out: str | Path | None = None,
    *,
    batch_size: int = 16,
    scale: float | None = None,
    overwrite: bool = False,
    device: str | None = None,
) -> PredictionResult:
    """Classify or segment images, as ``mmtex predict`` does.

    Args:
        model: A checkpoint, a work folder, or what `load_model` returned.
        inputs: Files, folders, PIL images, and RGB or grey arrays of uint8, uint16, or floats from
            0 to 1.
        out: A folder for ``predictions.csv``, and a segmenter's masks and overlays. With it, an
            unreadable file is listed in ``failures`` and the rest go on. Without it, that raises.
        batch_size: How many images a classifier takes at once.
        scale: What a segmenter resizes images by: 1 keeps every pixel. By default they are resized
            as in testing.
        overwrite: Replace earlier predictions in ``out``.
        device: Such as ``cpu`` or ``cuda:1``. By default a GPU, if there is one.
            A `StoredModel` stays where it is.
    """
    if batch_size < 1 or (scale is not None and not 0 < scale <= 16):
        raise UserError("--batch-size must be at least 1, and --scale above 0 and at most 16.")
    model = model if isinstance(model, StoredModel) else load_model(model, device)
    if scale is not None and not model.segments:
        raise UserError(f"--scale is for segmenters, and {model.checkpoint} is a classifier.")
    listed = [inputs] if isinstance(inputs, Input) else list(inputs)
    given = [Path(x).expanduser() if isinstance(x, str | Path) else x for x in listed]
    folder = None if out is None else Path(out).expanduser()
    result = PredictionResult(model.classes, table=folder and folder / TABLE)
    skipped = [folder / name for name in ("masks", "overlays") if folder and model.segments]
    total = sum(1 for _ in _sources(given, skipped))
    if not total:
        raise UserError(f"There are no images in {', '.join(map(str, given)) or 'the inputs'}.")

    with ExitStack() as stack:
        paths = [x for x in given if isinstance(x, Path) and x.exists()]
        write = folder and stack.enter_context(prediction_writer(model, folder, paths, overwrite))
        bars = stack.enter_context(progress_bars())
        sources = bars.track(_sources(given, skipped), total, description="Predicting")
        failures = result.failures if write else None
        stack.enter_context(inferring(model.module))
        find = (
            partial(_segmented, scale=scale)
            if model.segments
            else partial(_classified, batch_size=batch_size)
        )
        for prediction, image in find(model, sources, failures):
            result.count += 1
            if write:
                write(prediction, image)
            else:
                result.predictions.append(prediction)
    return result


def _sources(inputs: Sequence[Any], skipped: Sequence[Path]) -> Iterator[tuple[Path | int, Any]]:
    for place, item in enumerate(inputs):
        if not isinstance(item, Path):
            yield place, item
        else:
            files = walk_images(item, skipped, lenient=True) if item.is_dir() else [item]
            yield from ((file, file) for file in files)


def _segmented(
    model: StoredModel, sources: Sources, failures: list[str] | None, scale: float | None
) -> Iterator[tuple[Prediction, np.ndarray | None]]:
    def prepare(image: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        return image, prepare_for_segmenting(model, image, scale)

    # Few are loaded ahead, since each is kept at its full size for its overlay.
    for source, (image, sample) in _prepared(sources, prepare, failures, ahead=2):
        yield Prediction(source, mask=segment(model, sample, image.shape[:2])), image


def _classified(
    model: StoredModel, sources: Sources, failures: list[str] | None, batch_size: int
) -> Iterator[tuple[Prediction, np.ndarray | None]]:
    samples = _prepared(sources, model.prepare, failures, ahead=2 * batch_size)
    for source, (scores, _) in classify(model.module, samples, batch_size):
        yield Prediction(source, model.classes[scores.argmax()], float(scores.max()), scores), None


def _prepared(
    sources: Sources, prepare: Callable[[np.ndarray], Any], failures: list[str] | None, ahead: int
) -> Iterator[tuple[Path | int, Any]]:
    """Each image, decoded and prepared. One that fails is listed, if there is a list."""

    def load(named: tuple[Path | int, Any]) -> Any:
        source, image = named[0], _decoded(named[1])
        try:
            return prepare(image)
        except cv2.error:  # Keeping its proportions has left it no rows, say.
            size = f"{image.shape[1]} x {image.shape[0]}"
            raise UserError(f"{source} cannot be resized for the model from {size}.") from None

    for (source, _), loading in load_ahead(load, sources, ahead):
        try:
            prepared = loading.result()
        except UserError as error:
            if failures is None:
                raise
            failures.append(str(error))
        else:
            yield source, prepared


def _decoded(item: Any) -> np.ndarray:
    if isinstance(item, Path):
        return read_image(item)
    return to_rgb(item) if isinstance(item, Image.Image) else array_to_rgb(item)
