"""LabelMe: a JSON file for each image, which may also hold the image."""

import math
from typing import Any

from mmtex.datasets.custom.annotations.files import Folder, checked_size, reading
from mmtex.datasets.custom.layout import Labelled, Layout
from mmtex.datasets.custom.typed_names import class_name
from mmtex.datasets.io.images import read_bands
from mmtex.datasets.io.shapes import Drawing, Kind, Shape, checked_points
from mmtex.wording import counted

# Each of LabelMe's types, as a kind of shape and the points that it needs.
_KINDS: dict[str, tuple[Kind, int]] = {
    "polygon": ("polygon", 3),
    "oriented_rectangle": ("polygon", 4),
    "rectangle": ("rectangle", 2),
    "circle": ("ellipse", 2),
    "line": ("line", 2),
    "linestrip": ("line", 2),
    "point": ("points", 1),
    "points": ("points", 1),
    "mask": ("bitmap", 2),
}


def read(folder: Folder) -> Layout | None:
    found = {}
    for file, content in folder.documents.items():
        if "shapes" not in content:
            continue
        with reading(file):
            named = content.get("imagePath") or file.name
            # A pair that was renamed together still names the old image.
            image = folder.image_beside(file) or folder.find_image(named, file)
            image = image or (file if content["imageData"] else folder.require_image(named, file))
            size = content.get("imageHeight"), content.get("imageWidth")
            size = checked_size(*(size if all(size) else read_bands(image).pixels.shape[:2]))
            drawing = Drawing([_shape(shape) for shape in content["shapes"]], size)
        found[image] = Labelled(image, file, folder.subset_of(image), drawing)
    if not found:
        return None
    layout = Layout("LabelMe's JSON files", list(found.values()))
    # LabelMe saves no file for an image on which nothing was drawn.
    labelled_folders = {image.parent for image in found}
    if sound := [x for x in folder.images if x.parent in labelled_folders and x not in found]:
        layout.images += [Labelled(x, x, folder.subset_of(x), Drawing((), None)) for x in sound]
        layout.remarks.append(
            f"{counted(len(sound), 'image')} with no JSON file taken as all background"
        )
    return layout


def _shape(shape: dict[str, Any]) -> Shape:
    given = shape.get("shape_type") or "polygon"
    if given not in _KINDS:
        raise ValueError(f"mmtex cannot draw a shape of the type {given!r}")
    kind, least = _KINDS[given]
    points = checked_points(shape["points"], least)
    if given == "circle":
        (x, y), radius = points[0], math.dist(*points[:2])
        points = [(x - radius, y - radius), (x + radius, y + radius)]
    return Shape(
        class_name(shape["label"]), kind, points, shape["mask"] if given == "mask" else None
    )
