"""`mmtex fit` against a forest, from strokes on 2% of the pixels: mIoU, and seconds to fit"""

import itertools
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
import torch

from benchmarks.few_masks import measure, table, with_mmtex
from benchmarks.peers import fit_forest
from benchmarks.surface_tasks import Pair, read_pairs
from benchmarks.tables import Ratio, Row
from mmtex.datasets.io.masks import IGNORE
from mmtex.datasets.transforms.balanced_crop import draw_pixel

SHARE, STROKE_LENGTH, STROKE_WIDTH = 0.02, 40, 3


def scribbled(pair: Pair) -> Pair:
    """Straight strokes on each class in turn, each cut off where its class ends."""
    np.random.seed(0)
    kept, labels = np.zeros(pair.mask.shape, bool), np.setdiff1d(pair.mask, [IGNORE])
    for count, label in enumerate(itertools.cycle(labels)):
        centre, angle = np.array(draw_pixel(pair.mask, label)[::-1]), np.random.uniform(0, np.pi)
        reach = np.array([np.cos(angle), np.sin(angle)]) * STROKE_LENGTH / 2
        ends = (np.rint(centre + side * reach).astype(int).tolist() for side in (-1, 1))
        stroke = cv2.line(np.zeros_like(pair.mask), *ends, 1, STROKE_WIDTH - 1)
        more = kept | ((stroke > 0) & (pair.mask == label))
        if count >= len(labels) and more.mean() > SHARE:
            break
        kept = more
    return Pair(pair.image, np.where(kept, pair.mask, np.uint8(IGNORE)))


def rows(device: torch.device) -> Iterator[Row]:
    methods = {
        "`fit`": partial(with_mmtex, device=device),
        "forest": lambda folder: fit_forest(list(read_pairs(folder, "train"))),
    }
    means: dict[str, np.ndarray] = {}
    runs = {name: partial(measure, method, relabel=scribbled) for name, method in methods.items()}
    yield from table(runs, means)
    if means:
        least = round(means["forest"][0] + 15, 1)
        yield {"Method": "`fit`", "Mean mIoU": Ratio(means["`fit`"][0], at_least=least)}
