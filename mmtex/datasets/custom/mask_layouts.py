"""Pairing images with mask files, by the names in `conventions`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from mmtex.datasets.custom.conventions import MASK_FOLDERS, MASK_SUFFIX, SUBSETS, place_of
from mmtex.datasets.custom.layout import Labelled, Layout
from mmtex.datasets.io.text_files import read_lines
from mmtex.datasets.io.tiff import file_and_page, with_pages
from mmtex.errors import UserError
from mmtex.wording import counted

_Key = tuple[str | None, tuple[str, ...], str]  # A subset, the other folders, and a stem.


def find_mask_layout(root: Path, files: Sequence[Path]) -> Layout | None:
    """The pairs among the image files under a folder, if there are any."""
    place = cache(lambda folder: place_of(folder.relative_to(root)))
    beside = masks_beside_images([x for x in files if place(x.parent).role != "mask"])
    images, masks = defaultdict[_Key, list[Path]](list), defaultdict[_Key, list[Path]](list)
    for file in files:
        if file not in beside and place(file.parent).role != "mask":
            images[place(file.parent).subset, place(file.parent).others, file.stem].append(file)
    for file in files:
        subset, role, others, _ = place(file.parent)
        if file in beside or role == "mask":
            is_exact = file not in beside and (subset, others, file.stem) in images
            stem = file.stem if is_exact else MASK_SUFFIX.sub("", file.stem)
            masks[subset, others, stem].append(file)

    paired = [key for key in images if key in masks]
    if not paired:
        return _lone_pair(files)
    # A pair of folders at the top is the data. Others, deeper down, are then copies or results.
    at_top = [key for key in paired if not place(images[key][0].parent).is_nested]
    models = {images[key][0].parent: masks[key][0] for key in at_top or paired}
    labelled_subsets = {(place(folder).subset, place(folder).role) for folder in models}
    is_voc = any(mask.parent.name == "SegmentationClass" for mask in models.values())

    found = []
    for key, own in images.items():
        where = place(own[0].parent)
        if own[0].parent not in models and (
            where.is_nested or where.role is None or where[:2] not in labelled_subsets
        ):
            continue
        if key in masks:
            found += _pages(_only(own), _only(masks[key]), key[0])
        elif not is_voc:  # Most of VOC's images have no mask.
            model = models.get(own[0].parent) or next(iter(models.values()))
            found.append(Labelled(_only(own), _expected_mask(own[0], model), key[0]))
    image, mask = (path.relative_to(root) for path in (found[0].image, found[0].labels))
    name = f"images such as {image}, with masks such as {mask}"
    layout = Layout(name, _by_voc_lists(root, found) if is_voc else found, is_voc=is_voc)
    used = {file_and_page(pair.image)[0] for pair in found}
    if unmasked := sum(map(len, images.values())) - len(used):
        layout.remarks.append(f"{counted(unmasked, 'image')} with no masks left out")
    return layout


def masks_beside_images(files: Sequence[Path]) -> set[Path]:
    """By their names: ``x_mask.png`` beside an image ``x``, and ``x.png`` beside ``x.jpg``."""
    stems = {(file.parent, file.stem) for file in files}
    photographs = {(x.parent, x.stem) for x in files if x.suffix.lower() in (".jpg", ".jpeg")}
    suffixed = {
        file
        for file in files
        if MASK_SUFFIX.search(file.stem) and (file.parent, MASK_SUFFIX.sub("", file.stem)) in stems
    }
    twins = {x for x in files if x.suffix.lower() == ".png" and (x.parent, x.stem) in photographs}
    return suffixed | twins


def _only(files: Sequence[Path]) -> Path:
    if len(files) > 1:
        raise UserError(
            f"{files[0]} and {files[1]} have one stem, which pairs an image with its mask. Rename "
            "or move the one that does not belong."
        )
    return files[0]


def _pages(image: Path, mask: Path, subset: str | None) -> list[Labelled]:
    pages, mask_pages = list(with_pages([image])), list(with_pages([mask]))
    if len(pages) != len(mask_pages):
        raise UserError(
            f"{image} has {counted(len(pages), 'page')} and {mask} has {len(mask_pages)}. Each "
            "page is an image, and needs its own mask. If the pages are the channels of one image, "
            "save them as channels, as ImageJ does."
        )
    return [Labelled(*pair, subset) for pair in zip(pages, mask_pages, strict=True)]


def _expected_mask(image: Path, another_mask: Path) -> Path:
    suffix = MASK_SUFFIX.search(another_mask.stem)
    return another_mask.with_name(f"{image.stem}{suffix[0] if suffix else ''}{another_mask.suffix}")


def _lone_pair(files: Sequence[Path]) -> Layout | None:
    """One image or stack beside its labels, as ilastik and its like are used."""
    named = [x for x in files if re.search(rf"(^|[_. -])({MASK_FOLDERS})$", x.stem, re.I)]
    if len(files) != 2 or len(named) != 1:
        return None
    (mask,), (image,) = named, set(files) - set(named)
    name = f"{image.name}, with its labels in {mask.name}"
    return Layout(name, _pages(image, mask, None), may_be_scribbles=True)


def _by_voc_lists(root: Path, found: list[Labelled]) -> list[Labelled]:
    lists = {name: root / "ImageSets/Segmentation" / f"{name}.txt" for name in SUBSETS}
    subsets = {
        stem: name for name, path in lists.items() if path.is_file() for stem in read_lines(path)
    }
    return [pair._replace(subset=subsets.get(pair.image.stem, pair.subset)) for pair in found]
