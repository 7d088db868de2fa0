"""A user's own images, with masks or with a labelling tool's shapes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmtex.datasets.audit.survey import MaskFacts, fingerprints_of, survey_masks
from mmtex.datasets.custom.annotations import READERS
from mmtex.datasets.custom.annotations.files import Folder
from mmtex.datasets.custom.conventions import STAND_INS, require_no_disguised_subsets
from mmtex.datasets.custom.layout import Labelled, Layout
from mmtex.datasets.custom.left_out import LEAVE_OUT, left_out
from mmtex.datasets.custom.mask_classes import White, find_mask_classes
from mmtex.datasets.custom.mask_layouts import find_mask_layout
from mmtex.datasets.custom.scaling import find_scaling, scaling_remarks
from mmtex.datasets.custom.shape_classes import find_shape_classes
from mmtex.datasets.io.folders import unwrap
from mmtex.datasets.io.masks import IGNORE
from mmtex.datasets.io.scaling import Scaling
from mmtex.datasets.masked_images import MaskedImages
from mmtex.datasets.overlays import distinct_colours
from mmtex.datasets.splits import FOLDS, MissingSubset, find_groups, folds_keeping_classes
from mmtex.errors import UserError
from mmtex.wording import counted, some_of


class SegmentationFolder(MaskedImages):
    """Images with masks, or with LabelMe, COCO, CVAT or YOLO files, as docs/own-data.md lists.

    With no validation or test folder, split K holds out the K-th of up to five seeded folds.

    Args:
        data_root: The folder that holds them.
        subset: ``train``, ``val`` or ``test``. Either of the last two stands in for the other.
        white: What 255 means in a set of two classes. By default the masks decide.
        split: Which fold to hold out, from 1.
        groups: What names an object, as in `mmtex.datasets.splits.find_groups`.
        classes: Those of a trained model, for a folder that has no ``classes.txt``.
        image_scaling: The fields of a `Scaling`. By default the training images decide.
        **options: Those of `MaskedImages`.
    """

    must_show_every_class = True
    reads_leave_out = True

    def __init__(
        self,
        data_root: str,
        subset: str,
        white: White = None,
        split: int = 1,
        groups: str | None = None,
        classes: Sequence[str] | None = None,
        image_scaling: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        if white not in (None, "foreground", "ignore"):
            raise UserError(f"white must be 'foreground' or 'ignore', not {white!r}.")
        self.root, layout = _find_layout(Path(data_root).expanduser())
        if unwanted := left_out(self.root, [pair.image for pair in layout.images]):
            layout.images = [pair for pair in layout.images if pair.image not in unwanted]
            layout.remarks.append(f"{counted(len(unwanted), 'image')} in {LEAVE_OUT} left out")
        if not layout.images:
            raise UserError(f"{self.root / LEAVE_OUT} lists every image.")
        self.subset, self.split, self.split_count = subset, split, 1
        self._remarks, self._shared = list(layout.remarks), dict[str, Any]()
        names, legend = self._find_classes(layout, white, classes, options)
        self._legend = legend
        subsets = self._find_subsets(layout.images, groups)
        self._pairs = self._own_subset(subsets)
        if image_scaling is None:
            training = subsets.get("train", self._pairs)
            scaling = find_scaling(self.root, [str(pair.image) for pair in training])
            self._remarks += scaling_remarks(scaling)
        else:
            scaling = Scaling(**image_scaling)
        self._shared["image_scaling"] = scaling
        metainfo = {
            "classes": tuple(names),
            "palette": self._palette(len(names)),
            "image_scaling": scaling._asdict(),
            **options.pop("metainfo", {}),
        }
        super().__init__(data_root=str(self.root), metainfo=metainfo, legend=legend, **options)
        # mmengine would take a string among the given metainfo for the name of a file.
        self._metainfo.update(layout=layout.name, caveat="; ".join(filter(None, self._remarks)))

    def load_data_list(self) -> list[dict[str, Any]]:
        shared = {"label_map": None, "reduce_zero_label": self.reduce_zero_label, **self._shared}
        pairs, self._pairs = self._pairs, []  # mmengine keeps its own copy, which workers share.
        return [
            {
                "img_path": str(pair.image),
                "seg_map_path": str(pair.labels),
                "seg_fields": [],
                **shared,
            }
            | ({} if pair.drawing is None else {"drawing": pair.drawing})
            for pair in pairs
        ]

    def _find_classes(
        self, layout: Layout, white: White, known: Sequence[str] | None, options: dict[str, Any]
    ) -> tuple[list[str], Any]:
        if layout.images[0].drawing is None:
            white = "ignore" if options.get("reduce_zero_label") else white
            palette = options.get("mask_palette")
            names, legend, remark = find_mask_classes(self.root, layout, white, palette, known)
        else:
            names, labels, background, remark = find_shape_classes(self.root, layout, known)
            self._shared, legend = {"shape_labels": labels, "background": background}, None
            options.setdefault("mask_orientation", "upright")  # As the tools show images.
        self._remarks.append(remark)
        return names, legend

    def _palette(self, count: int) -> list[list[int]]:
        """The masks' own colours, if every class has one."""
        own: dict[int, list[int]] = {}
        for colour, label in (self._legend.colours if self._legend else {}).items():
            own.setdefault(label, list(colour.to_bytes(3, "big")))
        if own.keys() >= set(range(count)):
            return [own[label] for label in range(count)]
        return distinct_colours(count)

    def _find_subsets(self, pairs: list[Labelled], groups: str | None) -> dict[str, list[Labelled]]:
        subsets: dict[Any, list[Labelled]] = {}
        for pair in pairs:
            subsets.setdefault(pair.subset, []).append(pair)
        if None in subsets and "train" not in subsets:
            subsets["train"] = subsets.pop(None)
        elif None in subsets:
            self._remarks.append(
                f"{counted(len(subsets.pop(None)), 'image')} in no subset left out"
            )
        if subsets.keys() == {"train"}:
            subsets = self._hold_out(subsets["train"], groups)
        if not 1 <= self.split <= self.split_count:
            raise UserError(f"There is no split {self.split}: {self.root} has {self.split_count}.")
        return subsets

    def _hold_out(self, pairs: list[Labelled], setting: str | None) -> dict[str, list[Labelled]]:
        names = [pair.image.relative_to(self.root).as_posix() for pair in pairs]
        folders = {folder for name in names for folder in name.split("/")[:-1]}
        require_no_disguised_subsets(self.root, folders)
        images = fingerprints_of([str(pair.image) for pair in pairs])
        groups = find_groups([(name, 0) for name in names], images, setting or "none")
        folds = folds_keeping_classes(names, self._classes_shown(pairs), groups.numbers, FOLDS)
        if folds.max() < 0:
            self._remarks.append(
                "too few images show each class to hold any out, so there is no score"
            )
            return {"train": pairs}
        self.split_count = int(folds.max()) + 1
        if groups.rule:
            self._remarks.append(f"held out from {groups}")
        held_out = np.flatnonzero(folds == self.split - 1)
        return {
            "train": [pairs[row] for row in np.setdiff1d(range(len(pairs)), held_out)],
            "val": [pairs[row] for row in held_out],
        }

    def _classes_shown(self, pairs: Sequence[Labelled]) -> list[set[int]]:
        if self._legend is None:
            labels, background = self._shared["shape_labels"], self._shared["background"]
            drawings = (pair.drawing.shapes if pair.drawing else () for pair in pairs)
            shown = [{background, *(labels[shape.name] for shape in own)} for own in drawings]
        else:
            shown = [
                {self._legend.label(shade, facts.mode) for shade in facts.areas(None)}
                if isinstance(facts, MaskFacts)
                else set()
                for facts in survey_masks([str(pair.labels) for pair in pairs])
            ]
        return [labels - {None, IGNORE} for labels in shown]

    def _own_subset(self, subsets: Mapping[str, list[Labelled]]) -> list[Labelled]:
        for name in STAND_INS[self.subset]:
            if name in subsets:
                return subsets[name]
        if self.subset == "train":
            raise MissingSubset(
                f"{self.root} has {' and '.join(subsets)} images, but none for training. To train "
                "on those, point --data-root at their own folder."
            )
        raise MissingSubset(
            f"{self.root} has no val/ or test/, and too few images show each class to hold any out."
        )


