"""Finding the class of each image in a folder: by its subfolder, a table, or its file's name."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mmtex.datasets.audit.survey import MaskFacts, survey_masks
from mmtex.datasets.custom.conventions import (
    MASK_SUFFIX,
    UNLABELLED,
    folder_meaning,
    is_conventional,
    place_of,
    require_no_disguised_subsets,
    subset_in_name,
)
from mmtex.datasets.custom.left_out import LEAVE_OUT, left_out
from mmtex.datasets.custom.mask_layouts import masks_beside_images
from mmtex.datasets.custom.typed_names import class_name, require_one_spelling
from mmtex.datasets.io.folders import entries, image_files, subfolders, unwrap
from mmtex.datasets.io.text_files import portable_path, read_rows
from mmtex.errors import UserError
from mmtex.wording import counted, some_of

BY_FOLDERS = "a folder for each class"
_CLASS_COLUMN = re.compile(r"(class|label|category|type|target)(es|s)?([ _]?name)?", re.I)
_SUBSET_COLUMN = re.compile(r"split|subset|set|usage", re.I)
_NUMBERED = re.compile(r"(.*?[^\W\d_].*?)[\s_.-]*\(?\d+\)?")
_CAMERA_PREFIX = re.compile(
    r"_?(img|image|dsc[fn]?|pxl|photo|pic|frame|scan|screenshot)[\W\d_]*|p", re.I
)
_LAYOUTS = (
    "<class>/*, or train/<class>/* and val/<class>/*, or files named like crack_12.jpg, or a CSV "
    "file that gives each image its class"
)


class Classed(NamedTuple):
    """
    Attributes:
        image: A file.
        name: Its class.
        subset: ``train``, ``val`` or ``test``. Without such folders all is ``train``.
        top: The folder from which its path starts with its class, or else the root.
    """

    image: Path
    name: str
    subset: str
    top: Path


class ClassLayout(NamedTuple):
    """
    Attributes:
        root: The data set's own folder.
        name: The convention, in words.
        classes: Sorted. A class's folder may be empty.
        images: In the order of their paths.
        remarks: What was left out.
    """

    root: Path
    name: str
    classes: list[str]
    images: list[Classed]
    remarks: list[str]


def find_class_layout(data_root: Path) -> ClassLayout:
    if not data_root.is_dir():
        raise UserError(
            f"{data_root} is not a folder. Point --data-root at one that holds {_LAYOUTS}."
        )
    files = image_files(data_root)
    masks = _masks_among(files, data_root)
    photographs = [file for file in files if file not in masks]
    by_folders = (_by_folders(root, photographs) for root in unwrap(data_root))
    layout = next(filter(None, by_folders), None)
    if layout is not None:
        layout.remarks.extend(_on_a_table_that_disagrees(layout, photographs))
    layout = layout or _by_table(data_root, photographs, needs_header=bool(masks))
    if layout is None and masks:
        raise UserError(
            f"{data_root} holds images with masks, such as {min(masks)}, and no classes of whole "
            f"images. To learn the masks, run: mmtex train segmentation --data-root {data_root}"
        )
    layout = layout or _by_file_names(data_root, photographs)
    if layout is None:
        seen = some_of([f"{folder.name}/" for folder in subfolders(data_root)]) or "no folder"
        raise UserError(
            f"{data_root} has fewer than two class folders (it has {seen}), and nothing else names "
            f"its classes. Point --data-root at a folder that holds {_LAYOUTS}."
        )
    if masks:
        layout.remarks.append(f"{counted(len(masks), 'mask')} left out, such as {min(masks).name}")
    if unclassed := len(photographs) - len(layout.images):
        layout.remarks.append(f"{counted(unclassed, 'image')} with no class left out")
    if unwanted := left_out(layout.root, [x.image for x in layout.images]):
        layout.remarks.append(f"{counted(len(unwanted), 'image')} in {LEAVE_OUT} left out")
        return layout._replace(images=[x for x in layout.images if x.image not in unwanted])
    return layout


def _masks_among(files: Sequence[Path], root: Path) -> set[Path]:
    """The files that are named as masks are, and that hold as few shades."""
    named = masks_beside_images(files)
    for folder in {file.parent for file in files}:
        if any(folder_meaning(name)[1] == "mask" for name in folder.relative_to(root).parts):
            named |= {
                x for x in files if x.parent == folder and x.suffix.lower() not in (".jpg", ".jpeg")
            }
    found = zip(sorted(named), survey_masks([str(file) for file in sorted(named)]), strict=True)
    flat = Counter[Path]()
    for file, facts in found:
        if isinstance(facts, MaskFacts):
            areas = Counter(facts.areas(None))
            flat[file.parent] += sum(n for _, n in areas.most_common(16)) > 0.9 * areas.total()
    # A folder's are judged together, since a few masks are ragged and a few photographs blank.
    counts = Counter(file.parent for file in named)
    stems = {file.stem for file in files}
    # A mask that is painted over its image has that image's shades, so only its name tells.
    suffixed = {
        x for x in named if x.stem != (stem := MASK_SUFFIX.sub("", x.stem)) and stem in stems
    }
    return suffixed | {file for file in named if 2 * flat[file.parent] > counts[file.parent]}


def _by_folders(root: Path, files: Sequence[Path]) -> ClassLayout | None:
    inside = subfolders(root)
    subsets = {folder_meaning(x.name)[0]: x for x in inside if _class_folders(x, least=1)}
    tops = {subset: folder for subset, folder in subsets.items() if subset is not None}
    others = [folder for folder in inside if folder not in tops.values()]
    # One class may well be called "train" or "test", but its siblings then have its depth.
    is_alone = all(is_conventional(x.name) for x in others) or (
        "train" in tops and _class_folders(tops["train"]) and not any(map(subfolders, others))
    )
    if len(tops) < 2 and not (tops and is_alone):
        if not _class_folders(root):
            return None
        tops = {"train": root}
    owners = {x: subset for subset, top in tops.items() for x in _class_folders(top, least=1)}
    images = []
    for file in files:
        if folder := next((parent for parent in file.parents if parent in owners), None):
            images.append(Classed(file, folder.name, owners[folder], folder.parent))
    name = " and ".join(f"{top.name}/<class>/" for top in tops.values() if top != root)
    classes = sorted({folder.name for folder in owners})
    require_no_disguised_subsets(root, classes)
    if len(tops) > 1:
        counts = Counter(folder.name for folder in owners)
        require_one_spelling([name for name in classes if counts[name] < len(tops)], root)
    return ClassLayout(root, name or BY_FOLDERS, classes, images, [])


def _class_folders(folder: Path, least: int = 2) -> list[Path]:
    """Its subfolders, unless they are too few or only say how the data is kept."""
    found = [x for x in subfolders(folder) if not UNLABELLED.fullmatch(x.name)]
    roles = [folder_meaning(x.name)[1] for x in found]
    if len(found) < least or all(is_conventional(x.name) for x in found):
        return []
    return [] if "image" in roles and ("mask" in roles or len(found) == 2) else found


def _by_table(root: Path, files: Sequence[Path], needs_header: bool) -> ClassLayout | None:
    """``needs_header`` passes over a table with no column that is called a class or the like."""
    named = defaultdict[str, list[Path]](list)
    for file in files:
        path = file.relative_to(root).as_posix()
        for key in {path, f"{file.parent.name}/{file.name}", file.name, file.stem}:
            named[key].append(file)
    classes: dict[Path, str] = {}
    subsets: dict[Path, str | None] = {}
    tables = [file for file in entries(root) if file.suffix.lower() in (".csv", ".tsv")]
    tables = [x for x in tables if "submission" not in x.stem.lower()]  # Kaggle's placeholders.
    used = []
    for table in tables:
        for image, name, subset in _table_rows(table, named, needs_header):
            if classes.setdefault(image, name) != name:
                raise UserError(
                    f"{table} gives {image} two classes: {classes[image]!r} and {name!r}."
                )
            subsets[image] = subset or subset_in_name(table.stem)
            used.append(table.name)
    if not classes:
        return None
    require_one_spelling(classes.values(), used[0])
    images = [_classed(root, x, classes[x], subsets[x]) for x in files if x in classes]
    name = f"the classes in {', '.join(dict.fromkeys(used))}"
    return ClassLayout(root, name, sorted(set(classes.values())), images, [])


def _on_a_table_that_disagrees(layout: ClassLayout, files: Sequence[Path]) -> list[str]:
    try:
        table = _by_table(layout.root, files, needs_header=True)
    except UserError:  # It is not in use, so its faults are not the run's.
        return []
    if table is None or table.classes == layout.classes:
        return []
    return [
        f"the folders were taken, and not {table.name}, for which the images must lie in one folder"
    ]


def _table_rows(
    table: Path, named: dict[str, list[Path]], needs_header: bool
) -> list[tuple[Path, str, str | None]]:
    """Each image, its class and any subset. A table that names no image of the folder has none."""
    rows = [[portable_path(field).removeprefix("./") for field in row] for row in read_rows(table)]
    hits = Counter(column for row in rows for column, field in enumerate(row) if field in named)
    if not hits:
        return []
    ((file_column, _),) = hits.most_common(1)
    rows = [row + [""] * (max(map(len, rows[:50])) - len(row)) for row in rows]
    start = next(n for n, row in enumerate(rows) if row[file_column] in named)
    has_header = start > 0 and not re.search(r"\.\w{3,4}$", rows[start - 1][file_column])
    header = rows[start - 1] if has_header else []
    rows = rows[start if header else 0 :]
    columns = [n for n in range(len(rows[0])) if n != file_column and any(row[n] for row in rows)]
    subset_columns = [n for n, title in enumerate(header) if _SUBSET_COLUMN.fullmatch(title)]
    columns = [n for n in columns if n not in subset_columns]
    if len(columns) > 1 or needs_header:
        columns = [n for n in columns if header and _CLASS_COLUMN.fullmatch(header[n])]
    if needs_header and not columns:
        return []
    if len(columns) != 1:
        raise UserError(f"{table} must have one column of classes. Give it the header 'class'.")
    found = []
    for row in rows:
        matches = named.get(row[file_column], [])
        if len(matches) != 1:
            fault = f"may be {matches[0]} or {matches[1]}" if matches else "is not in its folder"
            raise UserError(f"{table} lists the image {row[file_column]!r}, which {fault}.")
        if row[columns[0]]:
            subset = subset_in_name(" ".join(row[n] for n in subset_columns))
            found.append((matches[0], class_name(row[columns[0]]), subset))
    return found


def _by_file_names(root: Path, files: Sequence[Path]) -> ClassLayout | None:
    found = {file: _NUMBERED.fullmatch(file.stem) for file in files}
    names = {file: match[1] for file, match in found.items() if match}
    counts = Counter(names.values())
    is_plausible = 2 <= len(counts) <= len(names) / 2 and len(names) > 0.9 * len(files)
    if not is_plausible or any(_CAMERA_PREFIX.fullmatch(name) for name in counts):
        return None
    images = [_classed(root, file, name, None) for file, name in names.items()]
    layout = f"classes from the files' names, as {images[0].name!r} from {images[0].image.name}"
    return ClassLayout(root, layout, sorted(counts), images, [])


def _classed(root: Path, file: Path, name: str, subset: str | None) -> Classed:
    return Classed(
        file, name, place_of(file.parent.relative_to(root)).subset or subset or "train", root
    )
