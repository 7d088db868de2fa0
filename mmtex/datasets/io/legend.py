"""What a mask's values and colours mean."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mmtex.datasets.io.masks import (
    DEEP_WHITE,
    GREY,
    IGNORE,
    Mask,
    Palette,
    Shade,
    colour_code,
    value_areas,
)
from mmtex.errors import UserError
from mmtex.wording import counted, some_of


@dataclass(frozen=True)
class Legend:
    """Gives each shade its label. By default a value is its own label, and colours mean nothing.

    Attributes:
        values: Each value's label. None keeps the values as they are.
        colours: Each colour's label. A grey level is also that grey colour.
        rest: The label of every other shade. None makes those an error.
        by_index: Whether a palette's indices are the values, whatever colours they show.
        by_level: Whether grey levels are values before they are colours.
    """

    values: Mapping[int, int] | None = None
    colours: Mapping[int, int] = field(default_factory=dict)
    rest: int | None = None
    by_index: bool = True
    by_level: bool = False

    def label(self, shade: Shade, mode: str) -> int | None:
        value, colour = shade
        if value == DEEP_WHITE and value not in (self.values or ()):
            value, colour = IGNORE, IGNORE * GREY
        is_indexed = mode in ("P", "1")
        if is_indexed and not self.by_index:
            value = colour // GREY if colour is not None and colour % GREY == 0 else None
        value_leads = self.by_index if is_indexed else self.by_level and mode == "L"
        if colour is not None and colour in self.colours and not value_leads:
            return self.colours[colour]
        if value is None:
            return self.rest
        return value if self.values is None else self.values.get(value, self.rest)


def palette_legend(
    palette: Palette, classes: int, by_index: bool = False, by_level: bool = False
) -> Legend:
    """Each class has its colour, and further colours are ignored. A value is still its label."""
    labels = [*range(classes), *[IGNORE] * len(palette)]
    colours = dict(zip(map(colour_code, palette), labels, strict=False))
    values = {label: label for label in (*range(classes), IGNORE)}
    return Legend(values, colours, None, by_index, by_level)


class MaskReader:
    """Turns the masks of one data set into labels. The data check and the loader share it.

    Args:
        sample: A record of that data set. Besides mmseg's ``reduce_zero_label`` and ``label_map``
            it may hold ``mask_legend``, ``class_count`` and ``ignored_value``.
    """

    def __init__(self, sample: Mapping[str, Any]) -> None:
        self.legend: Legend = sample.get("mask_legend") or Legend()
        self.classes: int | None = sample.get("class_count")
        labels = [IGNORE, *range(254), IGNORE] if sample.get("reduce_zero_label") else range(256)
        renamed = {sample.get("ignored_value", IGNORE): IGNORE, **(sample.get("label_map") or {})}
        self._table = np.array([renamed.get(label, label) for label in labels], np.uint8)

    def label(self, shade: Shade, mode: str) -> int | None:
        """None if the shade means nothing."""
        label = self.legend.label(shade, mode)
        return int(self._table[label]) if label is not None and 0 <= label <= 255 else None

    def strays(self, shades: Iterable[Shade], mode: str, ignored: int = IGNORE) -> list[str]:
        """The shades that are neither a class nor the label that the model ignores."""
        found = []
        for shade in shades:
            label = self.label(shade, mode)
            if label is None or (label != ignored and label >= (self.classes or IGNORE)):
                by_colour = mode == "P" and not self.legend.by_index
                found.append(str(Shade(None, shade.colour) if by_colour else shade))
        return found

    def labels(self, mask: Mask, path: str | Path) -> np.ndarray:
        """uint8 [H, W]."""
        codes = list(value_areas(mask.codes))
        shades = shades_of(mask, codes, self.classes)
        if strays := self.strays(shades, mask.mode):
            raise UserError(self.complaint([str(path)], strays))
        found = np.array([self.label(shade, mask.mode) for shade in shades], np.uint8)
        if mask.codes.dtype != np.uint8:
            return found[np.searchsorted(codes, mask.codes)]
        table = np.zeros(256, np.uint8)
        table[codes] = found
        return cv2.LUT(mask.codes, table)

    def complaint(self, paths: Sequence[str], strays: Sequence[str]) -> str:
        holders = (
            paths[0]
            if len(paths) == 1
            else f"{paths[0]}, like {counted(len(paths) - 1, 'other mask')},"
        )
        kind = "colour" if strays[0].startswith("#") else "value"
        ignored = strays[0] if len(strays) == 1 else "rest"
        return (
            f"{holders} holds the {kind} {some_of(strays)}, which none of the {self.classes} "
            f"classes has. In classes.txt, give it to a class, as in 'name = {strays[0]}', or "
            f"write 'ignore = {ignored}'. Check too that it lists the background. Otherwise "
            "correct the mask."
        )


def shades_of(mask: Mask, codes: Sequence[int], classes: int | None) -> list[Shade]:
    shades = [mask.shade(code) for code in codes]
    return by_grey_level(shades) if is_renumbered(mask.mode, mask.palette, classes) else shades


def is_renumbered(mode: str, palette: Sequence[int], classes: int | None) -> bool:
    """Whether a palette's greys are the labels, and not its indices: PNG optimisers do that."""
    if mode != "P" or not classes or any(colour % GREY for colour in palette):
        return False
    levels = {colour // GREY for colour in palette}
    is_distinct = len(levels) == len(palette) and levels != {0, 255}
    return is_distinct and max(levels - {IGNORE}, default=0) <= classes


def by_grey_level(shades: Sequence[Shade]) -> list[Shade]:
    return [x if x.colour is None else Shade(x.colour // GREY, x.colour) for x in shades]
