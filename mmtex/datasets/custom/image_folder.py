"""A user's own images, each of one class."""

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

from mmtex.datasets.audit.survey import fingerprints_of
from mmtex.datasets.custom.class_layouts import find_class_layout
from mmtex.datasets.custom.conventions import STAND_INS
from mmtex.datasets.custom.scaling import find_scaling, scaling_remarks
from mmtex.datasets.io.scaling import Scaling
from mmtex.datasets.io.tiff import with_pages
from mmtex.datasets.labelled_images import LabelledImages, Listing
from mmtex.datasets.splits import (
    FOLDS,
    Groups,
    MissingSubset,
    Sample,
    find_groups,
    fold_count,
    grouped_folds,
)
from mmtex.errors import UserError
from mmtex.wording import counted


class ImageFolder(LabelledImages):
    """Images whose folders, file names or a CSV file give their classes, as docs/own-data.md lists.

    All subsets share one class list. With nothing held out, split K holds out the K-th of five
    seeded, stratified folds, and the images of one object or scene stay in one fold.

    Args:
        classes: Their names and order, if not those that the folder has.
        hold_out: False trains on every image of such a folder, which leaves none to test on.
        groups: What names an object, as in `mmtex.datasets.splits.find_groups`.
        image_scaling: The fields of a `Scaling`. By default the training images decide.
        **options: Those of `LabelledImages`.

    Attributes:
        all_samples: The subset's images, or all if the folder has no subsets.
        has_own_test: Whether the folder has validation or test images.
    """

    reads_leave_out = True

    def __init__(
        self,
        classes: Sequence[str] | None = None,
        hold_out: bool = True,
        groups: str | None = None,
        image_scaling: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self.given_classes, self.hold_out, self.groups_setting = classes, hold_out, groups
        self.scaling = None if image_scaling is None else Scaling(**image_scaling)
        super().__init__(**options)

    def find_root(self, data_root: Path) -> Path:
        self._layout = find_class_layout(data_root)
        self._subsets = {image.subset for image in self._layout.images}
        self.has_own_test = bool(self._subsets - {"train"})
        self.split_count = FOLDS if self.hold_out and not self.has_own_test else 1
        return self._layout.root

    def get_data_info(self, idx: int) -> dict[str, Any]:
        return super().get_data_info(idx) | {"image_scaling": self.scaling}

    def list_images(self) -> Listing:
        classes, remarks = self._classes(), list(self._layout.remarks)
        self.all_samples, self._top = self._samples_of(self._own_subset(), classes)
        samples = training = self.all_samples
        if self.split_count > 1 and samples:
            training, held_out = self._hold_out(groups := self.find_groups())
            samples = training if self.training else held_out
            if groups.rule:
                remarks.append(f"held out from {groups}")
        elif "train" in self._subsets:
            training, _ = self._samples_of("train", classes)
        if self.scaling is None:
            self.scaling = find_scaling(self.root, [str(self.root / path) for path, _ in training])
            remarks += scaling_remarks(self.scaling)
        self._metainfo.update(layout=self._layout.name, image_scaling=self.scaling._asdict())
        return Listing(classes, samples, "; ".join(remarks))

    def find_groups(self) -> Groups:
        """Those of `all_samples`."""
        paths = [self.root / path for path, _ in self.all_samples]
        names = [path.relative_to(self._top).as_posix() for path in paths]
        samples = [(name, label) for name, (_, label) in zip(names, self.all_samples, strict=True)]
        by_folder = all(x.image.is_relative_to(x.top / x.name) for x in self._layout.images)
        setting = self.groups_setting or (None if by_folder else "none")
        return find_groups(samples, fingerprints_of(list(map(str, paths))), setting)

    def _classes(self) -> list[str]:
        found = self._layout.classes
        classes = found if self.given_classes is None else list(self.given_classes)
        if strangers := [name for name in found if name not in classes]:
            raise UserError(
                f"{self.root} has the class {strangers[0]!r}, which is not among the model's "
                f"{len(classes)}. Rename or remove its images."
            )
        return classes

    def _own_subset(self) -> str:
        if self.training and self.has_own_test and "train" not in self._subsets:
            found = " and ".join(sorted(self._subsets))
            raise MissingSubset(f"{self.root} has {found} images, but no train/.")
        if not (self.training or self.hold_out or self.has_own_test):
            raise MissingSubset(
                f"The model was fitted on every image of a folder, so {self.root} has none that "
                "is known to be unseen. Give a --data-root with other images in test/<class>/."
            )
        return next((name for name in STAND_INS[self.subset] if name in self._subsets), "train")

    def _samples_of(self, subset: str, classes: Sequence[str]) -> tuple[list[Sample], Path]:
        labels = {name: label for label, name in enumerate(classes)}
        own = [image for image in self._layout.images if image.subset == subset]
        samples = [
            (page.relative_to(self.root).as_posix(), labels[image.name])
            for image in sorted(own, key=lambda image: labels[image.name])
            for page in with_pages([image.image])
        ]
        return samples, own[0].top if own else self.root

    def _hold_out(self, groups: Groups) -> tuple[list[Sample], list[Sample]]:
        samples, numbers = self.all_samples, groups.numbers.tolist()
        # Stored runs rely on "identical" always dealing five folds.
        if self.groups_setting != "identical":
            self.split_count = fold_count([label for _, label in samples], numbers, FOLDS)
        if self.split > self.split_count or self.split_count < 2:
            raise UserError(
                f"There is no split {self.split} of {self.root}: no class has more than "
                f"{counted(self.split_count, 'object')} to hold out in turn."
            )
        held = grouped_folds(samples, numbers, self.split_count) == self.split - 1
        return list(compress(samples, ~held)), list(compress(samples, held))
