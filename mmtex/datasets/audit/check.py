"""Finding what is wrong with a data set before a run depends on it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mmtex.datasets.audit.contents import Contents, contents_of, pipeline_step, reads_image_files
from mmtex.datasets.audit.leaks import find_trained
from mmtex.datasets.audit.survey import ImageFacts, MaskFacts, survey_images, survey_masks
from mmtex.datasets.io import masks
from mmtex.datasets.wrappers import leaf_datasets, samples_of
from mmtex.errors import UserError
from mmtex.wording import counted


@dataclass
class DataReport:
    """
    Attributes:
        classes: Their names.
        counts: For each subset, how many images show each class.
        faults: What would stop a run, or make its score wrong.
        warnings: What a run can live with: empty classes, and copies across a published split.
        contents: Each subset's images and labels, by content.
    """

    classes: Sequence[str] = ()
    counts: dict[str, list[int]] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    contents: dict[str, Contents] = field(default_factory=dict, compare=False, repr=False)


def check_datasets(subsets: Mapping[str, Any], allow_duplicates: bool = False) -> DataReport:
    """Read every file of the named data sets. One named ``train`` must share no image with others.

    A data set that is not made of ordinary local image files is passed over.
    """
    report = DataReport()
    for name, dataset in subsets.items():
        _check_subset(name, dataset, report)
    if "train" in report.contents:
        for name in report.contents.keys() - {"train"}:
            _check_copies(report.contents[name], report.contents["train"], allow_duplicates, report)
    _check_classes(report)
    return report


def _check_subset(name: str, dataset: Any, report: DataReport) -> None:
    parts = [part for part in leaf_datasets(dataset) if reads_image_files(part)]
    if not parts:
        return
    report.classes = report.classes or list(parts[0].metainfo.get("classes") or ())
    counts, paths, images, labels = Counter[int](), [], [], []
    for part in parts:
        samples = samples_of(part)
        paths += [sample["img_path"] for sample in samples]
        found = survey_images([sample["img_path"] for sample in samples])
        images += found
        report.faults += [image for image in found if isinstance(image, str)]
        if not samples:
            report.faults.append(f"The {name} data in {part.data_root} has no images.")
        elif "seg_map_path" in samples[0]:
            labels += _check_masks(part, samples, found, counts, report)
        else:
            labels += _check_labels(samples, counts, report)
    report.counts[name] = [counts[label] for label in range(len(report.classes))]
    report.contents[name] = contents_of(dataset, paths, images, labels)


def _check_copies(tested: Contents, trained: Contents, allowed: bool, report: DataReport) -> None:
    copies = find_trained(tested, trained.as_training_set())
    for path, row in copies.pairs:
        message = (
            f"{path} is the training image {trained.paths[row]} again, which flatters the score."
        )
        if allowed or copies.published:
            report.warnings.append(message)
        else:
            report.faults.append(f"{message} Remove one, or set data_check.allow_duplicates=True.")


def _check_labels(
    samples: Sequence[dict[str, Any]], counts: Counter[int], report: DataReport
) -> list[str]:
    """Count a classifier's labels, and return them as text."""
    for sample in samples:
        if isinstance(label := sample.get("gt_label"), int):
            counts[label] += 1
            if report.classes and label not in range(len(report.classes)):
                report.faults.append(
                    f"{sample['img_path']} has the label {label}, but the classes are 0 to "
                    f"{len(report.classes) - 1}. Correct the list, or add the class."
                )
    return [str(sample.get("gt_label")) for sample in samples]


def _check_masks(
    dataset: Any,
    samples: Sequence[dict[str, Any]],
    images: Sequence[ImageFacts | str],
    counts: Counter[int],
    report: DataReport,
) -> list[str]:
    """Count the classes in a segmenter's masks, and return each mask's digest."""
    first, classes = samples[0], len(report.classes) or 255
    table = masks.label_table(first.get("reduce_zero_label", False), first.get("label_map"))
    found = survey_masks([x["seg_map_path"] for x in samples], classes, first.get("mask_palette"))
    reader = pipeline_step(dataset, "LoadAnnotations")
    is_stock = reader is not None and not type(reader).__module__.startswith("mmtex.")
    for sample, image, mask in zip(samples, images, found, strict=True):
        path = sample["seg_map_path"]
        try:
            if isinstance(mask, str):
                missing = f"{sample['img_path']} has no mask. Add {path}, or remove the image."
                raise UserError(mask if Path(path).exists() else missing)
            masks.check_labels(
                path, mask.values, table, classes, getattr(dataset, "ignore_index", 255)
            )
            counts.update(set(table[list(mask.values)].tolist()))
            if not isinstance(image, str):
                _check_fit(sample, image, mask, is_stock)
        except UserError as error:
            report.faults.append(str(error))
    return ["" if isinstance(mask, str) else mask.digest for mask in found]


def _check_fit(sample: dict[str, Any], image: ImageFacts, mask: MaskFacts, is_stock: bool) -> None:
    path, orientation = sample["seg_map_path"], 1 if mask.turned else image.orientation
    setting = sample.get("mask_orientation")
    turns = masks.needs_turning(path, mask.shape, image.shape, orientation, setting)
    if is_stock and (turns or mask.turned or mask.mode in ("RGB", "RGBA", "LA")):
        raise UserError(
            f"mmseg's LoadAnnotations would misread {path}. Use mmtex.LoadImageFromFile and "
            "mmtex.LoadAnnotations in the pipelines."
        )


def _check_classes(report: DataReport) -> None:
    if not report.classes or report.faults or not any(map(any, report.counts.values())):
        return
    for name, counts in report.counts.items():
        empty = [label for label, count in zip(report.classes, counts, strict=True) if not count]
        if name == "train" and empty and len(counts) - len(empty) < 2:
            report.faults.append(
                f"The training data shows fewer than two classes: {', '.join(empty[:5])} never "
                "occurs. If its masks hold 0 and 255, mmseg reads 255 as 'ignore': use "
                "mmtex.SegmentationFolder, which reads it as the foreground."
            )
        elif empty:
            report.warnings.append(
                f"The {name} data has no image of {counted(len(empty), 'class')}: "
                f"{', '.join(empty)}."
            )
