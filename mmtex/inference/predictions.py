"""Turning files, arrays and PIL images into predictions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from PIL import Image

from mmtex.datasets.io.folders import walk_images
from mmtex.datasets.io.images import bands_of, bands_of_array, read_image
from mmtex.datasets.io.scaling import Scaling, to_8_bit_rgb
from mmtex.datasets.io.tiff import with_pages
from mmtex.errors import UserError
from mmtex.inference.batching import classify, load_ahead
from mmtex.inference.segmenting import prepare_for_segmenting, segment
from mmtex.inference.stored_model import StoredModel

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


def list_sources(
    inputs: Sequence[Any], skipped: Sequence[Path]
) -> Iterator[tuple[Path | int, Any]]:
    for place, item in enumerate(inputs):
        if not isinstance(item, Path):
            yield place, item
        else:
            files = walk_images(item, skipped, lenient=True) if item.is_dir() else [item]
            yield from ((file, file) for file in with_pages(files))


def segmented(
    model: StoredModel, sources: Sources, failures: list[str] | None, scale: float | None
) -> Iterator[tuple[Prediction, np.ndarray | None]]:
    def prepare(image: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        return image, prepare_for_segmenting(model, image, scale)

    # Few are loaded ahead, since each is kept at its full size for its overlay.
    for source, (image, sample) in _prepared(model, sources, prepare, failures, ahead=2):
        yield Prediction(source, mask=segment(model, sample, image.shape[:2])), image


def classified(
    model: StoredModel, sources: Sources, failures: list[str] | None, batch_size: int
) -> Iterator[tuple[Prediction, np.ndarray | None]]:
    samples = _prepared(model, sources, model.prepare, failures, ahead=2 * batch_size)
    for source, (scores, _) in classify(model.module, samples, batch_size):
        yield Prediction(source, model.classes[scores.argmax()], float(scores.max()), scores), None


def _prepared(
    model: StoredModel,
    sources: Sources,
    prepare: Callable[[np.ndarray], Any],
    failures: list[str] | None,
    ahead: int,
) -> Iterator[tuple[Path | int, Any]]:
    """Each image, decoded and prepared. One that fails is listed, if there is a list."""

    def load(named: tuple[Path | int, Any]) -> Any:
        source, image = named[0], _decoded(*named, model.scaling)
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


def _decoded(source: Path | int, item: Any, scaling: Scaling) -> np.ndarray:
    if isinstance(item, Path):
        return read_image(item, scaling)
    is_pillows = isinstance(item, Image.Image)
    bands = bands_of(item).pixels if is_pillows else bands_of_array(item, scaling)
    return to_8_bit_rgb(bands, scaling, f"Input {source}")
