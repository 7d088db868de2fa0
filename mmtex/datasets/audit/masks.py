"""Checking a segmenter's masks or shapes against its images and its classes."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mmtex.datasets.audit.contents import pipeline_step
from mmtex.datasets.audit.survey import ImageFacts, MaskFacts, survey_masks
from mmtex.datasets.io.legend import MaskReader
from mmtex.datasets.io.masks import IGNORE, needs_turning
from mmtex.datasets.io.tiff import file_and_page
from mmtex.errors import UserError


@dataclass
class LabelCheck:
    """
    Attributes:
        shown: For each image, the labels in it.
        digests: For each, one of its labels' content.
        faults: One line for each file, or for each kind of fault that many files share.
    """

    shown: list[set[int]] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def check_shapes(
    samples: Sequence[dict[str, Any]], images: Sequence[ImageFacts | str]
) -> LabelCheck:
    """Nothing is drawn: the shapes were checked as they were read."""
    check = LabelCheck()
    for sample, image in zip(samples, images, strict=True):
        drawing, labels = sample["drawing"], sample["shape_labels"]
        check.shown.append(
            {sample["background"], *(labels[shape.name] for shape in drawing.shapes)}
        )
        content = ascii([sample["background"], drawing]).encode()
        check.digests.append(hashlib.sha256(content).hexdigest()[:16])
        if drawing.size and isinstance(image, ImageFacts):
            name = f"The drawing of {sample['img_path']} in {sample['seg_map_path']}"
            try:
                needs_turning(name, drawing.size, image.shape, image.orientation, "upright")
            except UserError as error:
                check.faults.append(str(error))
    return check


def check_masks(
    dataset: Any,
    samples: Sequence[dict[str, Any]],
    images: Sequence[ImageFacts | str],
    classes: int,
    ignored: int,
) -> LabelCheck:
    """``ignored`` is the label that the model leaves out of its loss."""
    check, reader = LabelCheck(), MaskReader({**samples[0], "class_count": classes})
    loader = pipeline_step(dataset, "LoadAnnotations")
    is_stock = loader is not None and not type(loader).__module__.startswith("mmtex.")
    holders, strays = list[str](), dict[str, None]()
    found = survey_masks([sample["seg_map_path"] for sample in samples])
    for sample, image, mask in zip(samples, images, found, strict=True):
        path = sample["seg_map_path"]
        if isinstance(mask, str):
            missing = f"{sample['img_path']} has no mask. Add {path}, or remove the image."
            check.faults.append(mask if file_and_page(path)[0].exists() else missing)
            check.digests.append("")
            continue
        shades = mask.areas(classes)
        labels = [reader.label(shade, mask.mode) for shade in shades]
        check.shown.append({label for label in labels if label is not None})
        check.digests.append(f"{mask.digest} {labels}")
        if own := reader.strays(shades, mask.mode, ignored):
            holders.append(path)
            strays |= dict.fromkeys(own)
        try:
            if isinstance(image, ImageFacts):
                _check_fit(sample, image, mask, is_stock)
        except UserError as error:
            check.faults.append(str(error))
    if holders and ignored != IGNORE and any(IGNORE in labels for labels in check.shown):
        check.faults.append(
            f"The model's heads have ignore_index={ignored}, but the data gives them 255 for "
            "pixels to ignore. Set ignore_index in the data set alone, and leave the heads' at 255."
        )
    elif holders:
        check.faults.append(reader.complaint(holders, list(strays)))
    return check


def _check_fit(sample: dict[str, Any], image: ImageFacts, mask: MaskFacts, is_stock: bool) -> None:
    path, orientation = sample["seg_map_path"], 1 if mask.turned else image.orientation
    setting = sample.get("mask_orientation")
    turns = needs_turning(path, mask.shape, image.shape, orientation, setting)
    if is_stock and (turns or not mask.is_plain):
        raise UserError(
            f"mmseg's LoadAnnotations would misread {path}. Use mmtex.LoadImageFromFile and "
            "mmtex.LoadAnnotations in the pipelines."
        )
