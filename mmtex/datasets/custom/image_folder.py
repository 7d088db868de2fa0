"""A user's own images, in one folder for each class."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmtex.datasets.audit.survey import fingerprints_of
from mmtex.datasets.io.folders import STAND_INS, image_files, subfolders, subset_folders, unwrap
from mmtex.datasets.labelled_images import LabelledImages, Listing, Sample, list_class_folders
from mmtex.datasets.splits import Groups, find_groups, fold_count, grouped_folds
from mmtex.errors import UserError
from mmtex.wording import counted

FOLDS = 5


class ImageFolder(LabelledImages):
    """``<class>/*``, or ``train/<class>/*`` with ``val/<class>/*``, ``test/<class>/*`` or both.

    All subsets share one class list. With nothing held out, split K holds out the K-th of five
    seeded, stratified folds, and the images of one object or scene stay in one fold.

    Args:
        classes: Their names and order, if not those of the folders.
        hold_out: False trains on every image of such a folder, which leaves none to test on.
        groups: What names an object, as in `mmtex.datasets.splits.find_groups`.
        **options: Those of `LabelledImages`.
    """

    def __init__(
        self,
        classes: Sequence[str] | None = None,
        hold_out: bool = True,
        groups: str | None = None,
        **options: Any,
    ) -> None:
        self.given_classes, self.hold_out = classes, hold_out
        self.groups_setting = groups
        super().__init__(**options)

    def find_root(self, data_root: Path) -> Path:
        for root in unwrap(data_root):
            self.subsets = {k: x for k, x in subset_folders(root).items() if subfolders(x)}
            # One class may well be called "train" or "test".
            if len(self.subsets) > 1 or (self.subsets and len(subfolders(root)) == 1):
                break
            self.subsets = {}
            if len(subfolders(root)) > 1:
                break
        else:
            found = "has fewer than two class folders" if data_root.is_dir() else "is not a folder"
            raise UserError(
                f"{data_root} {found}. Point --data-root at a folder that holds <class>/*, or "
                "train/<class>/* and val/<class>/*."
            )
        self.has_own_test = bool(self.subsets.keys() - {"train"})
        self.split_count = FOLDS if self.hold_out and not self.has_own_test else 1
        return root

    def list_images(self) -> Listing:
        tops = list(self.subsets.values()) or [self.root]
        found = sorted({folder.name for top in tops for folder in subfolders(top)})
        classes = found if self.given_classes is None else list(self.given_classes)
        if strangers := [name for name in found if name not in classes]:
            raise UserError(
                f"{self.root} has the class {strangers[0]!r}, which is not among the model's "
                f"{len(classes)}. Rename or remove its folder."
            )
        if self.training and self.subsets and "train" not in self.subsets:
            raise UserError(f"{self.root} has {' and '.join(self.subsets)} images, but no train/.")
        if not (self.training or self.hold_out or self.has_own_test):
            raise UserError(
                f"The model was fitted on every image of a folder, so {self.root} has none that "
                "is known to be unseen. Give a --data-root with other images in test/<class>/."
            )
        order = STAND_INS[self.subset]
        top = next((self.subsets[name] for name in order if name in self.subsets), tops[0])
        inside = "" if top == self.root else top.name
        samples = list_class_folders(self.root, inside, classes).samples
        loose = len(image_files(top)) - len(samples)
        remarks = [f"{loose} images outside the class folders are left out"] if loose else []
        self.top, self.all_samples = top, samples
        if self.split_count > 1 and samples:
            samples = self._own_fold(groups := self.find_groups())
            remarks += [f"held out from {groups}"] if groups.rule else []
        return Listing(classes, samples, "; ".join(remarks))

    def find_groups(self) -> Groups:
        """Those of `all_samples`: the subset's images, or all if the folder has no subsets."""
        paths = [self.root / path for path, _ in self.all_samples]
        names = [path.relative_to(self.top).as_posix() for path in paths]
        samples = [(name, label) for name, (_, label) in zip(names, self.all_samples, strict=True)]
        return find_groups(samples, fingerprints_of(list(map(str, paths))), self.groups_setting)

    def _own_fold(self, groups: Groups) -> list[Sample]:
        samples, numbers = self.all_samples, groups.numbers.tolist()
        if (
            self.groups_setting != "identical"
        ):  # That always dealt five, and stored runs rely on it.
            self.split_count = fold_count([label for _, label in samples], numbers, FOLDS)
        if self.split > self.split_count or self.split_count < 2:
            raise UserError(
                f"There is no split {self.split} of {self.root}: no class has more than "
                f"{counted(self.split_count, 'object')} to hold out in turn."
            )
        held_out = grouped_folds(samples, numbers, self.split_count) == self.split - 1
        return [x for x, held in zip(samples, held_out, strict=True) if held != self.training]
