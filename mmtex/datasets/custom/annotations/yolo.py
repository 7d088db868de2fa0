"""YOLO: ``labels/x.txt`` for ``images/x.jpg``, with a class's number and a polygon on each line."""

from pathlib import Path

import yaml

from mmtex.datasets.custom.annotations.files import Folder, reading
from mmtex.datasets.custom.conventions import folder_meaning, place_of
from mmtex.datasets.custom.layout import Labelled, Layout
from mmtex.datasets.io.shapes import Drawing, Shape, checked_points, turned_box
from mmtex.datasets.io.text_files import portable_path, read_lines, read_text
from mmtex.errors import UserError
from mmtex.wording import counted


def read(folder: Folder) -> Layout | None:
    def key(file: Path) -> tuple[object, ...]:
        place = place_of(file.parent.relative_to(folder.root))
        return place.subset, place.others, file.stem

    texts = [
        x
        for x in folder.files(".txt")
        if place_of(x.parent.relative_to(folder.root)).role == "mask"
    ]
    labels = {key(file): file for file in texts}
    labelled_folders = {image.parent for image in folder.images if key(image) in labels}
    if not labelled_folders:
        return None
    names, listed = _class_names(folder.root), _listed_subsets(folder.root)
    layout, unlisted = Layout("YOLO's text files", [], list(names.values())), 0
    for image in (image for image in folder.images if image.parent in labelled_folders):
        file, shapes = labels.get(key(image), image), []
        unlisted += file == image
        for number, line in enumerate(read_lines(file) if file != image else (), 1):
            with reading(file, f"line {number}"):
                shapes.append(_shape(line, names))
        layout.images.append(
            Labelled(
                image,
                file,
                folder.subset_of(image) or listed.get(image.name),
                Drawing(shapes, None),
            )
        )
    if unlisted:
        layout.remarks.append(
            f"{counted(unlisted, 'image')} with no text file taken as all background"
        )
    return layout


def _listed_subsets(root: Path) -> dict[str, str]:
    """Each image's subset by its name, from ``train.txt`` and its like."""
    return {
        portable_path(line).rpartition("/")[2]: subset
        for file in sorted(root.glob("*.txt"))
        if (subset := folder_meaning(file.stem)[0])
        for line in read_lines(file)
    }


def _class_names(root: Path) -> dict[int, str]:
    """From the YAML file in the folder, or in the one above if the folder is a subset."""
    above = [root.resolve().parent] if place_of(Path(root.resolve().name)).subset else []
    for file in (file for folder in (root, *above) for file in sorted(folder.glob("*.y*ml"))):
        try:
            content = yaml.load(read_text(file), yaml.BaseLoader)  # Or a class "no" would be False.
        except yaml.YAMLError as error:
            raise UserError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from error
        if isinstance(content, dict) and (names := content.get("names")):
            with reading(file, "names"):
                listed = enumerate(names) if isinstance(names, list) else names.items()
                return {int(number): str(name) for number, name in listed}
    file = root / "classes.txt"
    return dict(enumerate(x for x in read_lines(file) if "=" not in x)) if file.is_file() else {}


def _shape(line: str, names: dict[int, str]) -> Shape:
    first, *numbers = line.split()
    if names and int(first) not in names:
        raise ValueError(f"the class {first} has no name")
    name, values = names.get(int(first), first), [float(number) for number in numbers]
    if not all(-0.1 <= value <= 1.1 for value in values):
        raise ValueError("its coordinates must be shares of the image's size, from 0 to 1")
    if len(values) == 4:  # A box, by its centre and its size.
        x, y, width, height = values
        return turned_box(name, (x - width / 2, y - height / 2, x + width / 2, y + height / 2), 0)
    return Shape(name, "polygon", checked_points(values, 3))
