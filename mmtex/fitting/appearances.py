"""Summarising a segmenter's training images, so that `predict` can mark those unlike them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from torch import nn

from mmtex.datasets import LoadImageFromFile
from mmtex.datasets.feature_crops import View
from mmtex.evaluation.familiarity import Familiarity
from mmtex.inference.mode import inferring
from mmtex.inference.segmenting import appearance_of, segment
from mmtex.inference.stored_model import StoredModel

FEWEST_WHOLE = 4  # Images, however large they are.


def learn_familiarity(
    model: StoredModel, dataset: Any, views: Sequence[View], groups: np.ndarray, pixels: float
) -> Familiarity | None:
    """From the views, or if they would mislead, from that many pixels of whole images.

    The mean of a padded convolution's map depends on its size. To such a backbone every whole image
    would look unlike the crops, even one that they were cut from.
    """
    if any(view.is_crop for view in views) and _pads(model.module.backbone):
        one_of_each = list({groups[view.source]: view.source for view in views}.values())
        vectors = list(_whole_appearances(model, dataset, one_of_each, pixels))
        sources = one_of_each[: len(vectors)]
    else:
        vectors = [appearance_of(view.maps[-1][None]) for view in views]
        sources = [view.source for view in views]
    return Familiarity.of(np.stack(vectors), groups[sources])


def _pads(backbone: Any) -> bool:
    """Of several backbones, the last gives the appearance."""
    last = getattr(backbone, "backbones", [backbone])[-1]
    return any(isinstance(x, nn.Conv2d) and x.kernel_size > x.stride for x in last.modules())


def _whole_appearances(
    model: StoredModel, dataset: Any, images: Sequence[int], pixels: float
) -> Iterator[Any]:
    done = 0
    for count, image in enumerate(images, 1):
        rgb = LoadImageFromFile()(dataset.get_data_info(image))["img"][..., ::-1]
        with inferring(model.module, bfloat16=True):
            found = segment(model, model.prepare(rgb), rgb.shape[:2], summarise=True)
        yield found.appearance
        done += rgb.shape[0] * rgb.shape[1]
        if done >= pixels and count >= FEWEST_WHOLE:
            return
