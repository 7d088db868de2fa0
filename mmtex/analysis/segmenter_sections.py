"""What a report shows of segmenters alone."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mmtex.analysis.figures import Tile, label, picture_grid
from mmtex.analysis.report_page import Section
from mmtex.datasets.overlays import Colour, classes_by_area, shrunk, tint
from mmtex.evaluation.confusion import most_confused
from mmtex.inference.outcomes import SegmenterOutcomes

ROWS = 4


def segmenter_sections(
    runs: Mapping[str, SegmenterOutcomes], classes: Sequence[str], palette: Sequence[Colour]
) -> Iterator[Section]:
    run, *others = runs.values()
    captions = ["truth", *(map(label, runs) if others else ["prediction"])]

    @cache
    def example(image: int) -> list[np.ndarray]:
        masks = [*run.masks(image), *(other.masks(image)[1] for other in others)]
        return shrunk(run.picture(image), *masks, side=400)

    def sheet(images: Sequence[int], titles: Sequence[str] = ()) -> Figure:
        rows, seen = [], []
        for place, image in enumerate(images):
            picture, *masks = example(image)
            title = titles[place] if titles else label(Path(run.paths[image]).name)
            tinted = (np.asarray(tint(picture, mask, palette)) for mask in masks)
            rows.append([Tile(title, picture), *map(Tile, captions, tinted)])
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
            "For each of the commonest mistakes, the image with most of it.",
            sheet(
                [int(run.witnesses[a, b]) for a, b, _ in pairs],
                [f"{label(classes[a], 14)} taken for {label(classes[b], 14)}" for a, b, _ in pairs],
            ),
            [
                ("truth", "prediction", "pixels"),
                *((classes[a], classes[b], n) for a, b, n in pairs),
            ],
        )
        worst = np.argsort(-run.errors, kind="stable")[:ROWS].tolist()
        yield Section(
            "Worst failures",
            "The images with the largest share of wrong pixels. Wrong masks show up here.",
            sheet(worst),
            [("file", "wrong"), *((run.paths[n], f"{run.errors[n]:.0%}") for n in worst)],
        )
