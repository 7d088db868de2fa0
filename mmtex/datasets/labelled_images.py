"""What all classification data sets share."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from mmpretrain.datasets import BaseDataset

from mmtex.datasets.io.folders import image_files, subfolders
from mmtex.datasets.io.tiff import file_and_page
from mmtex.datasets.public.sources import find_dataset
from mmtex.datasets.splits import Sample
from mmtex.errors import UserError


class Listing(NamedTuple):
    """
    Attributes:
        classes: Their names, by label.
        samples: Each image's path under the data root, and its label.
        caveat: What a run should say about them when it starts.
    """

    classes: Sequence[str]
    samples: Sequence[Sample]
    caveat: str = ""


class LabelledImages(BaseDataset):
    """One side of one split of a data set. A subclass says which images are on it.

    Args:
        data_root: The data set's own folder.
        subset: ``train``, ``val`` or ``test``. Where there are only two, ``val`` means ``test``.
        split: Which of the protocol's splits, from 1.
        **options: Those of mmpretrain's data sets, such as ``pipeline``.
    """

    SOURCE: ClassVar[str | None] = None  # Its name in `mmtex.datasets.public.sources`.
    split_count = 1

    def __init__(self, data_root: str, subset: str, split: int = 1, **options: Any) -> None:
        if subset not in ("train", "val", "test"):
            raise UserError(f"A data set's subset must be train, val or test, not {subset!r}.")
        self.root = self.find_root(Path(data_root).expanduser())
        self.subset, self.training, self.split = subset, subset == "train", split
        if not 1 <= split <= self.split_count:
            raise UserError(
                f"There is no split {split}: {type(self).__name__} in {data_root} has "
                f"{f'splits 1 to {self.split_count}' if self.split_count > 1 else 'only one'}."
            )
        super().__init__(ann_file="", data_root=str(self.root), **options)

    @property
    def benchmark(self) -> str | None:
        """The published split that this is a side of. Copies within one are only reported."""
        return f"{self.SOURCE}, split {self.split}" if self.SOURCE else None

    def find_root(self, data_root: Path) -> Path:
        return find_dataset(self.SOURCE, data_root) if self.SOURCE else data_root

    def list_images(self) -> Listing:
        raise NotImplementedError

    def load_data_list(self) -> list[dict[str, Any]]:
        classes, samples, caveat = self.list_images()
        samples, absent = self._without_absent_classes(samples)
        if not samples:
            side = "training" if self.training else "test"
            raise UserError(f"{self.root} holds no {side} images for split {self.split}.")
        if absent:
            caveat = f"INCOMPLETE: only {len(classes) - absent} of the classes have images here"
        named = self._metainfo.setdefault("classes", tuple(classes))
        if len(named) != len(classes):
            raise UserError(f"{len(named)} classes are named, but {self.root} has {len(classes)}.")
        self._metainfo["caveat"] = caveat
        return [{"img_path": str(self.root / path), "gt_label": label} for path, label in samples]

    def _without_absent_classes(self, samples: Sequence[Sample]) -> tuple[list[Sample], int]:
        """A copy may hold only some classes' folders, and says so. Any other gap is refused."""

        @cache
        def names_in(folder: str) -> frozenset[str] | None:
            path = self.root / folder
            return frozenset(os.listdir(path)) if path.is_dir() else None  # noqa: PTH208

        places = [path.rpartition("/") for path, _ in samples]
        present = {
            label
            for (folder, _, _), (_, label) in zip(places, samples, strict=True)
            if names_in(folder) is not None
        }
        missing = [
            path
            for (folder, _, name), (path, label) in zip(places, samples, strict=True)
            if (label in present or not present)
            and name not in (names_in(folder) or ())
            and not file_and_page(self.root / path)[0].exists()
        ]
        if missing:
            raise UserError(
                f"{self.root / missing[0]} is listed but missing, like {len(missing)} of the "
                f"{len(samples)} images in all. Complete the data, or check --data-root."
            )
        absent = len({label for _, label in samples} - present)
        return [sample for sample in samples if sample[1] in present], absent


def list_class_folders(
    root: Path, inside: str = "", classes: Sequence[str] | None = None
) -> Listing:
    """The images under ``root/inside/<class>``."""
    if classes is None:
        classes = [folder.name for folder in subfolders(root / inside)]
    samples = [
        (path.relative_to(root).as_posix(), label)
        for label, name in enumerate(classes)
        for path in image_files(root / inside / name)
    ]
    return Listing(classes, samples)


def count_caveat(found: int, published: int) -> str:
    if found == published:
        return ""
    return f"NOT THE PUBLISHED SET: {found} images in all, not {published}"


def labelled_by_folder(paths: Sequence[str], classes: Sequence[str], source: Path) -> list[Sample]:
    labels = {name: label for label, name in enumerate(classes)}
    try:
        return [(path, labels[path.split("/")[-2]]) for path in paths]
    except (KeyError, IndexError) as error:
        raise UserError(f"A list in {source} names an unknown class: {error}.") from None
