"""What the readers of annotation files share."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree.ElementTree import ParseError

from mmtex.datasets.custom.conventions import place_of, subset_in_name
from mmtex.datasets.io.folders import IMAGE_SUFFIXES, walk_files
from mmtex.datasets.io.images import MAX_PIXELS
from mmtex.datasets.io.text_files import portable_path, read_text
from mmtex.errors import UserError


class Folder:
    """The images and the annotation files under a data root, listed once.

    Args:
        root: The data set's folder.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._files = list(walk_files(root, IMAGE_SUFFIXES | {".json", ".xml", ".txt"}))
        self.images = [file for file in self._files if file.suffix.lower() in IMAGE_SUFFIXES]
        self._by_name = defaultdict[str, list[Path]](list)
        for image in self.images:
            self._by_name[image.name].append(image)
        self._by_stem = {image.with_suffix(""): image for image in self.images}

    def files(self, suffix: str) -> list[Path]:
        return [file for file in self._files if file.suffix.lower() == suffix]

    @cached_property
    def documents(self) -> dict[Path, dict[str, Any]]:
        """The JSON files that may hold annotations, parsed."""
        found = {}
        for file in self.files(".json"):
            text = read_text(file)
            if '"shapes"' in text or '"images"' in text or self.image_beside(file):
                with reading(file):
                    content = json.loads(text)
                if isinstance(content, dict):
                    content["imageData"] = bool(content.get("imageData"))  # It may be large.
                    found[file] = content
        return found

    def image_beside(self, file: Path) -> Path | None:
        return self._by_stem.get(file.with_suffix(""))

    def subset_of(self, image: Path, annotations: Path | None = None) -> str | None:
        """By the image's folders, or else by the name of the file that lists it."""
        own = place_of(image.parent.relative_to(self.root)).subset
        if own or annotations is None:
            return own
        return subset_in_name(str(annotations.relative_to(self.root)))

    def find_image(self, name: str, annotations: Path) -> Path | None:
        """The image that a file names. Tools write paths from any folder or machine."""
        parts = PurePosixPath(portable_path(name)).parts
        found: Sequence[Path] = self._by_name.get(parts[-1], ())
        if len(found) > 1:
            subset = self.subset_of(annotations, annotations)
            for fits in (
                lambda x: x.parts[-len(parts) :] == parts,
                lambda x: x.is_relative_to(annotations.parent),
                lambda x: x.parent == annotations.parent,
                lambda x: self.subset_of(x) == subset,
            ):
                found = [image for image in found if fits(image)] or found
        if len(found) > 1:
            raise UserError(f"{annotations} names {name}, which may be {found[0]} or {found[1]}.")
        return found[0] if found else None

    def require_image(self, name: str, annotations: Path) -> Path:
        if (image := self.find_image(name, annotations)) is None:
            raise UserError(
                f"{annotations} lists the image {name}, which is not under {self.root}."
            )
        return image


@contextmanager
def reading(file: Path, part: str = "") -> Iterator[None]:
    """Name the file, and the part of it, in any fault of its content."""
    try:
        yield
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        RecursionError,
        ParseError,
    ) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        where = f", at {part}" if part else ""
        raise UserError(
            f"{file} cannot be read{where}: {reason}. Correct it, or export it again."
        ) from error


def checked_size(height: Any, width: Any) -> tuple[int, int]:
    size = int(height), int(width)
    if min(size) < 1 or size[0] * size[1] > MAX_PIXELS:
        raise ValueError(f"it gives an image the size {width} x {height}")
    return size
