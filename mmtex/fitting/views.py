"""Choosing what a frozen backbone looks at, within a budget of pixels."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import torch
from mmengine.dataset import Compose

from mmtex.datasets import BalancedCrop
from mmtex.datasets.feature_crops import View
from mmtex.datasets.io.masks import value_areas
from mmtex.datasets.sampling import rare_classes_first
from mmtex.devices import has_bfloat16
from mmtex.engine.batches import seed_everything
from mmtex.inference.mode import inferring
from mmtex.inference.stored_model import StoredModel
from mmtex.progress import progress

SMALLEST_SIDE = 256
# Each image is seen twice, and those of a small set until there are this many pixels or views.
FEWEST_PIXELS, MOST_TURNS = 2e6, 8


def compute_views(model: StoredModel, dataset: Any, pixels: float) -> list[View]:
    """Augmented images with the backbone's maps: each in turn, and again mirrored.

    Large images are cropped, around the classes that the fewest views show so far.
    """
    network, views, used = model.module, list[View](), 0
    dtype = torch.bfloat16 if has_bfloat16(next(network.parameters()).device) else torch.float32
    with progress("Extracting features", pixels) as advance, inferring(network, bfloat16=True):
        for source, sample in _augmented(dataset, network.test_cfg["window"], pixels):
            details = sample["data_samples"]
            mask = details.gt_sem_seg.data[0].numpy()
            maps = network.backbone(model.batch([sample])["inputs"])
            maps = [x.to(dtype, memory_format=torch.channels_last)[0] for x in maps]
            is_crop = details.ori_shape != details.img_shape
            views.append(View(source, sample["inputs"], mask, maps, is_crop))
            advance(mask.size)
            if (used := used + mask.size) >= pixels:
                break
    return views


def _augmented(dataset: Any, window: int, pixels: float) -> Iterator[tuple[int, dict[str, Any]]]:
    side = min(max(int(math.sqrt(pixels / len(dataset))) // 32 * 32, SMALLEST_SIDE), window)
    pipeline = _without_flips(dataset.pipeline, side)
    shown = dataset.classes_shown()
    order, views_of = rare_classes_first(shown), Counter[int]()
    seen, is_all_whole = 0, True
    for turn in itertools.count():
        for source in order:
            seed_everything(turn, source)
            wanted = min(sorted(shown[source]), key=views_of.__getitem__)
            sample = pipeline(dataset.get_data_info(source) | {"crop_label": wanted})
            details = sample["data_samples"]
            is_all_whole &= details.ori_shape == details.img_shape
            # Images are mirrored but never turned, since direction may be what marks a class.
            axes = [2] if turn % 2 else []
            mask = details.gt_sem_seg.data.flip(axes)
            details.gt_sem_seg = type(details.gt_sem_seg)(data=mask)
            views_of.update(value_areas(mask.numpy()).keys())
            yield source, {**sample, "inputs": sample["inputs"].flip(axes)}
            seen += mask.numel()
        enough = 2 if seen >= FEWEST_PIXELS else MOST_TURNS
        if is_all_whole and turn + 1 >= enough:
            return


def _without_flips(pipeline: Compose, side: int) -> Callable[[dict[str, Any]], Any]:
    """Drawn at random, both views of an image might face one way."""
    steps = [step for step in pipeline.transforms if type(step).__name__ != "RandomFlip"]
    crop = BalancedCrop((side, side))
    return Compose([crop if isinstance(step, BalancedCrop) else step for step in steps])
