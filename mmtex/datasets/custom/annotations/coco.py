"""COCO: one JSON file for many images, with polygons or run-length encodings."""

from collections import defaultdict
from typing import Any

from mmtex.datasets.custom.annotations.files import Folder, checked_size, reading
from mmtex.datasets.custom.layout import Labelled, Layout
from mmtex.datasets.custom.typed_names import class_name
from mmtex.datasets.io.shapes import Drawing, Shape, checked_points, turned_box


def read(folder: Folder) -> Layout | None:
    files = [file for file, content in folder.documents.items() if _is_coco(content)]
    if not files:
        return None
    images, class_names = [], []
    for file in files:
        content = folder.documents[file]
        with reading(file):
            names = {entry["id"]: class_name(entry["name"]) for entry in content["categories"]}
            class_names += [names[number] for number in sorted(names)]
            by_image = defaultdict(list)
            for annotation in content["annotations"]:
                by_image[annotation["image_id"]].append(annotation)
            if unlisted := by_image.keys() - {entry["id"] for entry in content["images"]}:
                raise ValueError(
                    f"it has shapes for the image {unlisted.pop()!r}, which it does not list"
                )
        for entry in content["images"]:
            with reading(file, f"the image {entry.get('file_name')}"):
                image = folder.require_image(entry["file_name"], file)
                size = checked_size(entry["height"], entry["width"])
                shapes = [_shape(annotation, names, size) for annotation in by_image[entry["id"]]]
            images.append(
                Labelled(image, file, folder.subset_of(image, file), Drawing(shapes, size))
            )
    return Layout(
        f"COCO's format, in {', '.join(file.name for file in files)}", images, class_names
    )


def _is_coco(content: dict[str, Any]) -> bool:
    """Files of captions, of key points and of panoptic PNGs have the same three lists."""
    annotations = content.get("annotations")
    if not isinstance(annotations, list) or "images" not in content:
        return False
    return all(
        isinstance(x, dict) and "category_id" in x and "keypoints" not in x for x in annotations[:1]
    )


def _shape(annotation: dict[str, Any], names: dict[int, str], size: tuple[int, int]) -> Shape:
    if annotation["category_id"] not in names:
        raise ValueError(f"the category {annotation['category_id']} is not listed")
    name, segmentation = names[annotation["category_id"]], annotation.get("segmentation")
    if not segmentation:  # A box, as CVAT exports one.
        left, top, width, height = map(float, annotation["bbox"])
        degrees = float(annotation.get("attributes", {}).get("rotation", 0))
        return turned_box(name, (left, top, left + width, top + height), degrees)
    if isinstance(segmentation, list):
        for polygon in segmentation:
            checked_points(polygon, 3)
    elif tuple(segmentation["size"]) != size:
        raise ValueError(f"a mask has the size {segmentation['size']}, and its image {list(size)}")
    elif isinstance(runs := segmentation["counts"], list) and sum(runs) != size[0] * size[1]:
        raise ValueError("a mask's runs do not add up to its size")
    return Shape(name, "coco", content=segmentation)
