"""Segmenting one image of any size in bounded memory."""

from collections.abc import Sequence
from itertools import pairwise, product

import cv2
import numpy as np
import torch

from mmtex.inference.stored_model import StoredModel
from mmtex.ops.resampling import interpolation_matrix
from mmtex.ops.resized_argmax import Resized, resized_argmax

WHOLE_PIXELS = 2048 * 1024  # A larger input is cut into windows.
BATCH_PIXELS = 512 * 512


def prepare_for_segmenting(model: StoredModel, image: np.ndarray, scale: float | None) -> dict:
    """RGB pixels -> a sample, resized by ``scale`` or else as in testing."""
    if scale is None:
        return model.prepare(image)
    height, width = image.shape[:2]
    if scale != 1:
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        image = cv2.resize(image, size, interpolation=method)
    sample = model.prepare(image, resize=False)
    sample["data_samples"].set_metainfo({"ori_shape": (height, width)})
    return sample


def segment(model: StoredModel, sample: dict, size: Sequence[int]) -> np.ndarray:
    """Each pixel's label, at the height and width that the sample's image had."""
    height, width = size
    pixels = sample["inputs"]
    in_tiles = getattr(model.module, "predicts_in_tiles", False)
    if pixels[0].numel() <= WHOLE_PIXELS and (in_tiles or height * width <= WHOLE_PIXELS):
        return _labels(model, [sample])[0]
    if pixels[0].numel() <= WHOLE_PIXELS and model.module.out_channels > 1:
        return _enlarged(model, sample, (height, width))
    labels = _by_windows(model, sample)
    return cv2.resize(labels, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


def _labels(model: StoredModel, samples: list[dict]) -> list[np.ndarray]:
    batch = model.batch(samples)
    dtype = _label_type(model)
    if getattr(model.module, "predicts_in_tiles", False):
        masks = [resized_argmax([view], dtype) for view in model.module.views(**batch)]
    else:
        masks = [x.pred_sem_seg.data[0].to(dtype) for x in model.module.predict(**batch)]
    return [mask.cpu().numpy() for mask in masks]


def _enlarged(model: StoredModel, sample: dict, size: tuple[int, int]) -> np.ndarray:
    """What mmseg predicts at that size, without holding the logits at it."""
    sample["data_samples"].set_metainfo({"ori_shape": sample["inputs"].shape[1:]})
    logits = model.module.predict(**model.batch([sample]))[0].seg_logits.data
    matrices = (
        interpolation_matrix(*sides, model.module.align_corners, logits)
        for sides in zip(logits.shape[1:], size, strict=True)
    )
    return resized_argmax([Resized(logits, *matrices)], _label_type(model)).cpu().numpy()


def _label_type(model: StoredModel) -> torch.dtype:
    return torch.uint8 if len(model.classes) <= 256 else torch.int16


def _by_windows(model: StoredModel, sample: dict) -> np.ndarray:
    """Windows have the size of the training crops. Each gives only what is far from its cuts."""
    pixels, kind = sample["inputs"], type(sample["data_samples"])
    crop = getattr(model.module.data_preprocessor, "size", None) or (512, 512)
    size = tuple(min(side, length) for side, length in zip(crop, pixels.shape[1:], strict=True))
    windows = list(product(*map(_spans, pixels.shape[1:], size)))
    labels = torch.empty(pixels.shape[1:], dtype=_label_type(model)).numpy()
    count = max(BATCH_PIXELS // (size[0] * size[1]), 1)
    for start in range(0, len(windows), count):
        batch = windows[start : start + count]
        samples = [
            {
                "inputs": pixels[:, top : top + size[0], left : left + size[1]],
                "data_samples": kind(metainfo={"ori_shape": size, "img_shape": size}),
            }
            for (top, _), (left, _) in batch
        ]
        for ((top, rows), (left, columns)), mask in zip(
            batch, _labels(model, samples), strict=True
        ):
            labels[top : top + size[0], left : left + size[1]][rows, columns] = mask[rows, columns]
    return labels


def _spans(length: int, window: int) -> list[tuple[int, slice]]:
    """Where each window starts, and the part of it that is kept."""
    starts = [*range(0, length - window, max(window * 3 // 4, 1)), length - window]
    cuts = [0, *((a + window + b) // 2 for a, b in pairwise(starts)), length]
    return [(at, slice(cuts[n] - at, cuts[n + 1] - at)) for n, at in enumerate(starts)]
