"""Predicting with a trained model."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from mmtex.errors import UserError
from mmtex.inference.measuring import PixelSize
from mmtex.inference.mode import inferring
from mmtex.inference.prediction_files import FOLDERS, MEASUREMENTS, TABLE, prediction_writer
from mmtex.inference.predictions import (
    Input,
    Prediction,
    Wanted,
    classified,
    list_sources,
    segmented,
)
from mmtex.inference.stored_model import StoredModel, load_model
from mmtex.progress import progress_bars


@dataclass
class PredictionResult:
    """
    Attributes:
        classes: Their names, by label.
        predictions: In the order of the inputs. Empty with ``out``, so that memory stays bounded.
        count: How many there were.
        failures: Why each other input could not be read.
        table: With ``out``, the CSV file.
        measurements: With ``out`` and a segmenter, the CSV file of each class's area and regions.
        specks: How many patches were too small to count as regions.
        unfamiliar: The inputs that are unlike any that the model was fitted on.
        false_alarms: The share of ordinary images that may be among those. None if the model
            cannot tell.
    """

    classes: list[str]
    predictions: list[Prediction] = field(default_factory=list)
    count: int = 0
    failures: list[str] = field(default_factory=list)
    table: Path | None = None
    measurements: Path | None = None
    specks: int = 0
    unfamiliar: list[Path | int] = field(default_factory=list)
    false_alarms: float | None = None


def predict(
    model: str | Path | StoredModel,
    inputs: Input | Sequence[Input],
    out: str | Path | None = None,
    *,
    batch_size: int = 16,
    scale: float | None = None,
    pixel_size: str | None = None,
    regions: bool = False,
    confidence: bool = False,
    min_pixels: int | None = None,
    crop_bottom: int = 0,
    overwrite: bool = False,
    device: str | None = None,
) -> PredictionResult:
    """Classify or segment images, as ``mmtex predict`` does.

    Args:
        model: A checkpoint, a work folder, or what `load_model` returned.
        inputs: Files, folders, PIL images, and RGB or grey arrays. Deep pixels are scaled as the
            model's training images were. Each page of a TIFF stack is an image.
        out: A folder for ``predictions.csv``, and a segmenter's masks, overlays and
            ``measurements.csv``. With it, an unreadable file is listed in ``failures`` and the rest
            go on. Without it, that raises.
        batch_size: How many images a classifier takes at once.
        scale: What a segmenter resizes images by: 1 keeps every pixel. By default they are resized
            as in testing.
        pixel_size: The side of one pixel of the inputs, such as ``0.02um``. By default sizes are
            measured in pixels.
        regions: Also measure each region.
        confidence: Also give the probability of each pixel's label.
        min_pixels: Smaller specks count towards their class's area, but not as regions. By
            default each class has the limit that the model learnt from its masks.
        crop_bottom: How many rows to cut off each image first, such as a microscope's data bar.
        overwrite: Replace earlier predictions in ``out``.
        device: Such as ``cpu`` or ``cuda:1``. By default a GPU, if there is one.
            A `StoredModel` stays where it is.
    """
    if batch_size < 1 or (scale is not None and not 0 < scale <= 16):
        raise UserError("--batch-size must be at least 1, and --scale above 0 and at most 16.")
    if min(min_pixels or 0, crop_bottom) < 0:
        raise UserError("--min-pixels and --crop-bottom cannot be negative.")
    model = model if isinstance(model, StoredModel) else load_model(model, device)
    options = {
        "scale": scale,
        "pixel-size": pixel_size,
        "regions": regions,
        "confidence": confidence,
        "min-pixels": min_pixels,
        "crop-bottom": crop_bottom,
    }
    if not model.segments and (name := next((k for k, x in options.items() if x), None)):
        raise UserError(f"--{name} is for segmenters, and {model.checkpoint} is a classifier.")
    pixel = PixelSize() if pixel_size is None else PixelSize.parse(pixel_size)
    wanted = Wanted(scale, pixel, regions, confidence, min_pixels, crop_bottom)
    listed = [inputs] if isinstance(inputs, Input) else list(inputs)
    given = [Path(x).expanduser() if isinstance(x, str | Path) else x for x in listed]
    folder = None if out is None else Path(out).expanduser()
    result = PredictionResult(model.classes, table=folder and folder / TABLE)
    result.measurements = folder / MEASUREMENTS if folder and model.segments else None
    result.false_alarms = None if model.familiarity is None else model.familiarity.false_alarms
    skipped = [folder / name for name in FOLDERS if folder and model.segments]
    total = sum(1 for _ in list_sources(given, skipped))
    if not total:
        raise UserError(f"There are no images in {', '.join(map(str, given)) or 'the inputs'}.")

    with ExitStack() as stack:
        paths = [x for x in given if isinstance(x, Path) and x.exists()]
        write = folder and stack.enter_context(
            prediction_writer(model, folder, paths, wanted, overwrite)
        )
        bars = stack.enter_context(progress_bars())
        sources = bars.track(list_sources(given, skipped), total, description="Predicting")
        failures = result.failures if write else None
        stack.enter_context(inferring(model.module))
        find = (
            partial(segmented, wanted=wanted)
            if model.segments
            else partial(classified, batch_size=batch_size)
        )
        for prediction, image in find(model, sources, failures):
            result.count += 1
            result.specks += sum(int(row["specks"] or 0) for row in prediction.areas)
            if prediction.unfamiliar:
                result.unfamiliar.append(prediction.source)
            if write:
                write(prediction, image)
            else:
                result.predictions.append(prediction)
    return result
