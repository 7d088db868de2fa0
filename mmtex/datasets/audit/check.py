"""Finding what is wrong with a data set before a run depends on it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mmtex.datasets.audit.survey import ImageFacts, MaskFacts, survey_images, survey_masks
from mmtex.datasets.io import masks
from mmtex.errors import UserError


@dataclass
class DataReport:
    """
    Attributes:
        classes: Their names.
        counts: For each subset, how many images show each class.
        faults: What would stop a run, or make its score wrong.
        flaws: What a run can live with: empty classes, and copies across a published split.
    """

    classes: Sequence[str] = ()
    counts: dict[str, list[int]] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    flaws: list[str] = field(default_factory=list)


def check_datasets(subsets: Mapping[str, Any], allow_duplicates: bool = False) -> DataReport:
    """Read every file of the named data sets. One named ``train`` must share no image with others.

    A data set that is not made of ordinary local image files is passed over.
    """
    report = DataReport()
    trained: dict[str, str] = {}
    for name, dataset in sorted(subsets.items(), key=lambda item: item[0] != "train"):
        if not (parts := [part for part in _parts(dataset) if _reads_images(part)]):
            continue
        report.classes = report.classes or list(parts[0].metainfo.get("classes") or ())
        counts = Counter[int]()
        for part in parts:
            samples = [part.get_data_info(index) for index in range(len(part))]
            images = survey_images([sample["img_path"] for sample in samples])
            report.faults += [image for image in images if isinstance(image, str)]
            if not samples:
                report.faults.append(f"The {name} data in {part.data_root} has no images.")
            elif "seg_map_path" in samples[0]:
                counts += _check_masks(part, samples, images, report)
            elif isinstance(samples[0].get("gt_label"), int):
                counts += _check_labels(samples, report)
            official = allow_duplicates or getattr(part, "SOURCE", None)
            copies = report.flaws if official else report.faults
            for sample, image in zip(samples, images, strict=True):
                if isinstance(image, str):
                    continue
                if name == "train":
                    trained.setdefault(image.digest, sample["img_path"])
                elif image.digest in trained:
                    copies.append(
                        _copy_message(sample["img_path"], trained[image.digest], official)
                    )
        report.counts[name] = [counts[label] for label in range(len(report.classes))]
    _check_classes(report)
    return report


def _copy_message(tested: str, trained: str, allowed: object) -> str:
    advice = " Remove one, or set data_check.allow_duplicates=True." * (not allowed)
    return f"{tested} is the training image {trained} again, which flatters the score.{advice}"


def _parts(dataset: Any) -> Iterator[Any]:
    inner = getattr(dataset, "datasets", None) or [getattr(dataset, "dataset", None)]
    if inner[0] is None:
        yield dataset
    else:
        for item in inner:
            yield from _parts(item)


def _step(dataset: Any, name: str) -> Any:
    steps = getattr(getattr(dataset, "pipeline", None), "transforms", ())
    return next((step for step in steps if type(step).__name__ == name), None)


def _reads_images(dataset: Any) -> bool:
    reader = _step(dataset, "LoadImageFromFile")
    if reader is None or getattr(reader, "backend_args", None):
        return False
    if getattr(reader, "color_type", "color") != "color":
        return False
    return not len(dataset) or "://" not in str(dataset.get_data_info(0).get("img_path", "://"))


def _check_labels(samples: Sequence[dict[str, Any]], report: DataReport) -> Counter[int]:
    for sample in samples:
        if report.classes and not 0 <= sample["gt_label"] < len(report.classes):
            report.faults.append(
                f"{sample['img_path']} has the label {sample['gt_label']}, but the classes are 0 "
                f"to {len(report.classes) - 1}. Mend the list or the classes."
            )
    return Counter(sample["gt_label"] for sample in samples)


def _check_masks(
    dataset: Any,
    samples: Sequence[dict[str, Any]],
    images: Sequence[ImageFacts | str],
    report: DataReport,
) -> Counter[int]:
    first, classes, counts = samples[0], len(report.classes) or 255, Counter[int]()
    table = masks.label_table(first.get("reduce_zero_label", False), first.get("label_map"))
    found = survey_masks([x["seg_map_path"] for x in samples], classes, first.get("mask_palette"))
    reader = _step(dataset, "LoadAnnotations")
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
    return counts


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
        if name == "train" and len(counts) - len(empty) < 2 <= len(counts):
            report.faults.append(
                f"The training data shows fewer than two classes: {', '.join(empty[:5])} never "
                "occurs. If its masks hold 0 and 255, mmseg reads 255 as 'ignore': use "
                "mmtex.SegmentationFolder, which reads it as the foreground."
            )
        elif empty:
            report.flaws.append(
                f"The {name} data has no image of {len(empty)} classes: {', '.join(empty)}."
            )
