"""What people call their folders and their masks. This table is all that mmtex goes by."""

import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import Literal, NamedTuple

from mmtex.errors import UserError

SUBSETS = {
    "train": r"train(?:ing)?",
    "val": r"val(?:id|idate|idation)?",
    "test": r"test(?:ing)?",
}
IMAGE_FOLDERS = r"images?|imgs?|jpegimages|input_images|img_dir|photos|pictures"
MASK_FOLDERS = (
    r"masks?|labels?|annot(?:ation)?s?|ann_dir|gt|ground_?truth|scribbles?|segmentationclass"
)
MASK_SUFFIX = re.compile(r"[_. -](?:masks?|labels?|annot(?:ation)?s?|gt|seg|scribbles?)$", re.I)
UNLABELLED = re.compile(r"unlabell?ed|unsorted", re.I)
# The folders that can serve as each subset, best first.
STAND_INS = {"train": ("train",), "val": ("val", "test"), "test": ("test", "val")}

Role = Literal["image", "mask"]
_ROLE = rf"(?P<image>{IMAGE_FOLDERS})|(?P<mask>{MASK_FOLDERS})"
_SUBSET = "|".join(f"(?P<{name}>{words})" for name, words in SUBSETS.items())
# Such as images, train, val2017, test_set, trainannot, Validation_Images or masks_test.
_FOLDERS = [
    re.compile(rf"(?:(?:{_SUBSET})(?:20\d\d|[_ -]?(?:set|data))?)?[_ -]?(?:{_ROLE})?", re.I),
    re.compile(rf"(?:{_ROLE})[_ -]?(?:{_SUBSET})", re.I),
]


class Place(NamedTuple):
    """What the folders above a file say about it.

    Attributes:
        subset: ``train``, ``val`` or ``test``.
        role: Whether they are for images or for masks.
        others: The names of the folders that say neither.
        is_nested: Whether one of those comes first.
    """

    subset: str | None
    role: Role | None
    others: tuple[str, ...]
    is_nested: bool


def folder_meaning(name: str) -> tuple[str | None, Role | None]:
    """The subset and the role that a folder's name gives, if any."""
    found = next(filter(None, (pattern.fullmatch(name) for pattern in _FOLDERS)), None)
    if found is None:
        return None, None
    subset = next((subset for subset in SUBSETS if found[subset]), None)
    return subset, "image" if found["image"] else "mask" if found["mask"] else None


def is_conventional(name: str) -> bool:
    """Whether a folder's name says how data is kept, and so is unlikely to be a class."""
    return any(folder_meaning(name)) or bool(UNLABELLED.fullmatch(name))


def place_of(folder: PurePath) -> Place:
    """For a folder under the data root. The outermost subset and role count."""
    subset, role, others = None, None, []
    for name in folder.parts:
        own_subset, own_role = folder_meaning(name)
        is_news = (own_subset and not subset) or (own_role and not role)
        subset, role = subset or own_subset, role or own_role
        if not is_news:
            others.append(name)
    return Place(subset, role, tuple(others), bool(others) and others[0] == folder.parts[0])


def subset_in_name(name: str) -> str | None:
    """That of a file such as ``instances_val2017.json``."""
    words = (folder_meaning(word)[0] for word in re.findall(r"[a-zA-Z]+", name))
    return next(filter(None, words), None)


def require_no_disguised_subsets(root: PurePath, folders: Iterable[str]) -> None:
    """Folders such as ``seg_train`` and ``seg_test`` must be neither classes nor pooled."""
    named = {
        subset_in_name(name): name for name in sorted(folders) if not any(folder_meaning(name))
    }
    if "train" in named and (held_out := named.get("val") or named.get("test")):
        raise UserError(
            f"{named['train']}/ and {held_out}/ in {root} look like subsets. Rename them to train/ "
            "and test/, or else to names without those words."
        )
