"""A few images with their labels, so that a person can see that a folder was read rightly."""

from typing import Any

import numpy as np
from PIL import Image

from mmtex.datasets.audit.check import DataReport
from mmtex.datasets.overlays import captioned, distinct_colours, grid, segmentation_sheet, shrunk
from mmtex.datasets.transforms.loading import LoadAnnotations, LoadImageFromFile
from mmtex.datasets.wrappers import samples_of


def draw_examples(dataset: Any, report: DataReport, subset: str) -> Image.Image:
    """An image of each of the rarest classes, then evenly spaced ones."""
    samples, shown, counts = samples_of(dataset), report.shown[subset], report.counts[subset]
    has_masks = "seg_map_path" in samples[0]
    most = 6 if has_masks else 12
    rarest = [label for label in np.argsort(counts, kind="stable").tolist() if counts[label]]
    chosen = [
        next(row for row, labels in enumerate(shown) if label in labels) for label in rarest[:most]
    ]
    chosen += np.linspace(0, len(samples) - 1, most).astype(int).tolist()
    loaded = [LoadImageFromFile()(samples[row]) for row in list(dict.fromkeys(chosen))[:most]]
    if not has_masks:
        tiles = []
        for sample in loaded:
            (image,) = shrunk(sample["img"][..., ::-1], side=240)
            tiles.append(captioned({report.classes[sample["gt_label"]]: Image.fromarray(image)}))
        return grid(tiles, columns=4)
    examples = []
    for sample in loaded:
        image, mask = shrunk(
            sample["img"][..., ::-1], LoadAnnotations()(sample)["gt_seg_map"], side=400
        )
        examples.append((np.ascontiguousarray(image), {"labels": mask}))
    palette = dataset.metainfo.get("palette") or distinct_colours(len(report.classes))
    return segmentation_sheet(examples, report.classes, palette)
