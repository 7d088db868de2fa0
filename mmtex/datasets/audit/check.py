"""Finding what is wrong with a data set before a run depends on it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mmtex.datasets.audit.contents import Contents, contents_of, pipeline_step, reads_image_files
from mmtex.datasets.audit.leaks import find_trained
from mmtex.datasets.audit.masks import LabelCheck, check_masks, check_shapes
from mmtex.datasets.audit.survey import ImageFacts, survey_images
from mmtex.datasets.io.masks import IGNORE
from mmtex.datasets.io.scaling import Scaling, chosen_bands, to_8_bit_rgb
from mmtex.datasets.wrappers import leaf_datasets, samples_of
from mmtex.errors import UserError
from mmtex.fingerprints import find_copies
from mmtex.wording import counted, some_of


@dataclass
class DataReport:
    """
    Attributes:
        classes: Their names.
        counts: For each subset, how many images show each class.
        faults: What would stop a run, or make its score wrong.
        warnings: What a run can live with: empty classes, and copies across a published split.
        reading: How a folder of your own was read, and what of it was left out.
        copies: The training images of your own folder that a held-out subset has too.
        copies_file: Where `check_data` has listed those, as a ``leave_out.txt``.
        picture: Where `check_data` has drawn a few images with their labels.
        shown: For each subset, the labels in each image.
        contents: Each subset's images and labels, by content.
    """

    classes: Sequence[str] = ()
    counts: dict[str, list[int]] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    reading: list[str] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)
    copies_file: Path | None = field(default=None, compare=False)
    picture: Path | None = field(default=None, compare=False)
    shown: dict[str, list[set[int]]] = field(default_factory=dict, compare=False, repr=False)
    contents: dict[str, Contents] = field(default_factory=dict, compare=False, repr=False)


def check_datasets(
    subsets: Mapping[str, Any], allow_duplicates: bool = False, ignore_index: int = IGNORE
) -> DataReport:
    """Read every file of the named data sets. One that is not of local image files is passed over.

    Args:
        subsets: One named ``train`` must share no image with the others.
        allow_duplicates: Only warn if it does.
        ignore_index: The label that a segmenter leaves out of its loss.
    """
    report = DataReport()
    for name, dataset in subsets.items():
        _check_subset(name, dataset, ignore_index, report)
    if "train" in report.contents:
        for name in [name for name in report.contents if name != "train"]:
            _check_copies(name, subsets["train"], allow_duplicates, report)
    _check_classes(subsets, report)
    report.faults = _merged(report.faults)
    return report


def _check_subset(name: str, dataset: Any, ignore_index: int, report: DataReport) -> None:
    parts = [part for part in leaf_datasets(dataset) if reads_image_files(part)]
    if not parts:
        return
    report.classes = report.classes or list(parts[0].metainfo.get("classes") or ())
    report.shown[name], paths, images, labels = [], [], [], []
    for part in parts:
        samples = samples_of(part)
        paths += [sample["img_path"] for sample in samples]
        images += (found := survey_images([sample["img_path"] for sample in samples]))
        report.faults += _image_faults(part, samples, found)
        if not samples:
            report.faults.append(f"The {name} data in {part.data_root} has no images.")
            continue
        if "drawing" in samples[0]:
            check = check_shapes(samples, found)
        elif "seg_map_path" in samples[0]:
            check = check_masks(part, samples, found, len(report.classes) or IGNORE, ignore_index)
        else:
            check = _check_labels(samples, len(report.classes))
        report.shown[name] += check.shown
        report.faults += check.faults
        labels += check.digests
        for note in (part.metainfo.get(key) for key in ("layout", "caveat")):
            report.reading += [x for x in (note or "").split("; ") if x and x not in report.reading]
    counts = Counter(label for labels in report.shown[name] for label in labels)
    report.counts[name] = [counts[label] for label in range(len(report.classes))]
    report.contents[name] = contents_of(dataset, paths, images, labels)


def _image_faults(
    dataset: Any, samples: Sequence[dict[str, Any]], images: Sequence[ImageFacts | str]
) -> Iterator[str]:
    longest = _shortest_long_side(dataset)
    for sample, image in zip(samples, images, strict=True):
        if isinstance(image, str):
            yield image
            continue
        path, scaling = sample["img_path"], sample.get("image_scaling") or Scaling()
        if min(image.shape) * longest / max(image.shape) < 0.5:
            yield (
                f"{path} is {image.shape[1]} x {image.shape[0]}, so resizing it for the model "
                "would leave it no pixels across. Cut it into shorter pieces, or remove it."
            )
        try:
            used = chosen_bands(image.bands, scaling.bands, path)
            if image.ranges:  # Scaling its extremes fails exactly if scaling all of it would.
                extremes = np.array([[image.ranges[band] for band in used]]).swapaxes(1, 2)
                to_8_bit_rgb(extremes.astype(float if image.floats else int), scaling, path)
        except UserError as error:
            yield str(error)


def _shortest_long_side(dataset: Any) -> float:
    """The least length to which a resize that keeps proportions may bring an image's long side."""
    lengths = [math.inf]
    for step in filter(None, (pipeline_step(dataset, name) for name in ("Resize", "RandomResize"))):
        if getattr(step, "resize", step).keep_ratio and step.scale is not None:
            least_ratio = min(getattr(step, "ratio_range", None) or [1])
            lengths.append(least_ratio * np.atleast_2d(step.scale).max(1).min())
    return min(lengths)


