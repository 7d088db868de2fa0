"""What a reader of a segmenter's folder finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mmtex.datasets.io.shapes import Drawing


class Labelled(NamedTuple):
    """
    Attributes:
        image: A file, or a page of a stack.
        labels: Its mask, which may be missing, or the file that its shapes come from.
        subset: ``train``, ``val`` or ``test``, if the folder says.
        drawing: Its shapes.
    """

    image: Path
    labels: Path
    subset: str | None
    drawing: Drawing | None = None


@dataclass
class Layout:
    """
    Attributes:
        name: The convention, in words.
        images: In the order of their paths.
        class_names: The classes that a tool lists, in its order.
        remarks: What a person should know about how it was read.
        is_voc: Whether a palette's index 255 is VOC's void.
        may_be_scribbles: Whether nothing says if the value 0 is a class or unlabelled.
    """

    name: str
    images: list[Labelled]
    class_names: Sequence[str] = ()
    remarks: list[str] = field(default_factory=list)
    is_voc: bool = False
    may_be_scribbles: bool = False
