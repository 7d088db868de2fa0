"""Training crops that come with a frozen backbone's maps, so that it runs once for many steps."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample
from torch import Tensor
from torch.utils.data import Dataset

from mmtex.datasets.io.masks import IGNORE, value_areas
from mmtex.datasets.transforms.balanced_crop import draw_pixel, span_around
from mmtex.ops.windows import ALIGNMENT


class View(NamedTuple):
    """One augmented image, or a part of one.

    Attributes:
        source: The image's place in its data set.
        pixels: [3, H, W], as a pipeline packs them.
        mask: [H, W].
        maps: The backbone's, each [C, h, w], of the pixels padded to a multiple of 32.
        is_crop: Whether it is only a part.
    """

    source: int
    pixels: Tensor
    mask: np.ndarray
    maps: Sequence[Tensor]
    is_crop: bool


class FeatureCrops(Dataset):
    """Crops of views, each around a pixel of a class drawn evenly. The index is not used.

    Args:
        views: What to crop.
        crop_size: A multiple of 32.
        metainfo: That of the images' data set.
    """

    def __init__(self, views: Sequence[View], crop_size: int, metainfo: dict[str, Any]) -> None:
        self.views, self.crop_size, self.metainfo = views, crop_size, metainfo
        self.views_of = defaultdict[int, list[View]](list)
        for view in views:
            for label in value_areas(view.mask).keys() - {IGNORE}:
                self.views_of[label].append(view)
        self.labels = sorted(self.views_of)

    def __len__(self) -> int:
        return len(self.views)

    def __getitem__(self, index: int) -> dict[str, Any]:
        label = self.labels[np.random.randint(len(self.labels))]
        view = self.views_of[label][np.random.randint(len(self.views_of[label]))]
        padded = [side + -side % ALIGNMENT for side in view.mask.shape]
        rows, columns = (
            span_around(at, self.crop_size, length, ALIGNMENT)
            for at, length in zip(draw_pixel(view.mask, label), padded, strict=True)
        )
        mask = torch.from_numpy(view.mask[None, rows, columns])
        sample = SegDataSample(gt_sem_seg=PixelData(data=mask))
        sample.backbone_maps = [self._cut(x, padded[0], rows, columns) for x in view.maps]
        return {"inputs": view.pixels[:, rows, columns], "data_samples": sample}

    def _cut(self, maps: Tensor, image_height: int, rows: slice, columns: slice) -> Tensor:
        stride = image_height // maps.shape[1]
        side, top, left = (x // stride for x in (self.crop_size, rows.start, columns.start))
        part = maps[:, top : top + side, left : left + side]
        if part.shape[1:] == (side, side):
            return part
        return F.pad(part, (0, side - part.shape[2], 0, side - part.shape[1]))
