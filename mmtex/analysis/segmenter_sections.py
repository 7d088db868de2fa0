"""What a report shows of segmenters alone."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from mmtex.analysis.figures import Tile, label, picture_grid
from mmtex.analysis.report_page import Section
from mmtex.datasets.overlays import Colour, classes_by_area, marked, shrunk, tint
from mmtex.evaluation.confusion import most_confused
from mmtex.inference.outcomes import SegmenterOutcomes

ROWS = 4
TILE_SIDE, CLOSE_UP_SIDE = 300, 100  # In pixels.


def segmenter_sections(
    runs: Mapping[str, SegmenterOutcomes], classes: Sequence[str], palette: Sequence[Colour]
) -> Iterator[Section]:
    run, *others = runs.values()
    captions = ["truth", *(map(label, runs) if others else ["prediction"])]

    @lru_cache(ROWS)
    def masks_of(image: int) -> list[np.ndarray]:
        return [*run.masks(image), *(other.masks(image)[1] for other in others)]

    def sheet(images: Sequence[int], pairs: Sequence[tuple[int, int]] = ()) -> Figure:
        """With pairs of classes, each row is a close-up of one being taken for the other."""
        rows, seen = [], []
        for place, image in enumerate(images):
            picture, masks = run.picture(image), masks_of(image)
            title = label(Path(run.paths[image]).name)
            if pairs:
                truth, guess = pairs[place]
                title += f"\n{label(classes[truth], 14)} taken for {label(classes[guess], 14)}"
                box = _densest((masks[0] == truth) & (masks[1] == guess))
                picture, masks = picture[box], [mask[box] for mask in masks]
            wrong = (masks[0] != masks[1]) & (masks[0] < len(classes))
            picture, *masks = _at_tile_size(picture, masks)
            tinted = (np.asarray(tint(picture, mask, palette)) for mask in masks)
            errors = Tile("wrong pixels", marked(picture, _kept_visible(wrong, picture.shape)))
            rows.append([Tile(title, picture), *map(Tile, captions, tinted), errors])
            seen += masks
        shown = classes_by_area(seen, len(classes))[:30]
        return picture_grid(rows, legend=[(classes[x], palette[x]) for x in shown])

    evenly = np.unique(np.linspace(0, len(run.paths) - 1, ROWS).astype(int)).tolist()
    yield Section("Predictions", "Evenly spaced test images, whatever their score.", sheet(evenly))
    if others:
        gaps, (first, second) = others[0].errors - run.errors, runs
        ranked = np.argsort(gaps).tolist()
        yield Section(
            "Where the runs differ",
            f"{first} has fewer wrong pixels on {(gaps > 0).sum()} images, and {second} on "
            f"{(gaps < 0).sum()}. These are the largest gaps each way, in that order.",
            sheet(list(dict.fromkeys(ranked[:-3:-1] + ranked[:2]))),
        )
    if pairs := most_confused(run.confusion, ROWS):
        yield Section(
            "Most confused pairs",
            "For each of the commonest mistakes, a close-up of the place with most of it.",
            sheet([int(run.witnesses[a, b]) for a, b, _ in pairs], [x[:2] for x in pairs]),
            [
                ("truth", "prediction", "pixels"),
                *((classes[a], classes[b], n) for a, b, n in pairs),
            ],
        )
        worst = np.argsort(-run.errors, kind="stable")[:ROWS].tolist()
        yield Section(
            "Worst failures",
            "The images with the largest share of wrong pixels. Wrong masks show up here.",
            sheet(worst) if len(run.paths) > ROWS else None,  # All are shown above otherwise.
            [("file", "wrong"), *((run.names[n], f"{run.errors[n]:.0%}") for n in worst)],
        )


def _densest(found: np.ndarray) -> tuple[slice, ...]:
    """The rows and columns of the close-up that holds most of these pixels."""
    counts = cv2.boxFilter(
        found.view(np.uint8),
        cv2.CV_32F,
        (CLOSE_UP_SIDE // 2,) * 2,
        normalize=False,
        borderType=cv2.BORDER_CONSTANT,
    )
    centre = np.unravel_index(counts.argmax(), counts.shape)
    starts = (
        max(min(at - CLOSE_UP_SIDE // 2, length - CLOSE_UP_SIDE), 0)
        for at, length in zip(centre, found.shape, strict=True)
    )
    return tuple(slice(start, start + CLOSE_UP_SIDE) for start in starts)


def _at_tile_size(picture: np.ndarray, masks: Sequence[np.ndarray]) -> list[np.ndarray]:
    """A small picture is enlarged first, so that outlines do not cover its regions."""
    times = max(TILE_SIDE // max(picture.shape[:2]), 1)
    return shrunk(picture.repeat(times, 0).repeat(times, 1), *masks, side=TILE_SIDE)


def _kept_visible(found: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Resized so that a thin line of them, such as a missed crack, does not vanish."""
    shares = cv2.resize(
        found.astype(np.float32), (shape[1], shape[0]), interpolation=cv2.INTER_AREA
    )
    return shares >= 0.5 * min(shape[0] / len(found), 1)
