"""Turning files, arrays and PIL images into predictions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from PIL import Image

from mmtex.datasets.io.folders import walk_images
from mmtex.datasets.io.images import bands_of, bands_of_array, read_image
from mmtex.datasets.io.scaling import Scaling, to_8_bit_rgb
from mmtex.datasets.io.tiff import with_pages
from mmtex.datasets.overlays import OVERLAY_SIDE, shrunk
from mmtex.errors import UserError
from mmtex.inference.batching import classify, load_ahead
from mmtex.inference.measuring import PixelSize, Row, measure_classes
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
        confidence: If asked for, the probability of each pixel's label, from 0 to 255.
        areas: The rows of ``measurements.csv``, one for each class.
        regions: If asked for, those of ``regions.csv``.
        unfamiliar: Whether the image is unlike any that the model was fitted on. None if the model
            cannot tell.
    """

    source: Path | int
    label: str | None = None
    score: float | None = None
    scores: np.ndarray | None = None
    mask: np.ndarray | None = None
    confidence: np.ndarray | None = None
    areas: Sequence[Row] = ()
    regions: Sequence[Row] = ()
    unfamiliar: bool | None = None


class Wanted(NamedTuple):
    """What a segmenter is asked for, as `mmtex.apis.predict` describes it."""

    scale: float | None
    pixel: PixelSize
    regions: bool
    confidence: bool
    min_pixels: int | None
    crop_bottom: int


class _TooShort(Exception):
    """Cropping would leave nothing of an image."""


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
    model: StoredModel, sources: Sources, failures: list[str] | None, wanted: Wanted
) -> Iterator[tuple[Prediction, np.ndarray | None]]:
    """Each prediction, with its image at the size of an overlay."""

    def prepare(image: np.ndarray) -> tuple[np.ndarray, tuple[int, ...], dict[str, Any]]:
        if wanted.crop_bottom >= len(image):
            raise _TooShort
        image = image[: len(image) - wanted.crop_bottom]
        sample = prepare_for_segmenting(model, image, wanted.scale)
        return shrunk(image, side=OVERLAY_SIDE)[0], image.shape[:2], sample

    limits, summarise = _speck_limits(model, wanted), model.familiarity is not None
    for source, (picture, size, sample) in _prepared(model, sources, prepare, failures, ahead=1):
        mask, confidence, appearance = segment(model, sample, size, wanted.confidence, summarise)
        sample.clear()  # Measuring needs the room.
        measured = list(measure_classes(mask, model.classes, wanted.pixel, limits, wanted.regions))
        prediction = Prediction(
            source,
            mask=mask,
            confidence=confidence,
            areas=[summary for summary, _ in measured],
            regions=[row for _, rows in measured for row in rows],
            unfamiliar=_is_unfamiliar(model, appearance),
        )
        yield prediction, picture


def classified(
    model: StoredModel, sources: Sources, failures: list[str] | None, batch_size: int
) -> Iterator[tuple[Prediction, np.ndarray | None]]:
    samples = _prepared(model, sources, model.prepare, failures, ahead=2 * batch_size)
    for source, (scores, features) in classify(model.module, samples, batch_size):
        best = model.classes[scores.argmax()], float(scores.max())
        yield Prediction(source, *best, scores, unfamiliar=_is_unfamiliar(model, features)), None


def _speck_limits(model: StoredModel, wanted: Wanted) -> list[float]:
    """In the pixels of the inputs, which ``scale`` brings to those of the training images."""
    if wanted.min_pixels is not None:
        return [wanted.min_pixels] * len(model.classes)
    return [limit / (wanted.scale or 1) ** 2 for limit in model.speck_limits]


def _is_unfamiliar(model: StoredModel, features: np.ndarray | None) -> bool | None:
    if model.familiarity is None or features is None:
        return None
    return model.familiarity.is_unfamiliar(features)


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
        except _TooShort:
            raise UserError(f"{source} has no more rows than --crop-bottom removes.") from None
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
