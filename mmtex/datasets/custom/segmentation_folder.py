"""A user's own images, with masks or with a labelling tool's shapes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmtex.datasets.audit.survey import MaskFacts, fingerprints_of, survey_masks
from mmtex.datasets.custom.conventions import STAND_INS, require_no_disguised_subsets
from mmtex.datasets.custom.finding_labels import find_labels
from mmtex.datasets.custom.layout import Labelled, Layout
from mmtex.datasets.custom.left_out import LEAVE_OUT, left_out
from mmtex.datasets.custom.mask_classes import White, find_mask_classes
from mmtex.datasets.custom.scaling import find_scaling, scaling_remarks
from mmtex.datasets.custom.shape_classes import find_shape_classes
from mmtex.datasets.io.masks import IGNORE
from mmtex.datasets.io.scaling import Scaling
from mmtex.datasets.masked_images import MaskedImages
from mmtex.datasets.overlays import distinct_colours
from mmtex.datasets.splits import FOLDS, Groups, MissingSubset, find_groups, folds_keeping_classes
from mmtex.errors import UserError
from mmtex.wording import counted


class SegmentationFolder(MaskedImages):
    """Images with masks, or with LabelMe, COCO, CVAT or YOLO files, as docs/own-data.md lists.

    With no validation or test folder, split K holds out the K-th of up to five seeded folds.

    Args:
        data_root: The folder that holds them.
        subset: ``train``, ``val`` or ``test``. Either of the last two stands in for the other.
        white: What 255 means in a set of two classes. By default the masks decide.
        split: Which fold to hold out, from 1.
        hold_out: False trains on every image of a folder that has no subsets.
        groups: What names an object, as in `mmtex.datasets.splits.find_groups`.
        classes: Those of a trained model, for a folder that has no ``classes.txt``.
        image_scaling: The fields of a `Scaling`. By default the training images decide.
        **options: Those of `MaskedImages`.

    Attributes:
        has_own_test: Whether the folder has validation or test images.
        scaling: How its deep and many-banded images are read.
    """

    must_show_every_class = True
    reads_leave_out = True

    def __init__(
        self,
        data_root: str,
        subset: str,
        white: White = None,
        split: int = 1,
        hold_out: bool = True,
        groups: str | None = None,
        classes: Sequence[str] | None = None,
        image_scaling: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        if white not in (None, "foreground", "ignore"):
            raise UserError(f"white must be 'foreground' or 'ignore', not {white!r}.")
        self.root, layout = find_labels(Path(data_root).expanduser())
        if unwanted := left_out(self.root, [pair.image for pair in layout.images]):
            layout.images = [pair for pair in layout.images if pair.image not in unwanted]
            layout.remarks.append(f"{counted(len(unwanted), 'image')} in {LEAVE_OUT} left out")
        if not layout.images:
            raise UserError(f"{self.root / LEAVE_OUT} lists every image.")
        self.subset, self.split, self.split_count = subset, split, 1
        self._remarks, self._shared = list(layout.remarks), dict[str, Any]()
        names, legend = self._find_classes(layout, white, classes, options)
        self._legend = legend
        self._groups_setting, self._holds_out = groups, hold_out
        subsets = self._find_subsets(layout.images)
        self._pairs = self._own_subset(subsets)
        if image_scaling is None:
            training = subsets.get("train", self._pairs)
            scaling = find_scaling(self.root, [str(pair.image) for pair in training])
            self._remarks += scaling_remarks(scaling)
        else:
            scaling = Scaling(**image_scaling)
        self._shared["image_scaling"] = self.scaling = scaling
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

    def _find_subsets(self, pairs: list[Labelled]) -> dict[str, list[Labelled]]:
        subsets: dict[Any, list[Labelled]] = {}
        for pair in pairs:
            subsets.setdefault(pair.subset, []).append(pair)
        if None in subsets and "train" not in subsets:
            subsets["train"] = subsets.pop(None)
        elif None in subsets:
            self._remarks.append(
                f"{counted(len(subsets.pop(None)), 'image')} in no subset left out"
            )
        self.has_own_test = subsets.keys() != {"train"}
        if not self.has_own_test:
            pairs = subsets["train"]
            paths = (pair.image.parent.relative_to(self.root) for pair in pairs)
            require_no_disguised_subsets(self.root, {part for x in paths for part in x.parts})
            # With nothing held out, the check for leaks says whether they can be scored.
            subsets = self._hold_out(pairs) if self._holds_out else {"train": pairs, "test": pairs}
        if not 1 <= self.split <= self.split_count:
            raise UserError(f"There is no split {self.split}: {self.root} has {self.split_count}.")
        return subsets

    def _hold_out(self, pairs: list[Labelled]) -> dict[str, list[Labelled]]:
        groups = self.find_groups(pairs)
        folds = self.deal_folds(groups, FOLDS, pairs)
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

    def find_groups(self, pairs: Sequence[Labelled] = ()) -> Groups:
        """Those of the subset's images, unless others are given."""
        pairs = pairs or self._own_pairs()
        images = fingerprints_of([str(pair.image) for pair in pairs])
        samples = [(name, 0) for name in self._names(pairs)]
        return find_groups(samples, images, self._groups_setting or "none")

    def deal_folds(self, groups: Groups, most: int, pairs: Sequence[Labelled] = ()) -> np.ndarray:
        """A fold from 0 for each of those images, or -1 for one that is never held out."""
        pairs = pairs or self._own_pairs()
        shown = self.classes_shown(pairs)
        return folds_keeping_classes(self._names(pairs), shown, groups.numbers, most)

    def _own_pairs(self) -> list[Labelled]:
        return [
            Labelled(Path(x["img_path"]), Path(x["seg_map_path"]), None, x.get("drawing"))
            for x in map(self.get_data_info, range(len(self)))
        ]

    def _names(self, pairs: Sequence[Labelled]) -> list[str]:
        return [pair.image.relative_to(self.root).as_posix() for pair in pairs]

    def classes_shown(self, pairs: Sequence[Labelled] = ()) -> list[set[int]]:
        """The labels that occur in each of those images."""
        pairs = pairs or self._own_pairs()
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
