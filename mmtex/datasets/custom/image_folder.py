"""A user's own images, in one folder for each class."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmtex.datasets.audit.survey import survey_images
from mmtex.datasets.io.folders import STAND_INS, image_files, subfolders, subset_folders, unwrap
from mmtex.datasets.labelled_images import LabelledImages, Listing, Sample, list_class_folders
from mmtex.datasets.splits import stratified_folds
from mmtex.errors import UserError

FOLDS = 5


class ImageFolder(LabelledImages):
    """``<class>/*``, or ``train/<class>/*`` with ``val/<class>/*``, ``test/<class>/*`` or both.

    All subsets share one class list. With nothing held out, split K holds out the K-th of five
    seeded, stratified folds, and copies of one image stay in one fold.

    Args:
        classes: Their names and order, if not those of the folders.
        hold_out: False trains on every image of such a folder, which leaves none to test on.
        **options: Those of `LabelledImages`.
    """

    fingerprint: str | None = None  # Of the files that the folds were dealt from.

    def __init__(
        self, classes: Sequence[str] | None = None, hold_out: bool = True, **options: Any
    ) -> None:
        self.given_classes, self.hold_out = classes, hold_out
        super().__init__(**options)

    def find_root(self, data_root: Path) -> Path:
        for root in unwrap(data_root):
            self.sides = {k: x for k, x in subset_folders(root).items() if subfolders(x)}
            # One class may well be called "train" or "test".
            if len(self.sides) > 1 or (self.sides and len(subfolders(root)) == 1):
                break
            self.sides = {}
            if len(subfolders(root)) > 1:
                break
        else:
            found = "has fewer than two class folders" if data_root.is_dir() else "is not a folder"
            raise UserError(
                f"{data_root} {found}. Point --data-root at a folder that holds <class>/*, or "
                "train/<class>/* and val/<class>/*."
            )
        self.has_own_test = bool(self.sides.keys() - {"train"})
        self.split_count = FOLDS if self.hold_out and not self.has_own_test else 1
        return root

    def list_images(self) -> Listing:
        tops = list(self.sides.values()) or [self.root]
        found = sorted({folder.name for top in tops for folder in subfolders(top)})
        classes = found if self.given_classes is None else list(self.given_classes)
        if strangers := [name for name in found if name not in classes]:
            raise UserError(
                f"{self.root} has the class {strangers[0]!r}, which is not among the model's "
                f"{len(classes)}. Rename or remove its folder."
            )
        if self.training and self.sides and "train" not in self.sides:
            raise UserError(f"{self.root} has {' and '.join(self.sides)} images, but no train/.")
        if not (self.training or self.hold_out or self.has_own_test):
            raise UserError(
                f"The model was fitted on every image of a folder, so {self.root} has none that "
                "is known to be unseen. Give a --data-root with other images in test/<class>/."
            )
        order = STAND_INS[self.subset]
        top = next((self.sides[name] for name in order if name in self.sides), tops[0])
        inside = "" if top == self.root else top.name
        samples = list_class_folders(self.root, inside, classes).samples
        loose = len(image_files(top)) - len(samples)
        caveat = f"{loose} images outside the class folders are left out" * (loose > 0)
        return Listing(
            classes, self._own_fold(samples) if self.split_count > 1 else samples, caveat
        )

    def _own_fold(self, samples: Sequence[Sample]) -> list[Sample]:
        self.fingerprint = hashlib.sha256(ascii(samples).encode()).hexdigest()[:12]
        facts = survey_images([str(self.root / path) for path, _ in samples])
        contents = [x if isinstance(x, str) else x.digest for x in facts]
        firsts: dict[str, Sample] = {}
        for content, sample in zip(contents, samples, strict=True):
            firsts.setdefault(content, sample)
        folds = dict(zip(firsts, stratified_folds(list(firsts.values()), FOLDS, 0), strict=True))
        held_out = [folds[content] == self.split - 1 for content in contents]
        return [x for x, held in zip(samples, held_out, strict=True) if held != self.training]
