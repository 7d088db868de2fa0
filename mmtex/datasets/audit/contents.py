"""What a built data set holds, by content and not by name."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mmtex import fingerprints
from mmtex.checkpoints.provenance import TrainingSet
from mmtex.datasets.audit.survey import ImageFacts, survey_images
from mmtex.datasets.wrappers import leaf_datasets, samples_of

# The classes of mmseg and mmpretrain that read anybody's files. Their others are benchmarks.
_GENERIC = ("BaseDataset", "BaseSegDataset", "CustomDataset", "MultiLabelDataset")


@dataclass(frozen=True, eq=False)
class Contents:
    """
    Attributes:
        paths: The images' files.
        images: Their fingerprints.
        labels: For each, its class's name or the digest of its mask.
        benchmark: The published split that they are a side of, if any.
    """

    paths: Sequence[str]
    images: np.ndarray
    labels: Sequence[str]
    benchmark: str | None

    @property
    def digest(self) -> str:
        """It changes with any image or label, but not with their names or their order."""
        pairs = sorted(zip(fingerprints.digests_of(self.images), self.labels, strict=True))
        return hashlib.sha256(ascii(pairs).encode()).hexdigest()[:24]

    @property
    def ordered_digest(self) -> str:
        """It also changes with their order, for records that know images by their place."""
        return hashlib.sha256(self.digest.encode() + self.images.tobytes()).hexdigest()[:24]

    def as_training_set(self) -> TrainingSet:
        return TrainingSet(self.images, self.digest, self.benchmark)


def unlabelled_contents(dataset: Any) -> Contents:
    """The images that can be read, without their labels."""
    leaves = [leaf for leaf in leaf_datasets(dataset) if reads_image_files(leaf)]
    paths = [sample["img_path"] for leaf in leaves for sample in samples_of(leaf)]
    return contents_of(dataset, paths, survey_images(paths), [""] * len(paths))


def contents_of(
    dataset: Any, paths: Sequence[str], images: Sequence[ImageFacts | str], labels: Sequence[str]
) -> Contents:
    rows = {row: x.fingerprint for row, x in enumerate(images) if isinstance(x, ImageFacts)}
    return Contents(
        [paths[row] for row in rows],
        fingerprints.stacked([bytes.fromhex(text) for text in rows.values()]),
        [labels[row] for row in rows],
        _benchmark(dataset),
    )


def pipeline_step(dataset: Any, name: str) -> Any:
    steps = getattr(getattr(dataset, "pipeline", None), "transforms", ())
    return next((step for step in steps if type(step).__name__ == name), None)


def reads_image_files(dataset: Any) -> bool:
    """Whether it is made of ordinary local images."""
    reader = pipeline_step(dataset, "LoadImageFromFile")
    if reader is None or getattr(reader, "backend_args", None):
        return False
    if getattr(reader, "color_type", "color") != "color":
        return False
    return not len(dataset) or "://" not in str(dataset.get_data_info(0).get("img_path", "://"))


def _benchmark(dataset: Any) -> str | None:
    names = set()
    for leaf in leaf_datasets(dataset):
        kind = type(leaf)
        is_upstreams = kind.__module__.startswith(("mmseg.", "mmpretrain."))
        is_published = is_upstreams and kind.__name__ not in _GENERIC
        names.add(getattr(leaf, "benchmark", kind.__name__ if is_published else None))
    return names.pop() if len(names) == 1 else None
