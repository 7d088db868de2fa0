"""Segmenting one image of any size in bounded memory."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from mmtex.inference.stored_model import StoredModel
from mmtex.ops.resampling import interpolation_matrix
from mmtex.ops.resized_argmax import Resized, resized_argmax
from mmtex.ops.windows import Cut, windows

WHOLE_PIXELS = 2048 * 1024  # A larger input is cut into windows, even if the model sets none.


class Segmented(NamedTuple):
    """
    Attributes:
        mask: Each pixel's label.
        confidence: Its probability, from 0 to 255, if that was asked for.
        appearance: The mean of the backbone's last map, if the image was to be summarised.
    """

    mask: np.ndarray
    confidence: np.ndarray | None
    appearance: np.ndarray | None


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


def segment(
    model: StoredModel,
    sample: dict,
    size: Sequence[int],
    confidence: bool = False,
    summarise: bool = False,
) -> Segmented:
    """Predict at the height and width that the sample's image had."""
    appearances: list[np.ndarray] = []

    def note_appearance(backbone: Any, inputs: Any, maps: Sequence[Tensor]) -> None:
        if summarise:
            appearances.append(appearance_of(maps[-1]))

    (cuts, most_pixels), pixels = window_rule(model), sample["inputs"][0]
    with model.module.backbone.register_forward_hook(note_appearance):
        if pixels.numel() <= most_pixels or len(windows(pixels.shape, cuts)) == 1:
            maps = _whole(model, sample, size, confidence)
        else:
            maps = _by_windows(model, sample, cuts, confidence)
    if maps[0].shape != tuple(size):
        maps = [cv2.resize(x, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT) for x in maps]
    appearance = np.mean(appearances, 0) if appearances else None
    return Segmented(maps[0], maps[1] if confidence else None, appearance)


def appearance_of(maps: Tensor) -> np.ndarray:
    return maps.float().mean((0, 2, 3)).cpu().numpy()


def window_rule(model: StoredModel) -> tuple[list[Cut], int]:
    """How rows and columns are cut, and the most pixels that an input may have and stay whole."""
    if side := getattr(model.module, "window", None):
        return [Cut.at_most(side)] * 2, 0
    crop = getattr(model.module.data_preprocessor, "size", None) or (512, 512)
    return list(map(Cut.exactly, crop)), WHOLE_PIXELS


def _whole(
    model: StoredModel, sample: dict, size: Sequence[int], confidence: bool
) -> list[np.ndarray]:
    """The labels, and if asked their confidence. Logits are never held at a very large size."""
    network = model.module
    if getattr(network, "predicts_in_tiles", False):
        (view,) = network.views(**model.batch([sample]))
    else:
        if size[0] * size[1] > WHOLE_PIXELS:
            sample["data_samples"].set_metainfo({"ori_shape": sample["inputs"].shape[1:]})
        (output,) = network.predict(**model.batch([sample]))
        if network.out_channels == 1:  # Its "logits" are the foreground's probability.
            mask, chance = output.pred_sem_seg.data[0], output.seg_logits.data[0].float()
            chance = (255 * torch.where(mask > 0, chance, 1 - chance)).round()
            return [x.byte().cpu().numpy() for x in ([mask, chance] if confidence else [mask])]
        logits, like = output.seg_logits.data, torch.empty(0)
        matrices = (
            interpolation_matrix(*sides, network.align_corners, like)
            for sides in zip(logits.shape[1:], size, strict=True)
        )
        view = Resized(logits, *matrices)
    shape = len(view.down), len(view.across)
    sureness = view.logits.new_empty(shape, dtype=torch.uint8) if confidence else None
    labels = resized_argmax([view], _label_type(model), sureness)
    return [x.cpu().numpy() for x in (labels, sureness) if x is not None]


def _by_windows(
    model: StoredModel, sample: dict, cuts: Sequence[Cut], confidence: bool
) -> list[np.ndarray]:
    pixels, kind = sample["inputs"], type(sample["data_samples"])
    dtypes = [_label_type(model), torch.uint8] if confidence else [_label_type(model)]
    maps = [torch.empty(pixels.shape[1:], dtype=dtype).numpy() for dtype in dtypes]
    for read, kept in windows(pixels.shape[1:], cuts):
        part = pixels[:, read[0], read[1]]
        size = tuple(part.shape[1:])
        details = kind(metainfo={"ori_shape": size, "img_shape": size})
        found = _whole(model, {"inputs": part, "data_samples": details}, size, confidence)
        for whole, own in zip(maps, found, strict=True):
            whole[read][kept] = own[kept]
    return maps


def _label_type(model: StoredModel) -> torch.dtype:
    return torch.uint8 if len(model.classes) <= 256 else torch.int16