def _find_layout(data_root: Path) -> tuple[Path, Layout]:
    if not data_root.is_dir():
        raise UserError(
            f"{data_root} is not a folder. Point --data-root at your images and labels."
        )
    candidates = list(unwrap(data_root))
    root = next((x for x in candidates if (x / "classes.txt").exists()), data_root)
    folder = Folder(root)
    masks = find_mask_layout(root, folder.images)
    if masks and (root / "classes.txt").exists() and (root / "masks").is_dir():
        return root, masks  # The plainest layout, beside which the masks' sources may lie.
    found = [layout for layout in (masks, *(read(folder) for read in READERS)) if layout]
    if len(found) > 1:
        raise UserError(
            f"{root} holds two kinds of labels: {found[0].name}; and {found[1].name}. Point "
            "--data-root at the folder of one, or move the other away."
        )
    if not found or not found[0].images:
        counts = Counter(image.parent.relative_to(root).as_posix() for image in folder.images)
        seen = some_of([f"{count} in {name}/" for name, count in counts.items()], 6) or "none"
        raise UserError(
            f"No labels were found for the images in {root} ({seen}). It needs one mask for each, "
            "with its stem, as in images/x.jpg and masks/x.png or x_mask.png beside x.jpg, or the "
            "files of LabelMe, COCO, CVAT or YOLO."
        )
    sources: dict[Path, Path] = {}
    for pair in found[0].images:
        if pair.image in sources:
            raise UserError(
                f"{pair.image} is labelled twice, in {sources[pair.image]} and {pair.labels}."
            )
        sources[pair.image] = pair.labels
    if found[0] is not masks and (unlisted := len(set(folder.images) - sources.keys())):
        found[0].remarks.append(f"{counted(unlisted, 'image')} with no labels left out")
    return root, found[0]
