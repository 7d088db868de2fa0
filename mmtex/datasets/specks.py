"""Learning from a user's masks which predicted regions are too small to be counted."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from skimage import measure

from mmtex.datasets.io.masks import SCRIBBLED_SHARE
from mmtex.datasets.sampling import rare_classes_first
from mmtex.datasets.transforms.loading import LoadAnnotations, LoadImageFromFile

if TYPE_CHECKING:  # It needs mmseg, which classifiers do without.
    from mmtex.datasets.custom.segmentation_folder import SegmentationFolder

FEWEST_REGIONS = 5  # Fewer say too little of how small a real one can be.
SAMPLED_PIXELS = 8e6


def region_sizes(mask: np.ndarray, classes: int) -> list[np.ndarray]:
    """For each class, the pixels in each of its regions, which may join by a corner."""
    regions, count = measure.label(mask.astype(np.int16), background=-1, return_num=True)
    class_of_region = np.full(count + 1, -1, np.int16)
    class_of_region[regions] = mask
    sizes = np.bincount(regions.ravel())
    return [sizes[class_of_region == label] for label in range(classes)]


def speck_limits(masks: Iterable[np.ndarray], classes: int) -> list[int]:
    """For each class, the number of pixels under which a region is a speck.

    It is a tenth of the median region. It is lowered if more than a tenth of the regions would be
    specks, so that small particles that were labelled beside large ones still count.
    """
    sizes: list[list[int]] = [[] for _ in range(classes)]
    for mask in masks:
        if np.mean(mask < classes) >= SCRIBBLED_SHARE:  # A stroke is not the size of its region.
            for known, found in zip(sizes, region_sizes(mask, classes), strict=True):
                known.extend(found.tolist())
    return [_limit(own) for own in sizes]


def find_speck_limits(dataset: "SegmentationFolder", held_out: Sequence[int] = ()) -> list[int]:
    """`speck_limits` from a sample of the masks that are not held out."""
    return speck_limits(_sampled_masks(dataset, set(held_out)), len(dataset.metainfo["classes"]))


def _limit(sizes: Sequence[int]) -> int:
    if len(sizes) < FEWEST_REGIONS:
        return 0
    return int(min(np.median(sizes) / 10, np.quantile(sizes, 0.1, method="lower")))


def _sampled_masks(dataset: "SegmentationFolder", held_out: set[int]) -> Iterator[np.ndarray]:
    pixels = 0
    for image in rare_classes_first(dataset.classes_shown()):
        if image in held_out:
            continue
        mask = LoadAnnotations()(LoadImageFromFile()(dataset.get_data_info(image)))["gt_seg_map"]
        yield mask
        pixels += mask.size
        if pixels >= SAMPLED_PIXELS:
            return