def _merged(faults: Sequence[str]) -> list[str]:
    """A stray value that the masks of several subsets hold is one fault."""
    kinds: dict[str, str] = {}
    for fault in faults:
        kinds.setdefault(fault.rpartition(" holds the ")[2], fault)
    return list(kinds.values())


def _check_copies(name: str, dataset: Any, allowed: bool, report: DataReport) -> None:
    tested, trained = report.contents[name], report.contents["train"]
    copies = find_trained(tested, trained.as_training_set())
    found = [
        f"{path} is the training image {trained.paths[row]} again, which flatters the score."
        for path, row in copies.pairs
    ]
    if allowed or copies.published:
        report.warnings += found
    elif found and getattr(dataset, "reads_leave_out", False):
        is_copy = find_copies(trained.images, tested.images) >= 0
        report.copies += [path for path, copy in zip(trained.paths, is_copy, strict=True) if copy]
        report.faults.append(
            f"{found[0]} In all, training has {counted(len(found), f'{name} image')}. Remove the "
            "copies, or list them in leave_out.txt in the data's folder: `mmtex data check` writes "
            "that list. data_check.allow_duplicates=True would keep them."
        )
    else:
        report.faults += [
            f"{x} Remove one, or set data_check.allow_duplicates=True." for x in found
        ]


def _check_labels(samples: Sequence[dict[str, Any]], classes: int) -> LabelCheck:
    check = LabelCheck()
    for sample in samples:
        label = sample.get("gt_label")
        check.shown.append({label} if isinstance(label, int) else set())
        check.digests.append(str(label))
        if isinstance(label, int) and classes and label not in range(classes):
            check.faults.append(
                f"{sample['img_path']} has the label {label}, but the classes are 0 to "
                f"{classes - 1}. Correct the list, or add the class."
            )
    return check


def _check_classes(subsets: Mapping[str, Any], report: DataReport) -> None:
    if not report.classes or report.faults or not any(map(any, report.counts.values())):
        return
    for name, counts in report.counts.items():
        empty = [label for label, count in zip(report.classes, counts, strict=True) if not count]
        if not empty:
            continue
        leaves = leaf_datasets(subsets[name])
        if name == "train" and any(getattr(x, "must_show_every_class", False) for x in leaves):
            report.faults.append(_no_pixels_message(empty, report))
        elif name == "train" and len(counts) - len(empty) < 2:
            report.faults.append(
                f"The training data shows fewer than two classes: {some_of(empty)} never "
                "occurs. If its masks hold 0 and 255, mmseg reads 255 as 'ignore': use "
                "mmtex.SegmentationFolder, which reads it as the foreground."
            )
        else:
            report.warnings.append(
                f"The {name} data has no image of {counted(len(empty), 'class')}: "
                f"{', '.join(empty)}."
            )


def _no_pixels_message(empty: Sequence[str], report: DataReport) -> str:
    message = f"No training image has a pixel of {some_of([repr(name) for name in empty])}. "
    if any(IGNORE in labels for labels in report.shown["train"]):
        message += (
            f"The masks do hold 255, which means 'ignore'. If it is that class, write "
            f"'{empty[0]} = 255' in classes.txt. Otherwise label"
        )
    else:
        message += "Check that classes.txt has no header, and gives each class its value. Or label"
    return f"{message} some, or remove the class from the list."
