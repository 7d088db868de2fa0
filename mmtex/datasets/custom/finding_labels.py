"""Finding the masks or the labelling tool's files in a user's folder."""

from collections import Counter
from pathlib import Path

from mmtex.datasets.custom.annotations import READERS
from mmtex.datasets.custom.annotations.files import Folder
from mmtex.datasets.custom.class_layouts import find_class_layout
from mmtex.datasets.custom.layout import Layout
from mmtex.datasets.custom.mask_layouts import find_mask_layout
from mmtex.datasets.io.folders import unwrap
from mmtex.errors import UserError
from mmtex.wording import counted, some_of


def has_pixel_labels(data_root: Path) -> bool:
    """Whether a folder is a segmenter's. A few masks or shapes among class folders make it none."""
    if not data_root.is_dir():
        return False
    try:
        _, folder, layouts = _layouts(data_root)
    except UserError as error:
        advice = "If this folder holds classes of whole images, pass --task classification."
        raise UserError(f"{error}\n{advice}") from error
    pairs = [pair for layout in layouts for pair in layout.images]
    labelled = sum(pair.labels != pair.image and pair.labels.exists() for pair in pairs)
    if not labelled or labelled > len(folder.images) / 4:
        return bool(labelled)
    try:
        find_class_layout(data_root)
    except UserError:
        return True
    return False


def _layouts(data_root: Path) -> tuple[Path, Folder, list[Layout]]:
    root = next((x for x in unwrap(data_root) if (x / "classes.txt").exists()), data_root)
    folder = Folder(root)
    masks = find_mask_layout(root, folder.images)
    if masks and (root / "classes.txt").exists() and (root / "masks").is_dir():
        return root, folder, [masks]  # The plainest layout, beside which its sources may lie.
    return root, folder, [x for x in (masks, *(read(folder) for read in READERS)) if x]


def find_labels(data_root: Path) -> tuple[Path, Layout]:
    """The data's own folder, and its images with their labels."""
    if not data_root.is_dir():
        raise UserError(
            f"{data_root} is not a folder. Point --data-root at your images and labels."
        )
    root, folder, found = _layouts(data_root)
    if len(found) > 1:
        raise UserError(
            f"{root} holds two kinds of labels: {found[0].name}; and {found[1].name}. Point "
            "--data-root at the folder of one, or move the other away."
        )
    if not found or not found[0].images:
        counts = Counter(image.parent.relative_to(root).as_posix() for image in folder.images)
        seen = some_of([f"{count} in {name}/" for name, count in counts.items()], 6) or "none"
        raise UserError(
            f"No labels were found for the images in {root} ({seen}). It needs one mask for each, "
            "with its stem, as in images/x.jpg and masks/x.png or x_mask.png beside x.jpg, or the "
            "files of LabelMe, COCO, CVAT or YOLO."
        )
    sources: dict[Path, Path] = {}
    for pair in found[0].images:
        if pair.image in sources:
            raise UserError(
                f"{pair.image} is labelled twice, in {sources[pair.image]} and {pair.labels}."
            )
        sources[pair.image] = pair.labels
    has_shapes = found[0].images[0].drawing is not None
    if has_shapes and (unlisted := len(set(folder.images) - sources.keys())):
        found[0].remarks.append(f"{counted(unlisted, 'image')} with no labels left out")
    return root, found[0]
