"""A user's own images and masks."""

import re
from collections import Counter
from pathlib import Path
from typing import Any, Literal

from PIL import ImageColor

from mmtex.datasets.audit.survey import survey_masks
from mmtex.datasets.io.folders import STAND_INS, image_files, subset_folders, unwrap
from mmtex.datasets.io.text_files import read_lines
from mmtex.datasets.masked_images import MaskedImages
from mmtex.datasets.overlays import distinct_colours
from mmtex.errors import UserError

_LAYOUT = "images/{train,val}/*, masks/{train,val}/*.png with the same stems, and classes.txt"


class SegmentationFolder(MaskedImages):
    """``images/{train,val}/*``, ``masks/{train,val}/*.png`` with the same stems, ``classes.txt``.

    Line K of ``classes.txt``, from 0, names the value K, and 255 is not scored. For colour masks,
    ``palette.txt`` gives each class's colour.

    Args:
        data_root: The folder that holds these.
        subset: ``train``, ``val`` or ``test``. Either of the last two stands in for the other.
        white: What 255 means in a set of two classes. By default the masks decide: it is the
            foreground if none of them holds a 1.
        **options: Those of `MaskedImages`.
    """

    def __init__(
        self,
        data_root: str,
        subset: str,
        white: Literal["foreground", "ignore"] | None = None,
        **options: Any,
    ) -> None:
        if white not in (None, "foreground", "ignore"):
            raise UserError(f"white must be 'foreground' or 'ignore', not {white!r}.")
        holders = (x for x in unwrap(Path(data_root).expanduser()) if (x / "images").is_dir())
        if (root := next(holders, None)) is None:
            raise UserError(
                f"{data_root} has no images/. Point --data-root at a folder with {_LAYOUT}."
            )
        self.root, self.subset, self.white = root, subset, white
        classes = _read_classes(root / "classes.txt")
        if (root / "palette.txt").exists():
            options.setdefault("mask_palette", _read_palette(root / "palette.txt", len(classes)))
        colours = (options.get("mask_palette") or distinct_colours(len(classes)))[: len(classes)]
        metainfo = {"classes": classes, "palette": colours, **options.pop("metainfo", {})}
        super().__init__(data_root=str(root), metainfo=metainfo, **options)

    def load_data_list(self) -> list[dict[str, Any]]:
        sides = subset_folders(self.root / "images")
        order = STAND_INS[self.subset]
        mask_sides = subset_folders(self.root / "masks")
        name = next((name for name in order if name in sides and name in mask_sides), None)
        if name is None:
            raise UserError(
                f"{self.root} lacks images/{order[0]} or masks/{order[0]}. It needs {_LAYOUT}."
            )
        images, masks = _by_stem(sides[name]), _by_stem(mask_sides[name])
        label_map = {255: 1} if self._white_is_foreground() else None
        self._metainfo["caveat"] = "255 is read as the foreground" if label_map else ""
        shared = {"label_map": label_map, "reduce_zero_label": self.reduce_zero_label}
        return [
            {
                "img_path": str(image),
                "seg_map_path": str(masks.get(stem, mask_sides[name] / f"{stem}.png")),
                "seg_fields": [],
                **shared,
            }
            for stem, image in images.items()
        ]

    def _white_is_foreground(self) -> bool:
        if len(self._metainfo["classes"]) != 2 or self.mask_palette or self.reduce_zero_label:
            return False
        if self.white is not None:
            return self.white == "foreground"
        paths = [str(path) for path in image_files(self.root / "masks")]
        kinds = {
            frozenset(facts.values): path
            for path, facts in zip(paths, survey_masks(paths, 2, None), strict=True)
            # In these modes a 1 is the foreground whatever the 8-bit masks hold.
            if not isinstance(facts, str) and (facts.mode not in ("1", "P") or 255 in facts.values)
        }
        with_one = [path for values, path in kinds.items() if 1 in values]
        with_white = [path for values, path in kinds.items() if 255 in values]
        if with_one and frozenset({0, 255}) in kinds and not set(with_one) & set(with_white):
            raise UserError(
                f"{with_one[0]} marks the foreground with 1, and {kinds[frozenset({0, 255})]} "
                "holds only 0 and 255. Set the data set's white to 'foreground' or 'ignore' to say "
                "which 255 means."
            )
        return bool(with_white) and not with_one and kinds.keys() != {frozenset({255})}


def _by_stem(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in image_files(folder):
        stem = path.relative_to(folder).with_suffix("").as_posix()
        if files.setdefault(stem, path) != path:
            raise UserError(
                f"{files[stem]} and {path.name} have one stem, which pairs an image with its "
                "mask. Rename one."
            )
    return files


def _read_classes(path: Path) -> tuple[str, ...]:
    if not path.exists():
        raise UserError(
            f"{path} is missing. It names the classes, one a line, from the value 0 on."
        )
    names = read_lines(path)
    if not 2 <= len(names) <= 255:
        raise UserError(
            f"{path} must name 2 to 255 classes, the background included, but has {len(names)}."
        )
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"{path} names {repeated[0]!r} twice. Give each class its own name.")
    return tuple(names)


def _read_palette(path: Path, classes: int) -> list[list[int]]:
    colours = []
    for line in read_lines(path):
        try:
            numbers = ",".join(re.split(r"[\s,;]+", line))
            text = line if line.startswith("#") else f"rgb({numbers})"
            colours.append(list(bytes(ImageColor.getrgb(text)[:3])))
        except ValueError:
            raise UserError(
                f"{path} has the line {line!r}, not a colour like 128 0 0 or #800000."
            ) from None
    if len(set(map(tuple, colours))) < max(len(colours), classes):
        raise UserError(f"{path} must give a different colour to each of the {classes} classes.")
    return colours
