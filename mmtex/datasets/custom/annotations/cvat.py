"""CVAT for images 1.1: one XML file for many images."""

import re
from xml.etree.ElementTree import Element, fromstring

from mmtex.datasets.custom.annotations.files import Folder, checked_size, reading
from mmtex.datasets.custom.layout import Labelled, Layout
from mmtex.datasets.custom.typed_names import class_name
from mmtex.datasets.io.shapes import Drawing, Kind, Shape, checked_points, turned_box
from mmtex.datasets.io.text_files import read_text

_BY_POINTS: dict[str, tuple[Kind, int]] = {
    "polygon": ("polygon", 3),
    "polyline": ("line", 2),
    "points": ("points", 1),
}


def read(folder: Folder) -> Layout | None:
    images, class_names, files = [], [], []
    for file in folder.files(".xml"):
        if "<annotations" not in (text := read_text(file)):
            continue
        files.append(file.name)
        with reading(file):
            tree = fromstring(text)
            if tree.find("track") is not None:
                raise ValueError("it holds a video's tracks, and mmtex reads 'CVAT for images'")
        class_names += [name.text or "" for name in tree.iterfind("meta//labels/label/name")]
        for entry in tree.iterfind("image"):
            with reading(file, f"the image {entry.get('name')}"):
                image = folder.require_image(entry.attrib["name"], file)
                drawn = sorted(entry, key=lambda element: int(element.get("z_order", 0)))
                shapes = [_shape(element) for element in drawn if element.tag != "tag"]
                drawing = Drawing(
                    shapes, checked_size(entry.attrib["height"], entry.attrib["width"])
                )
            images.append(Labelled(image, file, folder.subset_of(image, file), drawing))
    return Layout(f"CVAT's XML, in {', '.join(files)}", images, class_names) if files else None


def _shape(element: Element) -> Shape:
    name, degrees = class_name(element.attrib["label"]), float(element.get("rotation", 0))

    def numbers(*keys: str) -> list[float]:
        return [float(element.attrib[key]) for key in keys]

    if element.tag in _BY_POINTS:
        kind, least = _BY_POINTS[element.tag]
        return Shape(name, kind, checked_points(re.split("[,;]", element.attrib["points"]), least))
    if element.tag == "box":
        return turned_box(name, numbers("xtl", "ytl", "xbr", "ybr"), degrees)
    if element.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        return turned_box(
            name, (x - across, y - down, x + across, y + down), degrees, is_ellipse=True
        )
    if element.tag == "mask":
        left, top = numbers("left", "top")
        height, width = checked_size(*numbers("height", "width"))
        runs = [int(run) for run in element.attrib["rle"].split(",")]
        if sum(runs) != width * height or min(runs) < 0:
            raise ValueError("a mask's runs do not add up to its size")
        return Shape(name, "runs", [(left, top), (left + width, top + height)], runs)
    raise ValueError(f"mmtex cannot draw a <{element.tag}>")
