"""Giving labels to the names that a labelling tool's shapes carry."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mmtex.datasets.custom.class_list import IGNORED, class_names, read_class_list
from mmtex.datasets.custom.layout import Layout
from mmtex.datasets.custom.typed_names import require_one_spelling
from mmtex.datasets.io.masks import IGNORE
from mmtex.errors import UserError
from mmtex.wording import counted, some_of

_BACKGROUNDS = ("background", "_background_", "__background__")


class ShapeClasses(NamedTuple):
    """
    Attributes:
        names: By label.
        labels: For each name that a shape has.
        background: The label of the pixels under no shape.
        remark: What was decided that the user did not write down.
    """

    names: list[str]
    labels: dict[str, int]
    background: int
    remark: str


def find_shape_classes(root: Path, layout: Layout, known: Sequence[str] | None) -> ShapeClasses:
    """The names in use, after a background. ``classes.txt`` may order them, or ignore the rest."""
    used = {shape.name for pair in layout.images if pair.drawing for shape in pair.drawing.shapes}
    ignored = {name for name in used if name.lower() in IGNORED}
    lines = read_class_list(file) if (file := root / "classes.txt").exists() else []
    rest = next((line for line in lines if line.meaning == "rest"), None)
    listed = list(dict.fromkeys(layout.class_names))
    names = class_names(lines) or list(known or ())
    if strangers := sorted(used - ignored - set(names) - set(_BACKGROUNDS)) if names else []:
        source = file if class_names(lines) else "the model's list"
        raise UserError(f"Some shapes are called {some_of(strangers)}, which {source} lacks.")
    remark = ""
    if not names:
        require_one_spelling(used, root)
        names = [name for name in listed if name in used] + sorted(used - set(listed))
        names = [name for name in names if name not in ignored]
        if unused := len(set(listed) - used - set(_BACKGROUNDS)):
            remark = f"{counted(unused, 'listed class')} with no shape left out"

    if rest is not None:
        background = IGNORE if rest.is_ignored else names.index(rest.name)
    else:
        if not any(name.lower() in _BACKGROUNDS for name in names):
            names.insert(0, _BACKGROUNDS[0])
        background = next(n for n, name in enumerate(names) if name.lower() in _BACKGROUNDS)
    if not 2 <= len(names) <= 255:
        raise UserError(f"{root} has shapes of {counted(len(used), 'class')}, and needs 1 to 254.")
    labels = {name: names.index(name) if name in names else background for name in used}
    return ShapeClasses(names, labels | dict.fromkeys(ignored, IGNORE), background, remark)
